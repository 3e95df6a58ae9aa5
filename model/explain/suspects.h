/* What changed about each method, apart from its time: its code, its profile, its frame. */
#pragma once

#include "model/explain/ledger.h"
#include "model/pgo/audit.h"

typedef struct {
    const Profile *profiles[SIDE_COUNT]; /* each of these may be NULL */
    AssemblySet *assemblies[SIDE_COUNT];
} ProfileSides;

/* Fills in the rest of each suspect, and the places of each charge. The audit is the caller's to
 * free, and is empty without a profile of the subject. */
Audit suspects_examine(Ledger *ledger, const ProfileSides *sides);

bool suspect_has_other_il(const Suspect *suspect);
/* Its tier or its profile could explain a change of this sign. */
bool suspect_tier_explains(const Suspect *suspect, int sign);
bool suspect_profile_explains(const Suspect *suspect, int sign);
/* The branch or call site that shows a method's ProfileChange best. NULL when there is none. */
const Point *suspect_main_point(const Suspect *suspect, Audit *audit);
