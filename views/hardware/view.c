/* Hardware counters by function and by interval, with the ratios that they allow. */
#include "views/hardware/view.h"

#include <math.h>
#include <string.h>
#include <strings.h>

#include "model/core/number.h"
#include "views/hardware/state.h"
#include "views/method/options.h"
#include "views/page/page_inputs.h"

static const Option by_option = {"by", VALUE_CHOICE, "ROWS",
                                 "function, module, interval, thread or time",
                                 .choices = "function|module|interval|thread|time"};
static const Option role_option = {"role", VALUE_TEXT, "ROLE=COUNTER",
                                   "what a counter means, as in instructions=r00c0",
                                   .repeats = true};

static void free_state(void *pointer)
{
    HardwareState *state = pointer;
    for (size_t i = 0; i < state->tables.count; i++)
        free(state->tables.items[i]);
    ARRAY_FREE(state->tables);
    ARRAY_FREE(state->rows);
    counter_plan_free(&state->plan);
    centers_free(&state->centers);
}

static void children(const Page *page, RowId parent, RowIds *out)
{
    const HardwareState *state = page->state;
    for (size_t i = 1; parent != ROOT_ROW && i <= hardware_row(page, parent)->occurrences; i++)
        ARRAY_PUSH(*out, parent + i);
    for (size_t i = 0; parent == ROOT_ROW && i < state->rows.count; i++)
        if (!state->rows.items[i].is_occurrence && page_keeps_row(page, i))
            ARRAY_PUSH(*out, i);
}

static const char *identity(const Page *page, RowId row, Text *scratch)
{
    return hardware_row(page, row)->name;
}

static bool has_children(const Page *page, RowId row)
{
    return hardware_row(page, row)->occurrences > 0;
}

static bool has_samples(const Trace *trace)
{
    for (size_t i = 0; i < trace->hardware.counters.count; i++)
        if (trace->hardware.counters.items[i].measure->samples.count)
            return true;
    return false;
}

static void set_time(Query *query, const Option *option, int64_t time)
{
    query_set(query, option, show_exact((double)time / NS_PER_MS).text);
}

/* A part of the trace opens into its functions, or into its threads if nothing was sampled. */
static bool open_row(const Page *page, RowId row, Jump *jump)
{
    const HardwareState *state = page->state;
    const HardwareRow *own = hardware_row(page, row);
    const Trace *trace = state->trace;
    Query *query = &jump->query;
    if (state->by == BY_FUNCTION)
        return method_open_row(page, row, jump);
    if (state->by <= BY_MODULE || (state->by == BY_THREAD && !has_samples(trace)))
        return false;
    if (own->is_timed) {
        set_time(query, &OPTION_FROM, own->range.from);
        set_time(query, &OPTION_TO, own->range.to);
    } else if (state->by == BY_THREAD) {
        query_set(query, &OPTION_THREAD,
                  show_exact((double)trace->threads.items[own->thread].tid).text);
    } else if (!own->is_whole) {
        query_set(query, &OPTION_INTERVAL, own->name);
    }
    query_unset(query, &OPTION_HARDWARE_STEP);
    query_unset(query, &OPTION_FILTER);
    options_forget_order(query);
    query_set(query, &by_option,
              hardware_row_meanings[has_samples(trace) ? BY_FUNCTION : BY_THREAD]);
    return true;
}

static bool refuse_role(const HardwareState *state, const char *setting, bool knows_role,
                        Error *error)
{
    Text choices = {0};
    for (size_t i = 0; i < (knows_role ? state->trace->hardware.counters.count : ROLE_NONE); i++) {
        text_separate(&choices, ", ");
        text_add(&choices,
                 knows_role ? hardware_counter_name(state, i) : counter_role_key((CounterRole)i));
    }
    error_set(error, "--role %.200s names no %s; give ROLE=COUNTER with one of: %.700s", setting,
              knows_role ? "counter of this input" : "role", text_str(&choices));
    text_free(&choices);
    return false;
}

static bool assign_roles(Page *page, HardwareState *state, Error *error)
{
    size_t count = state->trace->hardware.counters.count;
    const char *setting = NULL;
    for (size_t n = 0; (setting = query_nth(&page->query, &role_option, n)); n++) {
        size_t equals = slice_find(slice_of(setting), "=");
        CounterRole role = counter_role_of_key(arena_copy(&page->arena, setting, equals));
        const char *name = slice_from(slice_of(setting), equals + 1).data;
        uint32_t counter = 0;
        while (counter < count && strcasecmp(hardware_counter_name(state, counter), name) != 0)
            counter++;
        if (role == ROLE_NONE || counter == count)
            return refuse_role(state, setting, role != ROLE_NONE, error);
        counter_plan_assign(&state->plan, state->trace, counter, role);
    }
    return true;
}

/* Shares are of what is closest to time, among the counters that can answer. */
static uint32_t choose_lead(const HardwareState *state)
{
    uint32_t best = 0;
    int best_rank = -1;
    for (uint32_t i = 0; i < state->trace->hardware.counters.count; i++) {
        CounterRole role = counter_plan_role(&state->plan, i);
        const CounterSum *total = &state->total[i];
        bool is_timer = strstr(hardware_counter_name(state, i), "-clock") != NULL;
        int rank = role == ROLE_CYCLES              ? 4
                   : role == ROLE_SLOTS || is_timer ? 3
                   : role == ROLE_INSTRUCTIONS      ? 2
                                                    : 1;
        rank = total->events > 0 || total->samples > 0 ? rank : 0;
        if (rank > best_rank || (rank == best_rank && role != ROLE_NONE &&
                                 role == counter_plan_role(&state->plan, best) &&
                                 total->events > state->total[best].events)) {
            best = i;
            best_rank = rank;
        }
    }
    return best;
}

static RowMeaning meaning_of(const Query *query, const Trace *trace)
{
    for (RowMeaning by = 0; by < COUNT_OF(hardware_row_meanings); by++)
        if (query_is(query, &by_option, hardware_row_meanings[by]))
            return by;
    if (query_has(query, &OPTION_HARDWARE_STEP))
        return BY_TIME;
    return has_samples(trace) ? BY_FUNCTION : trace->marks.count ? BY_INTERVAL : BY_THREAD;
}

static bool has_counters(const Input *input)
{
    return input->trace && hardware_has_counters(input->trace);
}

/* These say which one event Cost ranks by, and here every event is shown. */
static bool concerns_ranking(const Note *note)
{
    return slice_ends(slice_of(note->id), ".other-events") ||
           slice_ends(slice_of(note->id), ".not-time");
}

static bool build(Page *page, Error *error)
{
    static const RowSource flat = {children, identity, .detail = hardware_detail, .open = open_row};
    static const RowSource nested = {children, identity, has_children, hardware_detail,
                                     .open = open_row};
    Sides sides;
    Scope scope;
    if (!page_choose_sides(
            page, has_counters,
            "No input holds hardware counters. Record them with WPR or xperf, or with "
            "`perf record -e '{cycles,instructions}:S'`; docs/etl.md has the steps.",
            &sides, error))
        return false;
    if (!sides.subject)
        return true;
    page_drop_warnings(page, concerns_ranking);
    if (!page_resolve_scope(page, sides.subject, false, &scope, error))
        return false;
    const Trace *trace = sides.subject->trace;
    HardwareState *state = page_new_state(page, sizeof *state, free_state);
    *state =
        (HardwareState){trace, meaning_of(&page->query, trace), .plan = counter_plan_of(trace)};
    bool ok =
        (assign_roles(page, state, error) && hardware_fill_rows(page, state, &scope, error)) ||
        error_at(error, sides.subject->name);
    scope_free(&scope);
    if (!ok)
        return false;
    if (state->by != BY_TIME)
        page_warn_unused(page, &OPTION_HARDWARE_STEP, "unless the rows are by time");
    if (state->by > BY_MODULE)
        page_warn_unused(page, &OPTION_HARDWARE_INCLUSIVE,
                         "unless the rows are by function or module");
    state->lead = choose_lead(state);
    hardware_add_columns(page, state);
    hardware_add_summary(page, state);
    page->rows = state->by == BY_INTERVAL ? &nested : &flat;
    page->sort_key = state->by == BY_INTERVAL || state->by == BY_TIME ? NULL : "share";
    page->names_methods = state->by == BY_FUNCTION;
    page->empty =
        state->by <= BY_MODULE && !has_samples(trace)
            ? "These counters were read at context switches, which tell the thread and not "
              "the function. Use --by interval or --by thread, or record them as samples."
            : "No counter has events here.";
    return true;
}

static bool is_offered(const Workspace *workspace)
{
    return inputs_any(workspace, has_counters);
}

static bool next_meaning(const Page *page, RowId row, Jump *jump, Text *message)
{
    const HardwareState *state = page->state;
    size_t next = (state->by + 1) % COUNT_OF(hardware_row_meanings);
    if (next == BY_TIME && !state->trace->has_times)
        next = BY_FUNCTION;
    if (next == BY_FUNCTION && !has_samples(state->trace))
        next = BY_INTERVAL;
    options_forget_order(&jump->query);
    query_unset(&jump->query, &OPTION_FILTER);
    query_set(&jump->query, &by_option, hardware_row_meanings[next]);
    return true;
}

static const Option *const options[] = {&by_option,
                                        &OPTION_HARDWARE_STEP,
                                        &OPTION_HARDWARE_INCLUSIVE,
                                        &role_option,
                                        &OPTION_FILTER,
                                        SCOPE_OPTIONS,
                                        &OPTION_SUBJECT,
                                        NULL};

static const ViewKey keys[] = {
    {MEANS_GROUP, KEY_ACTS, .hinted = true,
     .help = "rows by function, module, interval, thread or time", .act = next_meaning},
    {MEANS_TOTAL, KEY_CYCLES, &OPTION_HARDWARE_INCLUSIVE, .hinted = true,
     .help = "a function includes what it calls"},
    {0},
};

const View hardware_view = {
    .command = "hardware",
    .title = "Hardware",
    .digit = '0',
    .arguments = "TRACE",
    .purpose = "hardware counters by function and interval: IPC, miss rates, Top-Down",
    .options = options,
    .keys = keys,
    .feeds_overview = true,
    .is_offered = is_offered,
    .build = build,
};
