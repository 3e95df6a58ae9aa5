/* One table gives the keys, the help and the hints on the last line. */
#pragma once

#include "tui/explorer.h"
#include "views/page/outline.h"

typedef enum {
    ACTION_NONE,
    ACTION_UP,
    ACTION_DOWN,
    ACTION_PAGE_UP,
    ACTION_PAGE_DOWN,
    ACTION_HALF_UP,
    ACTION_HALF_DOWN,
    ACTION_FIRST,
    ACTION_LAST,
    ACTION_OPEN_ROW,
    ACTION_CLOSE_ROW,
    ACTION_OPEN_ALL,
    ACTION_HOTTEST,
    ACTION_OPEN,
    ACTION_BACK,
    ACTION_SEARCH,
    ACTION_NEXT_MATCH,
    ACTION_PREVIOUS_MATCH,
    ACTION_FILTER,
    ACTION_SORT_LEFT,
    ACTION_SORT_RIGHT,
    ACTION_REVERSE,
    ACTION_OPTION,
    ACTION_TIME_RANGE,
    ACTION_NEXT_PANE,
    ACTION_PREVIOUS_PANE,
    ACTION_DETAIL,
    ACTION_WHOLE_DETAIL,
    ACTION_VERDICTS,
    ACTION_COPY,
    ACTION_COMMAND,
    ACTION_RELOAD,
    ACTION_REDRAW,
    ACTION_HELP,
    ACTION_QUIT,
} Action;

Action action_of_key(int key);
const ViewKey *keys_of_view(const View *view, int key); /* NULL when it has none */
const ExplorerKey *keys_handed(const View *view, const ExplorerActions *actions, int key);
/* Where a moving action leads from `position`, within 0 to `last`. Other actions only clamp it. */
size_t keys_position_after(Action action, size_t position, size_t last, size_t page_height);

/* `outline` is NULL for a pane without a page. */
void keys_help(const View *view, const ExplorerActions *actions, const Outline *outline,
               int list_width, Lines *out);
void keys_hints(const View *view, const ExplorerActions *actions, const Workspace *workspace,
                bool has_rows, int width, Text *out);
