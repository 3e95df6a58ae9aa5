/* Whether a cost center is worth optimising: a checklist, and the decision that follows from it.
 * docs/studies.md gives the reasons. */
#pragma once

#include "model/study/check.h"

typedef struct {
    Check checks[CHECK_COUNT];
    Status status;
    const char *reason;
} Checklist;

/* Fails only for a mistake in the study. Free the checklist either way. */
bool attribution_decide(const Evidence *evidence, Checklist *checklist, Error *error);
void checklist_free(Checklist *checklist);
const char *attribution_decision_name(Status status); /* proceed, negative or blocked */

Verdict attribution_gate(const Checklist *checklist);
/* Of a gate with several cells, from how many of them have each status. */
Verdict attribution_gate_matrix(const StudyGate *gate, const size_t *counts, Arena *arena);
