/* A tree as a flame graph, callers on top. The list keeps the selection. */
#pragma once

#include "tui/keys.h"
#include "tui/list.h"
#include "tui/terminal.h"

/* `zoom` is 0 for the whole graph; otherwise the selection's ancestor at depth zoom - 1 fills it.
 */
void flame_draw(const List *list, unsigned zoom, Area area);
/* False when the action is not the graph's own. */
bool flame_act(List *list, unsigned *zoom, Action action);
