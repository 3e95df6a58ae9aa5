/* What the files of the Harness view share. A row is a mode, by its index in the plan. */
#pragma once

#include "model/harness/gates.h"
#include "views/page/page.h"

typedef struct {
    const HarnessResults *results;
    ModeFigures *modes;
    BenchJudgement *against_baseline; /* the ratio is NaN where there is none */
} HarnessState;

static inline const HarnessState *harness_state(const Page *page)
{
    return page->state;
}

void harness_add_columns(Page *page);
void harness_detail(const Page *page, RowId row, Lines *out);
Tone harness_effect_tone(Effect effect);
/* Unknown without a trace that could show R2R code. */
Cell harness_r2r_share(const ModeFigures *figures);
