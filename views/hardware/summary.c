/* What the counters say of the whole scope and of one row, and what they cannot say. */
#include <math.h>

#include "model/core/number.h"
#include "views/hardware/state.h"
#include "views/hardware/view.h"

enum { BAR_WIDTH = 12 };

#define WORTH_SAYING 0.01

static size_t width_of(const HardwareState *state)
{
    return state->trace->hardware.counters.count;
}

static const char *shown_metric(const HardwareState *state, Metric metric, const CounterSum *sums,
                                Arena *arena)
{
    Text scratch = {0};
    Text shown = {0};
    Cell cell = hardware_metric_cell(state, metric, sums, &scratch);
    cell_show(&cell, &shown);
    const char *text = arena_strdup(arena, text_str(&shown));
    text_free(&scratch);
    text_free(&shown);
    return text;
}

static const char *why_unknown(const HardwareState *state, Metric metric, const CounterSum *sums,
                               Arena *arena)
{
    ReadingState reading = metric_read(&state->plan, metric, sums).state;
    if (reading != READING_ABSENT)
        return reading == READING_TOO_FEW ? "too few samples" : "the counters disagree";
    Text lack = {0};
    metric_describe_lack(&state->plan, metric, sums, &lack);
    const char *text = arena_printf(arena, "absent: needs %s", text_str(&lack));
    text_free(&lack);
    return text;
}

static bool is_known(const HardwareState *state, Metric metric, const CounterSum *sums)
{
    return metric_read(&state->plan, metric, sums).state == READING_KNOWN;
}

static void add_metric_line(const HardwareState *state, const CounterSum *sums, const char *label,
                            Metric metric, const char *what, Lines *out)
{
    lines_add_fact(out, label, "%s", "");
    if (is_known(state, metric, sums))
        lines_extend(out, TONE_PLAIN, "%s %s", shown_metric(state, metric, sums, &out->arena),
                     what);
    else
        lines_extend(out, TONE_QUIET, "%s", why_unknown(state, metric, sums, &out->arena));
}

static void add_miss_line(const HardwareState *state, const CounterSum *sums, const char *label,
                          Metric rate, Metric per_thousand, const char *what, Lines *out)
{
    bool has_count = is_known(state, per_thousand, sums);
    if (is_known(state, rate, sums) || !has_count) {
        add_metric_line(state, sums, label, rate, what, out);
        if (has_count)
            lines_extend(out, TONE_PLAIN, "; %s per 1,000 instructions",
                         shown_metric(state, per_thousand, sums, &out->arena));
    } else {
        add_metric_line(state, sums, label, per_thousand, "misses per 1,000 instructions", out);
        lines_extend(out, TONE_QUIET, "; rate %s", why_unknown(state, rate, sums, &out->arena));
    }
}

static void add_top_down_line(const HardwareState *state, const CounterSum *sums, Lines *out)
{
    static const char *const glyphs[] = {"█", "▓", "▒", "░"};
    static const Tone tones[] = {TONE_GOOD, TONE_BAD, TONE_ACCENT, TONE_DOUBT};
    static const char *const words[] = {"retire", "bad spec", "front", "back"};
    BarPart parts[COUNT_OF(glyphs)];
    size_t known = 0;
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        parts[i] = (BarPart){metric_read(&state->plan, (Metric)(METRIC_RETIRING + i), sums).value,
                             glyphs[i], tones[i]};
        known += isnan(parts[i].share) ? 0U : 1U;
    }
    lines_add_fact(out, "Top-Down", "%s", "");
    if (!known) {
        bool absent = metric_read(&state->plan, METRIC_RETIRING, sums).state == READING_ABSENT;
        lines_extend(out, TONE_QUIET, "%s",
                     absent ? "absent: needs its slot counters, so no cause is named"
                            : why_unknown(state, METRIC_RETIRING, sums, &out->arena));
        return;
    }
    if (known == COUNT_OF(parts))
        lines_extend_bar(out, parts, COUNT_OF(parts), BAR_WIDTH);
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (isnan(parts[i].share))
            lines_extend(out, TONE_QUIET, "%s%s unknown", i ? "; " : "", words[i]);
        else if (known == COUNT_OF(parts))
            lines_extend(out, tones[i], " %s %s %.0f%%", glyphs[i], words[i], 100 * parts[i].share);
        else
            lines_extend(out, TONE_PLAIN, "%s%s %s", i ? "; " : "", words[i],
                         show_share(parts[i].share).text);
    }
}

static bool is_absent(const HardwareState *state, Metric first, Metric last)
{
    return metric_read(&state->plan, first, state->total).state == READING_ABSENT &&
           metric_read(&state->plan, last, state->total).state == READING_ABSENT;
}

/* Only the headline says what is absent: it is the same for every row. */
static void add_metric_lines(const HardwareState *state, const CounterSum *sums, bool with_absent,
                             Lines *out)
{
    bool ipc = !is_absent(state, METRIC_IPC, METRIC_IPC);
    bool cache = !is_absent(state, METRIC_CACHE_MISS_RATE, METRIC_CACHE_MPKI);
    bool branches = !is_absent(state, METRIC_BRANCH_MISS_RATE, METRIC_BRANCH_MPKI);
    bool top_down = !is_absent(state, METRIC_RETIRING, METRIC_BAD_SPECULATION) ||
                    !is_absent(state, METRIC_FRONTEND_BOUND, METRIC_BACKEND_BOUND);
    if (with_absent && !ipc && !cache && !branches && !top_down && !state->plan.count) {
        lines_add_fact(out, "Absent", "%s", "");
        lines_extend(out, TONE_QUIET,
                     "IPC, miss rates and Top-Down: their counters were not recorded");
        return;
    }
    if (ipc || with_absent)
        add_metric_line(state, sums, "IPC", METRIC_IPC, "instructions per cycle", out);
    if (cache || with_absent)
        add_miss_line(state, sums, "Cache", METRIC_CACHE_MISS_RATE, METRIC_CACHE_MPKI,
                      "of last-level references miss", out);
    if (branches || with_absent)
        add_miss_line(state, sums, "Branches", METRIC_BRANCH_MISS_RATE, METRIC_BRANCH_MPKI,
                      "are mispredicted", out);
    if (top_down || with_absent)
        add_top_down_line(state, sums, out);
}

static void add_counter_line(const HardwareState *state, const CounterSum *sums, size_t counter,
                             Lines *out)
{
    const CounterSum *sum = &sums[counter];
    lines_add(out, TONE_PLAIN, "%-20s ", hardware_counter_name(state, counter));
    if (isnan(sum->events) &&
        !state->trace->hardware.counters.items[counter].measure->samples.count) {
        lines_extend(out, TONE_QUIET, "counted per thread, so not known per function");
        return;
    }
    lines_extend(out, TONE_PLAIN, "%s",
                 isnan(sum->events) ? "no period recorded" : show_count(round(sum->events)).text);
    double share = hardware_share(state, sums, counter);
    if (isfinite(share))
        lines_extend(out, TONE_PLAIN, ", %s of all", show_share(share).text);
    if (!isnan(sum->samples))
        lines_extend(out, TONE_QUIET, "; from %s", show_counted(sum->samples, "sample").text);
    else if (sum->prorated > 0)
        lines_extend(out, TONE_DOUBT, "; %s estimated by time",
                     show_share(sum->prorated / sum->events).text);
}

void hardware_detail(const Page *page, RowId row, Lines *out)
{
    const HardwareState *state = page->state;
    const HardwareRow *own = hardware_row(page, row);
    lines_add(out, TONE_STRONG, "%s", own->name);
    if (own->is_timed)
        lines_extend(out, TONE_PLAIN, ", for %s",
                     show_duration((double)(own->range.to - own->range.from)).text);
    if (own->is_occurrence)
        lines_extend(out, TONE_PLAIN, " from %s", show_duration((double)own->range.from).text);
    add_metric_lines(state, own->sums, false, out);
    for (Metric metric = METRIC_L1D_MISS_RATE; metric < METRIC_RETIRING; metric++)
        if (metric != METRIC_CACHE_MPKI && metric != METRIC_BRANCH_MPKI &&
            is_known(state, metric, own->sums))
            lines_add(out, TONE_PLAIN, "%-20s %s", metric_labels[metric].words,
                      shown_metric(state, metric, own->sums, &out->arena));
    for (size_t i = 0; i < width_of(state); i++)
        add_counter_line(state, own->sums, i, out);
}

static void add_facts(Page *page, const HardwareState *state)
{
    Text text = {0};
    page_add_fact(page, "by", cell_text(hardware_row_meanings[state->by]));
    page_add_fact(page, "share_of", cell_text(hardware_counter_name(state, state->lead)));
    for (CounterRole role = 0; role < ROLE_NONE; role++)
        page_add_fact(page, counter_role_key(role),
                      cell_of(CELL_COUNT,
                              round(counter_plan_total(&state->plan, role, state->total).events)));
    for (size_t i = 0; i < width_of(state); i++) {
        const char *name = hardware_counter_name(state, i);
        page_add_fact(page, arena_printf(&page->arena, "count_%s", name),
                      cell_of(CELL_COUNT, round(state->total[i].events)));
        page_add_fact(page, arena_printf(&page->arena, "samples_%s", name),
                      cell_of(CELL_COUNT, state->total[i].samples));
    }
    for (Metric metric = 0; metric < METRIC_COUNT; metric++) {
        MetricReading reading = metric_read(&state->plan, metric, state->total);
        page_add_fact(
            page, metric_labels[metric].key,
            cell_of(metric_labels[metric].is_share ? CELL_SHARE : CELL_NUMBER, reading.value));
        if (reading.state == READING_ABSENT) {
            text_separate(&text, " ");
            text_add(&text, metric_labels[metric].key);
        }
    }
    page_add_fact(page, "absent", cell_text(text_str(&text)));
    Metric largest = metric_largest_category(&state->plan, state->total);
    page_add_fact(page, "top_down",
                  cell_text(largest == METRIC_COUNT ? NULL : metric_labels[largest].key));
    const CounterSum *lead = &state->total[state->lead];
    page_add_fact(page, "prorated_share", cell_share(lead->prorated, lead->events));
    text_free(&text);
}

static void add_base_line(Page *page, const HardwareState *state)
{
    const CounterSum *lead = &state->total[state->lead];
    Text text = {0};
    if (isnan(lead->events))
        text_printf(&text, "%s of", show_counted(lead->samples, "sample").text);
    else
        hardware_add_compact(&text, lead->events);
    lines_add_fact(&page->headline, "100% is", "%s %s", text_str(&text),
                   hardware_counter_name(state, state->lead));
    if (isnan(lead->samples))
        lines_extend(&page->headline, TONE_PLAIN, ", counted at context switches");
    else if (!isnan(lead->events))
        lines_extend(&page->headline, TONE_PLAIN, ", from %s",
                     show_counted(lead->samples, "sample").text);
    if (lead->prorated > WORTH_SAYING * lead->events)
        lines_extend(&page->headline, TONE_DOUBT, "; %s estimated by time",
                     show_share(lead->prorated / lead->events).text);
    if (query_has(&page->query, &OPTION_HARDWARE_INCLUSIVE) && state->by <= BY_MODULE)
        lines_extend(&page->headline, TONE_PLAIN, "; rows include callees");
    text_free(&text);
}

static void add_warnings(Page *page, const HardwareState *state)
{
    const Hardware *hardware = &state->trace->hardware;
    if (hardware->over_limit)
        page_warn(page, "hardware.many-counters",
                  "only the first %d counters were read, which is the limit",
                  MOST_HARDWARE_COUNTERS);
    for (size_t i = 0; i < hardware->counters.count; i++)
        if (hardware->counters.items[i].measure->unit == UNIT_SAMPLE &&
            isnan(state->total[i].events))
            page_warn(
                page, "hardware.no-period",
                "the input does not say how many %s a sample stands for, so it has shares and "
                "no totals or ratios; for perf script, add -F +period",
                hardware_counter_name(state, i));
    for (size_t i = 0; i < state->rows.count; i++) {
        const HardwareRow *row = &state->rows.items[i];
        const CounterSum *lead = &row->sums[state->lead];
        if (row->occurrences && lead->prorated > lead->events / 2)
            page_warn(page, "hardware.prorated",
                      "%s of the count for %s is an estimate, as the counters were read before it "
                      "began or after it ended; "
                      "sample the counters, or mark longer intervals",
                      show_share(lead->prorated / lead->events).text, row->name);
    }
}

void hardware_add_summary(Page *page, const HardwareState *state)
{
    add_facts(page, state);
    add_warnings(page, state);
    if (isnan(state->total[state->lead].events) && state->total[state->lead].samples == 0)
        return;
    add_base_line(page, state);
    add_metric_lines(state, state->total, true, &page->headline);
    Metric largest = metric_largest_category(&state->plan, state->total);
    if (largest != METRIC_COUNT)
        page_add_finding(page, TONE_PLAIN, "Top-Down: %s of the issue slots are %s",
                         shown_metric(state, largest, state->total, &page->arena),
                         metric_labels[largest].words);
    else if (is_known(state, METRIC_IPC, state->total))
        page_add_finding(page, TONE_PLAIN, "The CPU ran %s instructions per cycle",
                         shown_metric(state, METRIC_IPC, state->total, &page->arena));
}

void hardware_summarise(const Trace *trace, bool for_people, Text *out)
{
    ScopeRequest everything = WHOLE_TRACE;
    everything.process = "*";
    Scope scope;
    Error unused;
    if (!hardware_has_counters(trace) || !scope_resolve(&scope, trace, &everything, &unused))
        return;
    CounterSum *sums = hardware_sum(trace, &scope);
    for (size_t i = 0; i < trace->hardware.counters.count; i++) {
        const char *name = trace_text(trace, trace->hardware.counters.items[i].name);
        if (isnan(sums[i].events) && !for_people)
            continue;
        text_separate(out, for_people ? ", " : " ");
        if (for_people)
            text_printf(out, "%s %s",
                        isnan(sums[i].events) ? "some" : show_count(sums[i].events).text, name);
        else
            text_printf(out, "%s=%.0f", name, sums[i].events);
    }
    free(sums);
    scope_free(&scope);
}
