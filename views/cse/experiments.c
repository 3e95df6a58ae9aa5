/* A row for each experiment, as a list or as the tree of the search. */
#include <math.h>

#include "model/core/sort.h"
#include "views/cse/state.h"

static const CseExperiment *experiment_at(const Page *page, RowId row)
{
    return &cse_search_at(page, row)->benchmark->experiments.items[cse_index_at(row)];
}

static const char *identity(const Page *page, RowId row, Text *scratch)
{
    const CseBenchmark *benchmark = cse_search_at(page, row)->benchmark;
    text_printf(scratch, "%s %s", benchmark->name, cse_label(benchmark, cse_index_at(row)).text);
    return text_str(scratch);
}

/* What runs comes first, then what is done, fastest first, then what waits. */
static int by_interest(const void *context, uint32_t a, uint32_t b)
{
    static const int ranks[] = {[CSE_RUNNING] = 0, [CSE_DONE] = 1,      [CSE_ERROR] = 2,
                                [CSE_QUEUED] = 3,  [CSE_DUPLICATE] = 4, [CSE_SCREENED] = 5};
    const Searched *search = context;
    const CseExperiment *all = search->benchmark->experiments.items;
    if (all[a].state != all[b].state)
        return COMPARE(ranks[all[a].state], ranks[all[b].state]);
    if (all[a].state == CSE_QUEUED)
        return COMPARE(all[b].by_hand, all[a].by_hand);
    return COMPARE(search->figures[a].ratio, search->figures[b].ratio);
}

/* The row that only revealed the default's mask gives its place to the default. */
static uint32_t shown_parent(const CseBenchmark *benchmark, uint32_t index)
{
    uint32_t parent = benchmark->experiments.items[index].parent;
    return parent != NO_ID && benchmark->experiments.items[parent].folded ? CSE_DEFAULT : parent;
}

/* A tree keeps the way to each row that matches. */
static void choose_rows(Page *page, size_t search)
{
    Searched *searched = &cse_state(page)->searches[search];
    const CseBenchmark *benchmark = searched->benchmark;
    searched->listed = arena_alloc(&page->arena, benchmark->experiments.count);
    for (uint32_t i = 0; i < benchmark->experiments.count; i++) {
        if (benchmark->experiments.items[i].folded || !page_keeps_row(page, cse_row(search, i)))
            continue;
        for (uint32_t at = i; at != NO_ID && !searched->listed[at];
             at = page->is_tree ? shown_parent(benchmark, at) : NO_ID)
            searched->listed[at] = true;
    }
}

static void add_children(const Page *page, size_t search, uint32_t parent, RowIds *out)
{
    const Searched *searched = &cse_state(page)->searches[search];
    const CseBenchmark *benchmark = searched->benchmark;
    uint32_t *order = sort_new_ids(benchmark->experiments.count, by_interest, searched);
    for (size_t i = 0; i < benchmark->experiments.count; i++)
        if (searched->listed[order[i]] &&
            (!page->is_tree || shown_parent(benchmark, order[i]) == parent))
            ARRAY_PUSH(*out, cse_row(search, order[i]));
    free(order);
}

static void children(const Page *page, RowId parent, RowIds *out)
{
    if (parent != ROOT_ROW)
        add_children(page, parent >> 32, cse_index_at(parent), out);
    for (size_t i = 0; parent == ROOT_ROW && i < cse_state(page)->count; i++)
        add_children(page, i, NO_ID, out);
}

static bool has_children(const Page *page, RowId row)
{
    const CseBenchmark *benchmark = cse_search_at(page, row)->benchmark;
    for (uint32_t i = 0; i < benchmark->experiments.count; i++)
        if (shown_parent(benchmark, i) == cse_index_at(row) && cse_search_at(page, row)->listed[i])
            return true;
    return false;
}

static void describe_bits(const CseBenchmark *benchmark, const char *label, uint64_t mask,
                          Lines *out)
{
    Text names = {0};
    for (unsigned bit = 0; bit < benchmark->width; bit++) {
        if (mask >> bit & 1) {
            text_separate(&names, ", ");
            cse_name_bit(benchmark, bit, &names);
        }
    }
    lines_add_fact(out, label, "%s", names.len ? text_str(&names) : "none");
    text_free(&names);
}

static void describe_launches(const CseBenchmark *benchmark, const char *label,
                              const CseLaunches *launches, Lines *out)
{
    for (size_t i = 0; i < launches->count; i++) {
        const CseLaunch *launch = &launches->items[i];
        if (!i || !slice_is(slice_of(launch->host), launch[-1].host))
            lines_add_fact(out, i ? "" : label, benchmark->hosts.count > 1 ? "on %s: " : "%.0s",
                           launch->host);
        lines_extend(out, TONE_PLAIN, "%s  ", show_duration(launch->time).text);
    }
}

static void detail(const Page *page, RowId row, Lines *out)
{
    enum { MOST_CHANGES = 6 };
    const CseBenchmark *benchmark = cse_search_at(page, row)->benchmark;
    const CseExperiment *experiment = experiment_at(page, row);
    uint32_t index = cse_index_at(row);
    lines_add(out, TONE_STRONG, "%s, %s%s", benchmark->name, index ? "mask " : "",
              cse_label(benchmark, index).text);
    if (experiment->problem)
        lines_add(out, TONE_BAD, "%s", experiment->problem);
    if (experiment->runner)
        lines_add_fact(out, "Running", "on %s", experiment->runner);
    if (experiment->state == CSE_QUEUED && cse_state(page)->results->from_reference)
        lines_add_fact(out, "Next", "Performance Explorer has not run it, and would do so next");
    if (experiment->state == CSE_SCREENED)
        lines_add_fact(out, "Screened",
                       "not timed, since its PerfScore is too high; Q queues it all the same");
    if (experiment->original != NO_ID)
        lines_add_fact(out, "Same as", "the code of %s, so it is not timed again",
                       cse_label(benchmark, experiment->original).text);
    uint64_t performed = cse_performed(experiment);
    cse_describe_changes(page, cse_search_at(page, row), index, MOST_CHANGES, out);
    if (experiment->has_mask && !cse_changed_bits(benchmark, index))
        describe_bits(benchmark, benchmark->way == WAY_KNOBS ? "Knobs" : "CSEs", performed, out);
    if (experiment->has_mask && experiment->mask & ~performed)
        describe_bits(benchmark, "Not viable", experiment->mask & ~performed, out);
    describe_launches(benchmark, "Launches", &experiment->launches, out);
    if (cse_was_dropped(benchmark, index))
        lines_extend(out, TONE_QUIET, "  (no more, since it is not near a win)");
    if (experiment->rematch.count)
        lines_add_fact(out, "Again",
                       "its ratio was %.3f in the search; the row is from %zu fresh launches, in "
                       "turn with the default",
                       cse_search_figures(benchmark, index).ratio, experiment->rematch.count);
    lines_start_extras(out);
    describe_launches(benchmark, "Fresh", &experiment->rematch, out);
    describe_launches(
        benchmark, "Default",
        experiment->rematch.count ? &experiment->rematch_default : &experiment->beside, out);
    if (experiment->by_hand)
        lines_add_fact(out, "Queued", "by hand");
    else if (experiment->parent != NO_ID)
        lines_add_fact(out, "Made from", "%s",
                       cse_label(benchmark, shown_parent(benchmark, index)).text);
}

static bool open_diff(const Page *page, RowId row, Jump *jump)
{
    const CseResults *results = cse_state(page)->results;
    const CseBenchmark *benchmark = cse_search_at(page, row)->benchmark;
    Text listing = {0};
    bool found = results->read_listing &&
                 results->read_listing(results, benchmark, cse_index_at(row), &listing);
    text_free(&listing);
    if (results->benchmarks.count > 1)
        query_set(&jump->query, &OPTION_CSE_BENCHMARK, benchmark->name);
    query_set(&jump->query, &OPTION_CSE_DIFF, cse_label(benchmark, cse_index_at(row)).text);
    query_unset(&jump->query, &OPTION_FILTER);
    options_forget_order(&jump->query);
    return found;
}

static Cell mask_cell(uint64_t mask, Text *scratch)
{
    text_add(scratch, cse_mask_text(mask).text);
    return cell_text(text_str(scratch));
}

/* The reference tool's label stands in for a default whose mask is unknown. */
static Cell mask_of(const Page *page, RowId row, uint32_t index, Text *scratch)
{
    if (index == NO_ID)
        return UNKNOWN_CELL;
    const CseExperiment *experiment =
        &cse_search_at(page, row)->benchmark->experiments.items[index];
    return mask_cell(experiment->has_mask ? experiment->mask : UINT32_MAX, scratch);
}

static Cell get_change(const Page *page, RowId row, Text *scratch)
{
    cse_add_change(cse_search_at(page, row)->benchmark, cse_index_at(row), scratch);
    return cell_text(text_str(scratch));
}

/* A mask that differs from the default in one CSE also says what that is. */
static void add_what_differs(const Page *page, const Searched *search, uint32_t index, Text *out)
{
    uint64_t changed = cse_changed_bits(search->benchmark, index);
    text_add(out, changed ? "  " : "");
    cse_add_change(search->benchmark, index, out);
    if (__builtin_popcountll(changed) != 1 || search->benchmark->way == WAY_KNOBS)
        return;
    const char *saved = cse_code_change(page, search, (unsigned)__builtin_ctzll(changed))->saved;
    if (saved && *saved)
        text_printf(out, " (%s)", saved);
}

static Cell get_mask(const Page *page, RowId row, Text *scratch)
{
    const Searched *search = cse_search_at(page, row);
    uint32_t index = cse_index_at(row);
    const char *note = index == CSE_DEFAULT                    ? "default"
                       : index != search->standing.best        ? ""
                       : search->standing.kind == STANDING_WIN ? "winner"
                                                               : "best alternative";
    mask_of(page, row, index, scratch);
    size_t shown = scratch->len + 1;
    text_add_char(scratch, 0);
    if (experiment_at(page, row)->has_mask)
        text_printf(scratch, "%s%s", cse_mask_text(experiment_at(page, row)->mask).text,
                    *note ? " " : "");
    text_add(scratch, note);
    add_what_differs(page, search, index, scratch);
    return (Cell){CELL_TEXT, *note ? TONE_STRONG : TONE_PLAIN, .text = text_str(scratch),
                  .shown = text_str(scratch) + shown};
}

/* Bit 0 is on the right, as in the mask. */
static Cell get_bits(const Page *page, RowId row, Text *scratch)
{
    const CseExperiment *experiment = experiment_at(page, row);
    uint64_t performed = cse_performed(experiment);
    for (unsigned bit = cse_search_at(page, row)->benchmark->width; experiment->has_mask && bit--;)
        text_add(scratch, performed >> bit & 1 ? "█" : experiment->mask >> bit & 1 ? "×" : "·");
    return cell_text(text_str(scratch));
}

static Cell get_state(const Page *page, RowId row, Text *scratch)
{
    static const Tone tones[] = {
        [CSE_QUEUED] = TONE_QUIET,    [CSE_RUNNING] = TONE_ACCENT, [CSE_DONE] = TONE_PLAIN,
        [CSE_DUPLICATE] = TONE_QUIET, [CSE_SCREENED] = TONE_QUIET, [CSE_ERROR] = TONE_BAD};
    const CseExperiment *experiment = experiment_at(page, row);
    CseState state = experiment->runner ? CSE_RUNNING : experiment->state;
    return (Cell){CELL_TEXT, tones[state], .text = cse_state_names[state]};
}

static const CseFigures *figures_at(const Page *page, RowId row)
{
    return &cse_search_at(page, row)->figures[cse_index_at(row)];
}

static Cell get_ratio(const Page *page, RowId row, Text *scratch)
{
    const CseFigures *figures = figures_at(page, row);
    Cell cell = cse_ratio_cell(figures->ratio, scratch);
    cell.tone = experiment_at(page, row)->state == CSE_DUPLICATE ? TONE_QUIET
                : figures->high < 1                              ? TONE_GOOD
                                                                 : TONE_PLAIN;
    return cell;
}

static Cell get_score(const Page *page, RowId row, Text *scratch)
{
    double score = experiment_at(page, row)->code.score;
    return cell_shown_as(cell_of(CELL_NUMBER, score), scratch, "%.2f", score);
}

static Cell get_performed(const Page *page, RowId row, Text *scratch)
{
    const CseExperiment *experiment = experiment_at(page, row);
    bool known = experiment->compiled && cse_search_at(page, row)->benchmark->way == WAY_SHIM;
    return known ? mask_cell(experiment->code.performed, scratch) : UNKNOWN_CELL;
}

ROW_FACT(get_index, cell_count(cse_index_at(row)))
ROW_FACT(get_default, cell_flag(cse_index_at(row) == CSE_DEFAULT))
ROW_FACT(get_interval,
         cse_interval_cell(figures_at(page, row)->low, figures_at(page, row)->high, scratch))
ROW_FACT(get_measured,
         cell_of(CELL_NS, cse_figures(cse_search_at(page, row)->benchmark, cse_index_at(row)).time))
ROW_FACT(get_again, cell_flag(experiment_at(page, row)->rematch.count > 0))
ROW_FACT(get_parent, mask_of(page, row, experiment_at(page, row)->parent, scratch))
ROW_FACT(get_same_as, mask_of(page, row, experiment_at(page, row)->original, scratch))
ROW_FACT(get_host, cell_text(experiment_at(page, row)->launches.count
                                 ? experiment_at(page, row)->launches.items[0].host
                                 : NULL))

FIELDS_OF(experiment_at)
FIELDS_OF(figures_at)

void cse_show_experiments(Page *page, bool as_tree)
{
    enum { WIDEST_BITS_KEPT = 10 };
    static const RowSource list = {children, identity, .detail = detail, .open = open_diff};
    static const RowSource tree = {children, identity, has_children, detail, .open = open_diff};
    const CseViewState *state = cse_state(page);
    int width = 4;
    Audience of_scores = FOR_SCRIPTS;
    for (size_t i = 0; i < state->count; i++) {
        const CseBenchmark *benchmark = state->searches[i].benchmark;
        width = MAX(width, (int)benchmark->width);
        for (size_t at = 0; at < benchmark->experiments.count; at++)
            of_scores = isnan(benchmark->experiments.items[at].code.score) ? of_scores : FOR_ALL;
    }
    const Column columns[] = {
        {"bits", "Bits", get_bits, .width = width, .drop_rank = width > WIDEST_BITS_KEPT ? 6 : 3,
         .audience = FOR_PEOPLE,
         .help = "one for each CSE: █ made, · not made, × asked for but gone with an outer CSE. "
                 "Bit 0 is on the right"},
        {"state", "State", get_state, .width = 9, .left = true,
         .help = "done: timed. duplicate: its code is another mask's, so it is not timed again"},
        {"code_size", "Bytes", FIELD(CELL_COUNT, experiment_at, code.size), .width = 6,
         .drop_rank = 2, .rising = true, .help = "the size of the method's machine code"},
        {"perf_score", "Score", get_score, .width = 7, .drop_rank = 3, .audience = of_scores,
         .rising = true,
         .help = "PerfScore, a checked JIT's estimate of the cost. Only times decide a win"},
        {"time_ns", "Time", FIELD(CELL_NS, figures_at, time), .width = 8, .drop_rank = 1,
         .rising = true,
         .help = "of one operation: the default's time, times the ratio. The detail has the "
                 "launches as measured"},
        {"ratio", "Ratio", get_ratio, .width = 6, .rising = true,
         .help = "its time over the default's on the same host, so below 1 is faster"},
        {"interval", "Interval", get_interval, .width = 11, .audience = FOR_PEOPLE, .rising = true,
         .help = "the ratio's confidence interval"},
        {"index", "#", get_index, .width = 3, .drop_rank = 5, .rising = true,
         .help = "the order in which the search reached it"},
        {"mask", "Mask", get_mask, .left = true, .needs = as_tree ? 40 : 36,
         .help = "one choice of CSEs in hex, and how it differs from the JIT's default. For a "
                 "single CSE, the instructions that it saves"},
        {"default", .get = get_default},
        {"performed", .get = get_performed, .left = true},
        {"cse_count", FIELD(CELL_COUNT, experiment_at, code.cse_count)},
        {"ratio_low", FIELD(CELL_NUMBER, figures_at, low)},
        {"ratio_high", FIELD(CELL_NUMBER, figures_at, high)},
        {"launches", FIELD(CELL_COUNT, figures_at, launches), .zero_is_unknown = true},
        {"measured_again", .get = get_again},
        {"host", .get = get_host, .left = true},
        {"parent", .get = get_parent, .left = true},
        {"same_as", .get = get_same_as, .left = true},
        {"error", TEXT_FIELD(experiment_at, problem)},
        {"change", .get = get_change, .left = true},
        {"measured_ns", .get = get_measured},
    };
    cse_add_benchmark_column(page);
    page_add_columns(page, columns, COUNT_OF(columns));
    page->rows = as_tree ? &tree : &list;
    page->is_tree = as_tree;
    page->open_depth = page->screen_depth = as_tree ? ALL_LEVELS : 0;
    for (size_t i = 0; i < state->count; i++)
        choose_rows(page, i);
}
