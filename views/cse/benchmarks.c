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
    if (benchmark->method)
        lines_add_fact(out, "Method", "%s", benchmark->method);
    if (!isnan(benchmark->share))
        lines_add_fact(out, "", "%s of the working samples", show_share(benchmark->share).text);
    lines_start_extras(out);
    for (size_t i = 0; i < benchmark->hosts.count; i++)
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
    query_set(&jump->query, &OPTION_BENCHMARK, benchmark->name);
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

/* Defines a column's getter over the row's `search`. */
#define SEARCH_FACT(name, cell)                                                                    \
    static Cell name(const Page *page, RowId row, Text *scratch)                                   \
    {                                                                                              \
        const Searched *search = cse_search_at(page, row);                                         \
        return (cell);                                                                             \
    }

SEARCH_FACT(get_name, cell_text(search->benchmark->name))
SEARCH_FACT(get_method, cell_text(search->benchmark->method))
SEARCH_FACT(get_share, cell_of(CELL_SHARE, search->benchmark->share))
SEARCH_FACT(get_reason, cell_text(search->standing.reason))
SEARCH_FACT(get_timed, cell_count(cse_count(search->benchmark, CSE_DONE)))
SEARCH_FACT(get_noise, cell_of(CELL_SHARE, cse_noise(search->benchmark)))
SEARCH_FACT(get_ratio, cse_ratio_cell(search->standing.figures.ratio, scratch))
SEARCH_FACT(get_low, cell_of(CELL_NUMBER, search->standing.figures.low))
SEARCH_FACT(get_high, cell_of(CELL_NUMBER, search->standing.figures.high))
SEARCH_FACT(get_interval,
            cse_interval_cell(search->standing.figures.low, search->standing.figures.high, scratch))

void cse_show_benchmarks(Page *page)
{
    static const RowSource rows = {children, identity, .detail = detail, .open = open_benchmark};
    static const Column columns[] = {
        {"outcome", "Outcome", get_outcome, .width = 10, .left = true},
        {"mask", "Best", get_mask, .width = 8, .left = true,
         .help = "the fastest mask other than the default"},
        {"ratio", "Ratio", get_ratio, .width = 6, .rising = true,
         .help = "its time over the default's"},
        {"interval", "Interval", get_interval, .width = 11, .audience = FOR_PEOPLE, .rising = true},
        {"timed", "Timed", get_timed, .width = 5, .drop_rank = 1},
        {"noise", "Noise", get_noise, .width = 6, .drop_rank = 2,
         .help = "the usual deviation between launches of one mask"},
        {"benchmark", "Benchmark", get_name, .left = true, .is_name = true, .needs = 28},
        {"ratio_low", "", get_low, .audience = FOR_SCRIPTS},
        {"ratio_high", "", get_high, .audience = FOR_SCRIPTS},
        {"method", "", get_method, .audience = FOR_SCRIPTS, .left = true},
        {"method_share", "", get_share, .audience = FOR_SCRIPTS},
        {"reason", "", get_reason, .audience = FOR_SCRIPTS, .left = true},
    };
    page_add_columns(page, columns, COUNT_OF(columns));
    page->rows = &rows;
}
