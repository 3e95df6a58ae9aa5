/* Cells and words that several lists of the CSE view use. */
#include <math.h>
#include <string.h>

#include "views/cse/state.h"

static Cell get_benchmark(const Page *page, RowId row, Text *scratch)
{
    return cell_text(cse_search_at(page, row)->benchmark->name);
}

void cse_add_benchmark_column(Page *page)
{
    enum { WIDEST = 20 };
    const CseViewState *state = cse_state(page);
    Column column = {"benchmark",
                     "Benchmark",
                     get_benchmark,
                     .width = (int)strlen("Benchmark"),
                     .audience = state->count > 1 ? FOR_ALL : FOR_SCRIPTS,
                     .left = true,
                     .is_name = true,
                     .help = "whose hottest method was varied"};
    for (size_t i = 0; i < state->count; i++)
        column.width =
            MAX(column.width, (int)MIN(strlen(state->searches[i].benchmark->name), WIDEST));
    page_add_columns(page, &column, 1);
}

Tone cse_standing_tone(CseStandingKind kind)
{
    static const Tone tones[STANDING_COUNT] = {[STANDING_WIN] = TONE_GOOD,
                                               [STANDING_UNSURE] = TONE_DOUBT,
                                               [STANDING_UNFINISHED] = TONE_ACCENT,
                                               [STANDING_SKIPPED] = TONE_QUIET,
                                               [STANDING_ERROR] = TONE_BAD};
    return tones[kind];
}

Cell cse_ratio_cell(double ratio, Text *scratch)
{
    return cell_shown_as(cell_of(CELL_NUMBER, ratio), scratch, "%.3f", ratio);
}

Cell cse_interval_cell(double low, double high, Text *scratch)
{
    if (isnan(low))
        return UNKNOWN_CELL;
    text_printf(scratch, "%.3f-%.3f", low, high);
    return (Cell){CELL_NUMBER, TONE_QUIET, high, .shown = text_str(scratch)};
}
