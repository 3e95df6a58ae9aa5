/* The columns of the list of cases. A group's row fills only a few of them. */
#include "views/bench/columns.h"

#include <math.h>
#include <string.h>

#include "views/page/display.h"

enum { SHAPE_WIDTH = 8, WIDEST_JOB = 13, DOUBTS_WIDTH = 6, ALLOC_WIDTH = 8 };

static const BenchGroup *group_of(const Page *page, RowId row)
{
    const BenchState *state = page->state;
    return row >= FIRST_GROUP_ROW ? &state->groups.items[row - FIRST_GROUP_ROW] : NULL;
}

const BenchPair *bench_pair_of_row(const Page *page, RowId row)
{
    const BenchState *state = page->state;
    return row < FIRST_GROUP_ROW ? &state->comparison.pairs.items[row] : NULL;
}

/* Stand-ins whose figures are all unknown, so that a column need not ask what its row lacks. */
static const BenchSeries *or_unknown(const BenchSeries *series)
{
    static const BenchSeries unknown = {.samples = NAN,
                                        .mean = NAN,
                                        .median = NAN,
                                        .median_bounds = {NAN, NAN},
                                        .quartile = NAN,
                                        .allocated = NAN};
    return series ? series : &unknown;
}

static const BenchPair *pair_of(const Page *page, RowId row)
{
    static const BenchPair unknown = {
        .time = {.ratio = NAN, .low = NAN, .high = NAN, .median_ratio = NAN, .tail_ratio = NAN}};
    return row >= FIRST_GROUP_ROW ? &unknown : bench_pair_of_row(page, row);
}

static const BenchSeries *subject_of(const Page *page, RowId row)
{
    return or_unknown(pair_of(page, row)->subject);
}

static const BenchSeries *base_of(const Page *page, RowId row)
{
    return or_unknown(pair_of(page, row)->base);
}

static const BenchCase *case_of(const Page *page, RowId row)
{
    static const BenchJob no_job = {0};
    static const BenchCase unknown = {.job = &no_job};
    return row >= FIRST_GROUP_ROW ? &unknown : bench_pair_series(pair_of(page, row))->first;
}

/* Each is NULL for a group. */
static const BenchSeries *own_subject(const Page *page, RowId row)
{
    return group_of(page, row) ? NULL : subject_of(page, row);
}

static const BenchSeries *own_base(const Page *page, RowId row)
{
    return group_of(page, row) ? NULL : base_of(page, row);
}

static Cell figure(RowId row, CellType type, double number)
{
    return row >= FIRST_GROUP_ROW ? BLANK_CELL : cell_of(type, number);
}

static Cell get_name(const Page *page, RowId row, Text *scratch)
{
    const BenchGroup *group = group_of(page, row);
    if (group)
        return (Cell){.type = CELL_TEXT, .text = group->name, .tone = TONE_STRONG};
    return bench_name_cell(case_of(page, row), scratch);
}

static Cell get_job(const Page *page, RowId row, Text *scratch)
{
    const BenchJob *job = case_of(page, row)->job;
    if (!job->text)
        return BLANK_CELL;
    return (Cell){.type = CELL_TEXT, .text = job->text, .shown = bench_job_label(page->state, job)};
}

/* The first parameter that is a number, so that 20 sorts before 100. */
static Cell get_parameter(const Page *page, RowId row, Text *scratch)
{
    const char *parameters = case_of(page, row)->parameters;
    for (const char *at = parameters; at && (at = strchr(at, '=')); at++) {
        double value = 0;
        text_clear(scratch);
        text_append(scratch, at + 1, strcspn(at + 1, "&"));
        if (parse_decimal(text_str(scratch), &value))
            return cell_of(CELL_NUMBER, value);
    }
    return UNKNOWN_CELL;
}

static Cell get_median(const Page *page, RowId row, Text *scratch)
{
    const BenchSeries *series = subject_of(page, row);
    if (series->failed_runs && !series->launches.count)
        return (Cell){.type = CELL_UNKNOWN, .shown = "failed", .tone = TONE_BAD};
    return figure(row, CELL_NS, series->median);
}

static Cell get_margin(const Page *page, RowId row, Text *scratch)
{
    const BenchSeries *series = subject_of(page, row);
    double margin = fmax(series->median - series->median_bounds.low,
                         series->median_bounds.high - series->median);
    return figure(row, CELL_SHARE, margin / series->median);
}

static Cell get_allocated(const Page *page, RowId row, Text *scratch)
{
    const BenchPair *pair = pair_of(page, row);
    Cell cell = figure(row, CELL_BYTES, subject_of(page, row)->allocated);
    if (pair->allocation == ALLOCATION_MORE || pair->allocation == ALLOCATION_LESS) {
        bool grew = pair->allocation == ALLOCATION_MORE;
        double before = base_of(page, row)->allocated;
        Shown now = show_bytes(cell.number);
        text_printf(scratch, "%s→%s", before > 0 ? show_bytes(before).text : "0", now.text);
        size_t brief = scratch->len + 1;
        text_add_char(scratch, 0);
        text_printf(scratch, "%s%s", now.text, grew ? "▲" : "▼");
        cell.shown = scratch->data;
        cell.brief = scratch->data + brief;
        cell.tone = grew ? TONE_BAD : TONE_GOOD;
    }
    return cell;
}

static Cell get_shape(const Page *page, RowId row, Text *scratch)
{
    Sorted values = subject_of(page, row)->values;
    if (!values.count)
        return BLANK_CELL;
    bench_add_histogram(scratch, values,
                        (Bounds){values.values[0], values.values[values.count - 1]}, SHAPE_WIDTH);
    return (Cell){.type = CELL_TEXT, .text = text_str(scratch), .tone = TONE_ACCENT};
}

/* People get the first doubt, and a + if there are more. */
static Cell get_doubts(const Page *page, RowId row, Text *scratch)
{
    const char *label = NULL;
    size_t count = 0;
    for (const DoubtWords *words = bench_doubt_words; words->doubt; words++) {
        if (pair_of(page, row)->doubts & words->doubt) {
            text_separate(scratch, " ");
            text_add(scratch, words->id);
            label = count++ ? label : words->label;
        }
    }
    if (!label)
        return BLANK_CELL;
    size_t shown = scratch->len + 1;
    text_add_char(scratch, 0);
    text_printf(scratch, "%s%s", label, count > 1 ? "+" : "");
    return (Cell){.type = CELL_TEXT,
                  .text = scratch->data,
                  .shown = scratch->data + shown,
                  .tone = TONE_DOUBT};
}

static Cell get_change(const Page *page, RowId row, Text *scratch)
{
    const BenchGroup *group = group_of(page, row);
    BenchChange change = group ? BENCH_SAME : pair_of(page, row)->time.change;
    for (size_t i = 0; group && i < group->members.count; i++)
        change = MIN(change, pair_of(page, group->members.items[i])->time.change);
    return (Cell){
        .type = CELL_TEXT, .text = bench_change_name(change), .tone = bench_change_tone(change)};
}

double bench_mean_ratio(const BenchState *state, const IdList *members)
{
    double sum = 0;
    size_t count = 0;
    for (size_t i = 0; i < members->count; i++) {
        const BenchJudgement *time = &state->comparison.pairs.items[members->items[i]].time;
        if (!isnan(time->ratio) && !time->within_floor) {
            sum += log(time->ratio);
            count++;
        }
    }
    return count ? exp(sum / (double)count) : NAN;
}

static Cell get_ratio(const Page *page, RowId row, Text *scratch)
{
    const BenchGroup *group = group_of(page, row);
    double ratio =
        group ? bench_mean_ratio(page->state, &group->members) : pair_of(page, row)->time.ratio;
    return bench_ratio_cell(ratio, scratch);
}

static Cell get_interval(const Page *page, RowId row, Text *scratch)
{
    const BenchJudgement *time = &pair_of(page, row)->time;
    return cell_shown_as(figure(row, CELL_NUMBER, time->high / time->low), scratch, "%s-%s",
                         show_ratio(time->low).text, show_ratio(time->high).text);
}

static Cell get_ratio_of_times(const Page *page, RowId row, Text *scratch)
{
    double ratio = bench_ratio_of_times(pair_of(page, row));
    return row >= FIRST_GROUP_ROW ? BLANK_CELL : bench_ratio_cell(ratio, scratch);
}

static Cell get_needed(const Page *page, RowId row, Text *scratch)
{
    size_t needed = pair_of(page, row)->time.launches_needed;
    return needed ? cell_count(needed) : BLANK_CELL;
}

static Cell get_allocation_change(const Page *page, RowId row, Text *scratch)
{
    return cell_text(allocation_change_name(pair_of(page, row)->allocation));
}

FIELDS_OF(case_of)
FIELDS_OF(own_subject)
FIELDS_OF(pair_of)
FIELDS_OF(own_base)

static void add_comparison_columns(Page *page, const BenchState *state)
{
    const Column columns[] = {
        {"change", "Change", get_change, .width = 7, .left = true,
         .help = "slower or faster when the whole confidence interval is beyond the threshold; "
                 "unsure when it is too noisy to tell. A group shows its worst benchmark"},
        {"ratio", "Ratio", get_ratio, .width = 5,
         .help = "new over baseline, so above 1 is slower. Each new launch is compared with each "
                 "baseline launch, usually by lower quartile, and this is the median of those "
                 "ratios. For a group, the geometric mean"},
        {"ratio_low", FIELD(CELL_NUMBER, pair_of, time.low)},
        {"ratio_high", FIELD(CELL_NUMBER, pair_of, time.high)},
        {"interval", "90%+ CI", get_interval, .width = 9, .audience = FOR_PEOPLE,
         .help = "the ratio's 90% confidence interval, widened when many benchmarks are compared"},
        {"median_ratio", FIELD(CELL_NUMBER, pair_of, time.median_ratio)},
        {"launches_needed", "Launches needed", get_needed, .width = 15, .drop_rank = 4,
         .audience = state->comparison.changes[BENCH_UNSURE] ? FOR_ALL : FOR_SCRIPTS,
         .help = "about how many launches of each build would decide an unsure benchmark"},
        {"base_launches", FIELD(CELL_COUNT, own_base, launches.count)},
        {"ratio_of_medians", "Median/Baseline", get_ratio_of_times, .width = 15, .drop_rank = 3,
         .audience = FOR_PEOPLE, .help = "Median divided by Baseline; it decides nothing"},
        {"base_median_ns", "Baseline", FIELD(CELL_NS, own_base, median), .width = 8, .drop_rank = 2,
         .help = "the baseline's median time of one operation"},
        {"base_allocated_bytes", FIELD(CELL_BYTES, own_base, allocated)},
        {"allocation_change", .get = get_allocation_change, .left = true},
    };
    page_add_columns(page, columns, COUNT_OF(columns));
}

static Audience only_if(bool is_useful, Audience audience)
{
    return is_useful ? audience : FOR_SCRIPTS;
}

static int widest_shown(const Page *page, Cell (*get)(const Page *, RowId, Text *), int least)
{
    const BenchState *state = page->state;
    Text scratch = {0};
    for (size_t row = 0; row < state->comparison.pairs.count; row++) {
        text_clear(&scratch);
        const char *shown = get(page, row, &scratch).shown;
        least = MAX(least, shown ? display_width(slice_of(shown)) : 0);
    }
    text_free(&scratch);
    return least;
}

void bench_add_case_columns(Page *page, const BenchState *state)
{
    int job_width = 4;
    bool has_allocations = false;
    size_t longest_name = 0;
    bool has_medians = false;
    Text scratch = {0};
    for (size_t row = 0; row < state->comparison.pairs.count; row++) {
        const char *label = bench_job_label(state, case_of(page, row)->job);
        job_width = MAX(job_width, MIN(display_width(slice_of(label)), (int)WIDEST_JOB));
        has_allocations |= !isnan(subject_of(page, row)->allocated);
        has_medians |= !isnan(subject_of(page, row)->median);
        text_clear(&scratch);
        size_t name_len = strlen(bench_name_cell(case_of(page, row), &scratch).brief);
        longest_name = MAX(longest_name, name_len);
    }
    text_free(&scratch);
    int alloc_width = widest_shown(page, get_allocated, ALLOC_WIDTH);
    int doubts_width = widest_shown(page, get_doubts, DOUBTS_WIDTH);
    int room_taken = alloc_width - ALLOC_WIDTH + doubts_width - DOUBTS_WIDTH;
    bool has_long_names = longest_name + (size_t)room_taken > BRIEF_NAME_BYTES;
    bool compares = state->compares;
    bool is_crowded = state->several_jobs;
    bool has_means = state->comparison.doubts & DOUBT_MEAN;
    bool shows_medians = has_medians || !has_means;
    const Column name = {"name", "Benchmark", get_name, .left = true,
                         .help = "the benchmark and its parameters, or a group of them"};
    const Column figures[] = {
        {"median_ns", "Median", get_median, .width = 7,
         .drop_rank = compares && (is_crowded || has_long_names),
         .audience = only_if(shows_medians, FOR_ALL),
         .help = "the time of one operation: the median of all iterations"},
        {"median_low_ns", FIELD(CELL_NS, own_subject, median_bounds.low)},
        {"median_high_ns", FIELD(CELL_NS, own_subject, median_bounds.high)},
        {"quartile_ns", "Q1", FIELD(CELL_NS, own_subject, quartile), .width = 9, .drop_rank = 3,
         .audience = only_if(!compares && shows_medians, FOR_ALL),
         .help = "the lower quartile (Q1) of one operation's time, which noise moves least"},
        {"mean_ns", "Mean", FIELD(CELL_NS, own_subject, mean), .width = 7,
         .audience = only_if(has_means, FOR_ALL),
         .help = "the mean time of one operation, shown because a report has no median"},
        {"iterations", FIELD(CELL_COUNT, own_subject, samples)},
        {"launches", "Launches", FIELD(CELL_COUNT, own_subject, launches.count), .width = 9,
         .drop_rank = compares ? 5 : 2, .help = "how many processes measured it"},
        {"allocated_bytes", "Alloc", get_allocated, .width = alloc_width,
         .least_width = has_long_names || is_crowded ? ALLOC_WIDTH : 0,
         .drop_rank = compares && is_crowded, .audience = only_if(has_allocations, FOR_ALL),
         .help = "bytes allocated by one operation. A change shows as baseline→new, or where that "
                 "does not fit, as the new total with ▲ (grew) or ▼ (shrank)"},
        {"doubts", "Doubts", get_doubts, .width = doubts_width,
         .least_width = has_long_names || is_crowded ? DOUBTS_WIDTH : 0, .left = true,
         .audience = only_if(state->comparison.doubts, FOR_ALL),
         .help = "a reason to distrust the figures, with + if there are more; the detail explains "
                 "each"},
        {"job", "Job", get_job, .width = job_width, .left = true,
         .audience = only_if(state->several_jobs, FOR_ALL),
         .help = "the BenchmarkDotNet job that ran it"},
        {"class", TEXT_FIELD(case_of, type)},
        {"parameters", TEXT_FIELD(case_of, parameters)},
        {"parameter", .get = get_parameter, .rising = true},
    };
    const Column spread[] = {
        {"margin", "±", get_margin, .width = 6,
         .drop_rank = job_width > 8 && is_crowded && has_allocations && state->comparison.doubts,
         .audience = FOR_PEOPLE, .help = "the median's margin of error, at 90% confidence"},
        {"shape", "Shape", get_shape, .width = SHAPE_WIDTH, .audience = FOR_PEOPLE, .left = true,

         .help = "a histogram of the iterations, from the fastest to the slowest"},
    };
    page_add_columns(page, &name, 1);
    if (compares)
        add_comparison_columns(page, state);
    page_add_columns(page, figures, 1);
    page_add_columns(page, spread, compares || !shows_medians ? 0 : COUNT_OF(spread));
    page_add_columns(page, figures + 1, COUNT_OF(figures) - 1);
}
