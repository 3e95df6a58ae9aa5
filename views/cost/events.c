/* What the view adds for a measure of events: their counts, errors and labels, and locks' owners.
 */
#include <ctype.h>
#include <math.h>

#include "model/core/number.h"
#include "model/method/source_name.h"
#include "model/runtime/topics.h"
#include "model/trace/trust.h"
#include "views/cost/state.h"

enum { LABELS_LISTED = 5, OWNERS_LISTED = 4 };
/* A place with less of the waiting says little about why a lock is held. */
#define LEAST_OWNER_SHARE 0.05

static const struct {
    const char *amount, *event; /* "3 MB allocated", "in 30 samples" */
    const char *apart;
} words[] = {
    [MEASURE_ALLOC] = {" allocated", "sample", ""},
    [MEASURE_LOCK] = {" of waiting for locks", "contention", ""},
    [MEASURE_WAIT] = {" blocked", "wait", " of waiting by idle threads"},
    [MEASURE_THROW] = {"", NULL, " rethrown, as by each await"},
    [MEASURE_JIT] = {" of JIT compilation", "compilation", ""},
};

static const CostSide *subject_of(const CostState *state)
{
    return &state->tree.sides[SIDE_SUBJECT];
}

static TallyPair row_tallies(const CostState *state, RowId row)
{
    return cost_row_kind(row) == ROW_BRANCH
               ? tallies_of_branch(&state->tallies, &state->branches, (uint32_t)row)
               : state->tallies.by_center[cost_row_center(state, row)];
}

static Cell get_count(const Page *page, RowId row, size_t of_total, Text *scratch)
{
    TallyPair tallies = row_tallies(page->state, row);
    if (cost_row_kind(row) == ROW_VERSION)
        return BLANK_CELL;
    return cell_of(CELL_COUNT, (of_total ? tallies.total : tallies.self)[SIDE_SUBJECT].count);
}

static Cell get_shown_count(const Page *page, RowId row, Text *scratch)
{
    Cell cell = get_count(page, row, cost_goes_by_total(page), scratch);
    return cell.number > 0 ? cell : BLANK_CELL;
}

static Cell get_error(const Page *page, RowId row, size_t of_total, Text *scratch)
{
    TallyPair tallies = row_tallies(page->state, row);
    if (cost_row_kind(row) == ROW_VERSION)
        return BLANK_CELL;
    return cell_of(CELL_COUNT,
                   tally_error((of_total ? tallies.total : tallies.self)[SIDE_SUBJECT].variance));
}

/* With a baseline, it is the error of the change. */
static Cell get_shown_error(const Page *page, RowId row, Text *scratch)
{
    TallyPair pair = row_tallies(page->state, row);
    const LabelTally *tallies = cost_goes_by_total(page) ? pair.total : pair.self;
    double error = tally_error(tallies[SIDE_SUBJECT].variance + tallies[SIDE_BASE].variance);
    if (cost_row_kind(row) == ROW_VERSION || isnan(error) ||
        tallies[SIDE_SUBJECT].count + tallies[SIDE_BASE].count == 0)
        return BLANK_CELL;
    return cell_shown_as(cell_of(CELL_COUNT, error), scratch, "±%s", show_bytes(round(error)).text);
}

/* For the waiting that a row stands for: a lock's, or all at and below a method. */
static OwnerPlaces owners_of(const CostState *state, CenterId id)
{
    const CostSide *subject = subject_of(state);
    const Trace *trace = subject->trace;
    const Center *center = &state->tree.centers.list.items[id];
    if (center->is_label) {
        for (size_t i = 0; i < subject->labels.count; i++)
            if (state->tree.calls.items[subject->labels.items[i].call].center == id)
                return lock_owners_places(&state->owners, subject->labels.items[i].label, NULL);
        return (OwnerPlaces){0};
    }
    const StackNode *nodes = trace->stacks.nodes.items;
    bool *waiters = xcalloc(trace->stacks.nodes.count, sizeof *waiters);
    for (size_t stack = 1; stack < trace->stacks.nodes.count; stack++)
        waiters[stack] =
            waiters[nodes[stack].caller] || subject->versions[nodes[stack].version].center == id;
    OwnerPlaces places = lock_owners_places(&state->owners, NO_ID, waiters);
    free(waiters);
    return places;
}

static OwnerPlace first_owner(OwnerPlaces places)
{
    OwnerPlace first = places.count && places.items[0].share >= LEAST_OWNER_SHARE
                           ? places.items[0]
                           : (OwnerPlace){NO_ID, NO_ID, NAN};
    ARRAY_FREE(places);
    return first;
}

static const char *method_name(const Trace *trace, MethodId method)
{
    return method == NO_ID ? NULL : trace_text(trace, trace->methods.items[method].name);
}

static void add_short_name(const Trace *trace, MethodId method, Text *out)
{
    source_name_add_short(out, slice_of(method_name(trace, method)),
                          trace->methods.items[method].parts);
}

static Cell get_owner(const Page *page, RowId row, size_t of_share, Text *scratch)
{
    const CostState *state = page->state;
    const Trace *trace = subject_of(state)->trace;
    CenterId center = cost_row_center(state, row);
    if (!state->tree.centers.list.items[center].is_label)
        return BLANK_CELL;
    OwnerPlace place = first_owner(owners_of(state, center));
    if (of_share || place.method == NO_ID)
        return cell_of(CELL_SHARE, place.share);
    add_short_name(trace, place.method, scratch);
    text_printf(scratch, " %.0f%%", 100 * place.share);
    return (Cell){
        .type = CELL_TEXT, .text = method_name(trace, place.method), .shown = text_str(scratch)};
}

void cost_add_event_columns(Page *page)
{
    const CostState *state = page->state;
    const Measure *measure = state->profile.measure;
    bool has_error = measure->kind == MEASURE_ALLOC && !measure->doubt;
    static const Column counts[] = {
        {"self_count", .get_nth = get_count},
        {"total_count", .get_nth = get_count, .nth = true},
        {"count", "Count", get_shown_count, .width = 9, .drop_rank = 2, .audience = FOR_PEOPLE,
         .help = "how many times it happened"},
    };
    const Column errors[] = {
        {"self_error", .get_nth = get_error},
        {"total_error", .get_nth = get_error, .nth = true},
        {"error", cost_has_baseline(state) ? "Δ error" : "Error", get_shown_error, .width = 9,
         .drop_rank = 2, .audience = FOR_PEOPLE,
         .help = "the sampling error of the bytes or their change, as a 95% confidence interval"},
    };
    const Column owners[] = {
        {"owner", "Held in", .get_nth = get_owner, .width = 24, .drop_rank = 3, .left = true,
         .audience = state->owners.lack ? FOR_SCRIPTS : FOR_ALL,
         .help = "the method that the lock's holder was in, and for what share of the waiting"},
        {"owner_share", .get_nth = get_owner, .nth = true},
    };
    page_add_columns(page, counts, measure_is_of_spans(measure) ? 3 : 2);
    page_add_columns(page, errors, has_error ? 3 : measure->kind == MEASURE_ALLOC ? 2 : 0);
    page_add_columns(page, owners,
                     measure->kind == MEASURE_LOCK && cost_lists_labels(page) ? 2 : 0);
}

static void describe_owners(const CostState *state, OwnerPlaces places, size_t most, Lines *out)
{
    const Trace *trace = subject_of(state)->trace;
    const char *label = "Held in";
    double known = 0;
    for (size_t i = 0; i < places.count; i++) {
        const OwnerPlace *place = &places.items[i];
        known += place->share;
        if (i >= most || place->share < LEAST_OWNER_SHARE)
            continue;
        Text where = {0};
        add_short_name(trace, place->method, &where);
        if (place->inside != NO_ID) {
            text_add(&where, " (");
            add_short_name(trace, place->inside, &where);
            text_add(&where, ")");
        }
        lines_add_fact(out, label, "%s for %.0f%% of the waiting", text_str(&where),
                       100 * place->share);
        label = "";
        text_free(&where);
    }
    if (known < 0.5 && state->owners.lack)
        lines_add_fact(out, label, "%sunknown: %s", *label ? "" : "otherwise ", state->owners.lack);
    else if (known < 0.5)
        lines_add_fact(out, label,
                       "unknown for %.0f%% of the waiting: no sample shows the holder then",
                       100 * (1 - known));
    ARRAY_FREE(places);
}

void cost_describe_events(const CostState *state, CenterId center, Lines *out)
{
    const CostSide *subject = subject_of(state);
    const char *title = measure_label_title(subject->measure);
    if (subject->measure->kind == MEASURE_LOCK &&
        state->tree.by_center[center].total[SIDE_SUBJECT] > 0)
        describe_owners(state, owners_of(state, center), OWNERS_LISTED, out);
    if (state->tree.centers.list.items[center].is_label)
        return;
    CallLabels labels = tallies_labels_below(&state->tree, center);
    for (size_t i = 0; i < MIN(labels.count, (size_t)LABELS_LISTED); i++)
        lines_add_fact(out, i ? "" : title, "%8s  %s",
                       measure_show(subject->measure, labels.items[i].weight).text,
                       labels.items[i].label ? trace_text(subject->trace, labels.items[i].label)
                                             : "not recorded");
    if (labels.count > LABELS_LISTED)
        lines_add_fact(out, "", "and %zu more; --group label lists them",
                       labels.count - LABELS_LISTED);
    ARRAY_FREE(labels);
}

Cell cost_total_cell(const CostSide *side)
{
    bool is_known = !measure_is_of_events(side->measure) || side->measure->samples.count ||
                    topic_recorded(side->trace, topic_of_measure(side->measure)) == RECORDED_YES;
    return is_known ? cell_of(CELL_COUNT, side->whole) : UNKNOWN_CELL;
}

const char *cost_explain_no_samples(Page *page, const Trace *trace, const Measure *measure)
{
    if (!measure_is_of_events(measure))
        return arena_printf(&page->arena, "The trace has no samples. To record them, %s.",
                            trust_sampler_advice(trace));
    char *absence = arena_printf(
        &page->arena, "%s.", topic_explain_absence(trace, topic_of_measure(measure), &page->arena));
    *absence = (char)toupper(*absence);
    return absence;
}

void cost_add_event_amount(Lines *lines, const Measure *measure, double amount, bool is_apart)
{
    Shown shown = measure->kind == MEASURE_THROW ? show_counted(amount, "exception")
                                                 : measure_show(measure, amount);
    lines_add_fact(lines, "100% is", "%s%s", shown.text,
                   is_apart ? words[measure->kind].apart : words[measure->kind].amount);
}

void cost_add_event_facts(Page *page, const CostState *state)
{
    const CostSide *subject = subject_of(state);
    LabelTally all = state->tallies.by_call[ROOT_CALL].total[SIDE_SUBJECT];
    bool is_known = cost_total_cell(subject).type != CELL_UNKNOWN;
    page_add_fact(page, "count", cell_of(CELL_COUNT, is_known ? all.count : NAN));
    if (subject->measure->kind == MEASURE_ALLOC)
        page_add_fact(page, "total_error",
                      cell_of(CELL_COUNT, is_known ? tally_error(all.variance) : NAN));
    if (subject->measure->kind != MEASURE_LOCK)
        return;
    OwnerPlace owner = first_owner(lock_owners_places(&state->owners, NO_ID, NULL));
    page_add_fact(page, "owner", cell_text(method_name(subject->trace, owner.method)));
    page_add_fact(page, "owner_share", cell_of(CELL_SHARE, owner.share));
}

void cost_add_event_total(Page *page, const CostState *state)
{
    const CostSide *subject = subject_of(state);
    const CostSide *baseline = &state->tree.sides[SIDE_BASE];
    const Measure *measure = subject->measure;
    Lines *lines = &page->headline;
    LabelTally all = state->tallies.by_call[ROOT_CALL].total[SIDE_SUBJECT];
    cost_add_event_amount(lines, measure, subject->whole, state->shows_waits);
    if (baseline->trace && cost_total_cell(baseline).type != CELL_UNKNOWN)
        lines_extend(lines, TONE_PLAIN, " in %s (baseline: %s in %s)",
                     show_duration((double)subject->trace->duration).text,
                     measure_show(measure, baseline->whole).text,
                     show_duration((double)baseline->trace->duration).text);
    else if (all.variance > 0 && !query_has(&page->query, &OPTION_FILTER))
        lines_extend(lines, TONE_PLAIN, ", ±%s from %s",
                     show_share(tally_error(all.variance) / subject->whole).text,
                     show_counted(all.count, "sample").text);
    else if (words[measure->kind].event && !query_has(&page->query, &OPTION_FILTER))
        lines_extend(lines, TONE_PLAIN, ", in %s",
                     show_counted(all.count, measure->doubt ? "AllocationTick event"
                                                            : words[measure->kind].event)
                         .text);
}

void cost_add_event_lines(Page *page, const CostState *state)
{
    const Measure *measure = state->profile.measure;
    if (!state->shows_waits && state->profile.total_waits > 0) {
        lines_add_fact(&page->headline, "Left out", "%s%s",
                       measure_show(measure, state->profile.total_waits).text,
                       words[measure->kind].apart);
        lines_extend(&page->headline, TONE_QUIET,
                     page->query.on_screen ? "; w shows them" : "; see --waits");
    }
    if (measure->kind == MEASURE_LOCK && subject_of(state)->whole > 0)
        describe_owners(state, lock_owners_places(&state->owners, NO_ID, NULL), 1, &page->headline);
}
