#include <math.h>
#include <string.h>

#include "views/bench/view.h"
#include "views/harness/state.h"

Tone harness_effect_tone(Effect effect)
{
    static const Tone tones[] = {[EFFECT_CONFIRMED] = TONE_GOOD,    [EFFECT_UNCHECKED] = TONE_PLAIN,
                                 [EFFECT_UNCONFIRMED] = TONE_DOUBT, [EFFECT_IGNORED] = TONE_BAD,
                                 [EFFECT_UNAVAILABLE] = TONE_QUIET, [EFFECT_FAILED] = TONE_BAD};
    return tones[effect.kind];
}

static const ModeFigures *mode_at(const Page *page, RowId row)
{
    return &harness_state(page)->modes[row];
}

Cell harness_r2r_share(const ModeFigures *figures)
{
    return figures->knows_r2r
               ? cell_share((double)figures->totals.r2r_methods, (double)figures->totals.methods)
               : UNKNOWN_CELL;
}

static Cell get_role(const Page *page, RowId row, Text *scratch)
{
    const HarnessPlan *plan = &harness_state(page)->results->plan;
    const HarnessMode *mode = mode_at(page, row)->mode;
    return cell_text(mode == plan->baseline    ? "baseline"
                     : mode == plan->candidate ? "candidate"
                                               : NULL);
}

static Cell get_name(const Page *page, RowId row, Text *scratch)
{
    Cell cell = cell_text(mode_at(page, row)->mode->name);
    cell.tone = get_role(page, row, scratch).text ? TONE_STRONG : TONE_PLAIN;
    return cell;
}

static Cell get_state(const Page *page, RowId row, Text *scratch)
{
    Effect effect = mode_at(page, row)->effect;
    return (Cell){CELL_TEXT, harness_effect_tone(effect), .text = effect_name(effect.kind)};
}

static Cell get_results(const Page *page, RowId row, Text *scratch)
{
    const HarnessState *state = harness_state(page);
    Answer agree = harness_results_agree(state->results, state->modes, state->modes[row].mode);
    return agree == ANSWER_NO ? (Cell){CELL_TEXT, TONE_BAD, .text = "differ"}
                              : cell_text(agree == ANSWER_YES ? "same" : NULL);
}

static const BenchJudgement *judgement_at(const Page *page, RowId row)
{
    return &harness_state(page)->against_baseline[row];
}

static Cell get_ratio(const Page *page, RowId row, Text *scratch)
{
    return bench_ratio_cell(judgement_at(page, row)->ratio, scratch);
}

static Cell get_change(const Page *page, RowId row, Text *scratch)
{
    const BenchJudgement *found = judgement_at(page, row);
    return cell_text(isnan(found->ratio) ? NULL : bench_change_name(found->change));
}

static Cell get_rate(const Page *page, RowId row, Text *scratch)
{
    return cell_of(CELL_NUMBER, 1e9 / mode_at(page, row)->time);
}

static Cell get_r2r(const Page *page, RowId row, Text *scratch)
{
    return harness_r2r_share(mode_at(page, row));
}

static Cell get_overhead(const Page *page, RowId row, Text *scratch)
{
    double overhead = mode_at(page, row)->overhead;
    return cell_shown_as(cell_of(CELL_NUMBER, overhead), scratch, "%+.0f%%", overhead * 100);
}

static Cell get_upgrades(const Page *page, RowId row, Text *scratch)
{
    const ModeFigures *figures = mode_at(page, row);
    return figures->trace ? cell_count(figures->totals.upgraded_methods) : UNKNOWN_CELL;
}

static Cell get_trace(const Page *page, RowId row, Text *scratch)
{
    const ModeFigures *figures = mode_at(page, row);
    return cell_text(figures->trace ? figures->trace->name : NULL);
}

FIELDS_OF(mode_at)
FIELDS_OF(judgement_at)

void harness_add_columns(Page *page)
{
    static const Column columns[] = {
        {"name", "Mode", get_name, .left = true,
         .help = "a way to run the workload, as the plan names it"},
        {"state", "State", get_state, .width = 11, .left = true,
         .help = "confirmed: its trace shows that it took effect; ignored: it did not; "
                 "unconfirmed: no trace can tell; unchecked: the plan names nothing to look for"},
        {"results", "Results", get_results, .width = 7, .drop_rank = 1, .left = true,
         .help = "whether every launch printed the baseline's results"},
        {"time_ns", "Time/op", FIELD(CELL_NS, mode_at, time), .width = 8, .rising = true,
         .help = "the time of one operation: each launch gives its lower quartile, and this is "
                 "their median"},
        {"ratio", "Ratio", get_ratio, .width = 6, .rising = true,
         .help = "its time divided by the baseline's; below 1 is faster"},
        {"change", "Change", get_change, .width = 6, .drop_rank = 5, .left = true,
         .help = "faster or slower than the baseline, the same, or unsure when the launches are "
                 "too noisy to tell"},
        {"startup_ns", "Startup", FIELD(CELL_NS, mode_at, startup), .width = 8, .drop_rank = 2,
         .rising = true,
         .help =
             "from the start of the command or browser to \"clrlens ready\"; no verdict uses it"},
        {"r2r_method_share", "R2R", get_r2r, .width = 6, .drop_rank = 3,
         .help = "the share of the methods in its trace that had precompiled ReadyToRun code"},
        {"tracing_overhead", "Tracing", get_overhead, .width = 7, .drop_rank = 4,
         .help = "how much longer an operation took while it was traced; rough, since it is from "
                 "one launch"},
        {"launches", "Launches", FIELD(CELL_COUNT, mode_at, timed.count), .width = 8,
         .drop_rank = 6, .help = "how many launches were timed"},
        {"role", .get = get_role, .left = true},
        {"reason", TEXT_FIELD(mode_at, effect.reason)},
        {"failed_launches", FIELD(CELL_COUNT, mode_at, failures)},
        {"operations_per_second", .get = get_rate},
        {"ratio_low", FIELD(CELL_NUMBER, judgement_at, low)},
        {"ratio_high", FIELD(CELL_NUMBER, judgement_at, high)},
        {"upgraded_methods", .get = get_upgrades},
        {"trace", .get = get_trace, .left = true},
    };
    page_add_columns(page, columns, COUNT_OF(columns));
    const HarnessPlan *plan = &harness_state(page)->results->plan;
    Column *names = &page->columns.items[0];
    names->needs = (int)strlen(names->title);
    for (size_t i = 0; i < plan->mode_count; i++)
        names->needs = MAX(names->needs, (int)strlen(plan->modes[i].name));
}
