/* What the parts of the overview share. */
#pragma once

#include "model/findings/diagnosis.h"
#include "views/page/view.h"

typedef struct {
    const char *kind; /* subject, baseline, input, doubt or finding */
    Tone tone;
    const Input *input;   /* of an input's row */
    const View *view;     /* that a finding leads to */
    TraceFinding finding; /* the others have only its text */
} OverviewRow;

typedef struct {
    ARRAY(OverviewRow) rows;
    Diagnosis diagnosis;
    const Input *diagnosed; /* NULL when there is no trace, or it has a baseline */
} OverviewState;

/* Diagnoses the trace if it stands alone. */
bool overview_diagnose(Page *page, OverviewState *state, Error *error);
/* Once all findings are there. */
void overview_conclude(Page *page, OverviewState *state);

void overview_list_rows(Page *page);
