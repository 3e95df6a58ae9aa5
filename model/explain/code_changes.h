/* What changed about each method, apart from its time: its tier, its IL, its profile. */
#pragma once

#include "model/explain/candidates.h"
#include "model/pgo/audit.h"

typedef struct {
    const Profile *profiles[SIDE_COUNT]; /* each of these may be NULL */
    AssemblySet *assemblies[SIDE_COUNT];
} ProfileSides;

/* Fills in the rest of each candidate. The audit is the caller's to free, and is empty without a
 * profile of the subject. */
Audit code_changes_find(CandidateTable *candidates, const ProfileSides *sides);

bool code_changes_other_il(const CandidateMethod *candidate);
/* Between the sizes of its machine code, in the logarithm; NAN unless both are of one kind. */
double code_changes_size_shift(const CandidateMethod *method);
bool code_changes_other_size(const CandidateMethod *method); /* notably */
/* It was compiled or interpreted on that side, and had R2R code only on the other. */
bool code_changes_lost_precompiled(const CandidateMethod *method, int side);
/* Its tier or its profile could explain a change of this sign. */
bool code_changes_tier_explains(const CandidateMethod *candidate, int sign);
bool code_changes_profile_explains(const CandidateMethod *candidate, int sign);
/* The branch or call site that shows a method's ProfileChange best. NULL when there is none. */
const Point *code_changes_main_point(const CandidateMethod *candidate, Audit *audit);
