/* A row for each benchmark, and how it ended. */
#include <math.h>

#include "views/cse/state.h"

static const char *identity(const Page *page, RowId row, Text *scratch)
{
    return cse_search_at(page, row)->benchmark->name;
}

static void children(const Page *page, RowId parent, RowIds *out)
{
    for (size_t i = 0; i < cse_state(page)->count; i++)
        if (page_keeps_row(page, cse_row(i, NO_ID)))
            ARRAY_PUSH(*out, cse_row(i, NO_ID));
}

static void detail(const Page *page, RowId row, Lines *out)
{
    const Searched *search = cse_search_at(page, row);
    const CseBenchmark *benchmark = search->benchmark;
    lines_add(out, TONE_STRONG, "%s", benchmark->name);
    lines_add(out, cse_standing_tone(search->standing.kind), "%s",
              cse_standing_name(search->standing.kind));
    lines_extend(out, TONE_PLAIN, ": %s", search->standing.reason);
    if (search->standing.best != NO_ID)
        cse_describe_changes(page, search, search->standing.best, CSE_CHANGES_IN_HEADLINE, out);
    if (benchmark->method)
        lines_add_fact(out, "Method", "%s", benchmark->method);
    if (!isnan(benchmark->share))
        lines_add_fact(out, "", "%s of the CPU time", show_share(benchmark->share).text);
    lines_start_extras(out);
    for (size_t i = 0; benchmark->hosts.count > 1 && i < benchmark->hosts.count; i++)
        lines_add_fact(out, i ? "" : "Hosts", "%s", benchmark->hosts.items[i].name);
    if (benchmark->folder)
        lines_add_fact(out, "Folder", "%s", benchmark->folder);
}

static bool open_benchmark(const Page *page, RowId row, Jump *jump)
{
    const CseBenchmark *benchmark = cse_search_at(page, row)->benchmark;
    query_unset(&jump->query, &OPTION_CSE_SHOW);
    query_unset(&jump->query, &OPTION_FILTER);
    options_forget_order(&jump->query);
    query_set(&jump->query, &OPTION_CSE_BENCHMARK, benchmark->name);
    return benchmark->experiments.count > 0;
}

static Cell get_outcome(const Page *page, RowId row, Text *scratch)
{
    CseStandingKind kind = cse_search_at(page, row)->standing.kind;
    return (Cell){CELL_TEXT, cse_standing_tone(kind), .text = cse_standing_name(kind)};
}

static Cell get_mask(const Page *page, RowId row, Text *scratch)
{
    const Searched *search = cse_search_at(page, row);
    if (search->standing.best != NO_ID)
        text_add(scratch, cse_label(search->benchmark, search->standing.best).text);
    return cell_text(text_str(scratch));
}

static const CseBenchmark *benchmark_at(const Page *page, RowId row)
{
    return cse_search_at(page, row)->benchmark;
}

static const CseStanding *standing_at(const Page *page, RowId row)
{
    return &cse_search_at(page, row)->standing;
}

ROW_FACT(get_timed, cell_count(cse_count(benchmark_at(page, row), CSE_DONE)))
ROW_FACT(get_noise, cell_of(CELL_SHARE, cse_noise(benchmark_at(page, row))))
ROW_FACT(get_ratio, cse_ratio_cell(standing_at(page, row)->figures.ratio, scratch))
ROW_FACT(get_interval, cse_interval_cell(standing_at(page, row)->figures.low,
                                         standing_at(page, row)->figures.high, scratch))

FIELDS_OF(benchmark_at)
FIELDS_OF(standing_at)

void cse_show_benchmarks(Page *page)
{
    static const RowSource rows = {children, identity, .detail = detail, .open = open_benchmark};
    static const Column columns[] = {
        {"outcome", "Outcome", get_outcome, .width = 10, .left = true,
         .help = "win: a mask beat the JIT's default again in fresh launches. no win: the best "
                 "mask did not. unsure: too noisy to tell"},
        {"mask", "Best mask", get_mask, .width = 9, .left = true,
         .help = "the fastest mask other than the JIT's default. A mask has one bit for each "
                 "common subexpression that may be eliminated"},
        {"ratio", "Ratio", get_ratio, .width = 6, .rising = true,
         .help = "its time over the default's, so below 1 is faster"},
        {"interval", "Interval", get_interval, .width = 11, .audience = FOR_PEOPLE, .rising = true,
         .help = "the ratio's confidence interval"},
        {"timed", "Masks tried", get_timed, .width = 11, .drop_rank = 1,
         .help = "how many masks were timed"},
        {"noise", "Noise", get_noise, .width = 6, .drop_rank = 2,
         .help = "how much the launches of one mask vary"},
        {"benchmark", "Benchmark", TEXT_FIELD(benchmark_at, name), .is_name = true, .needs = 28,
         .help = "Enter lists the masks that were timed for it"},
        {"ratio_low", FIELD(CELL_NUMBER, standing_at, figures.low)},
        {"ratio_high", FIELD(CELL_NUMBER, standing_at, figures.high)},
        {"method", TEXT_FIELD(benchmark_at, method)},
        {"method_share", FIELD(CELL_SHARE, benchmark_at, share)},
        {"reason", TEXT_FIELD(standing_at, reason)},
    };
    page_add_columns(page, columns, COUNT_OF(columns));
    page->rows = &rows;
}
