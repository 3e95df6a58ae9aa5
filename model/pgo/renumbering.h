/* A compiler numbers what it generates, and an edit elsewhere in the file changes the number:
 * rowAddr@4550 becomes rowAddr@4549, and <Run>b__3_0 becomes <Run>b__4_0. */
#pragma once

#include "model/core/map.h"
#include "model/core/side.h"
#include "model/pgo/profile.h"

/* Start it zeroed. */
typedef struct {
    bool is_ready, is_possible;
    Map named[SIDE_COUNT]; /* the types and the call targets of each profile */
    Text text;
} Renumbering;

void renumbering_free(Renumbering *renumbering);
/* False when both profiles state their builds, and those are the same. */
bool renumbering_is_possible(Renumbering *renumbering, const Profile *const profiles[SIDE_COUNT]);
/* Appends a name without such numbers. The place of a lambda within its method stays, since that
 * tells two of them apart. False when the name has no number. */
bool renumbering_spell(Text *out, Slice name);
/* Whether a type or a call target that one side names is the other side's under a new number. It
 * is not if either profile has both names. */
bool renumbering_joins(Renumbering *renumbering, const Profile *const profiles[SIDE_COUNT],
                       NameId a, NameId b);
