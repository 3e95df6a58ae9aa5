/* A row for each line of a listing, against the default's. */
#include "model/cse/listing.h"
#include "views/cse/state.h"

static const DiffLine *line_at(const Page *page, RowId row)
{
    return &cse_state(page)->diff.items[cse_index_at(row)];
}

static const char *identity(const Page *page, RowId row, Text *scratch)
{
    text_printf(scratch, "%u %c", cse_index_at(row) + 1, line_at(page, row)->sign);
    text_add_slice(scratch, line_at(page, row)->text);
    return text_str(scratch);
}

static void children(const Page *page, RowId parent, RowIds *out)
{
    for (size_t i = 0; i < cse_state(page)->diff.count; i++)
        if (page_keeps_row(page, cse_row(0, i)))
            ARRAY_PUSH(*out, cse_row(0, i));
}

static Tone tone_of(const DiffLine *line)
{
    return line->sign == '+' ? TONE_GOOD : line->sign == '-' ? TONE_BAD : TONE_PLAIN;
}

static Cell get_change(const Page *page, RowId row, Text *scratch)
{
    const DiffLine *line = line_at(page, row);
    text_add_char(scratch, line->sign);
    return (Cell){CELL_TEXT, tone_of(line), .shown = text_str(scratch),
                  .text = line->sign == '+'   ? "added"
                          : line->sign == '-' ? "removed"
                                              : "same"};
}

static Cell get_text(const Page *page, RowId row, Text *scratch)
{
    Slice text = line_at(page, row)->text;
    for (size_t i = 0; i < text.len; i++)
        text_append(scratch, text.data[i] == '\t' ? " " : &text.data[i], 1);
    return (Cell){CELL_TEXT, tone_of(line_at(page, row)), .text = text_str(scratch)};
}

static bool read_code(const Page *page, uint32_t index, Text *storage, Slices *lines, Error *error)
{
    const CseResults *results = cse_state(page)->results;
    const CseBenchmark *benchmark = cse_state(page)->searches[0].benchmark;
    if (!results->read_listing)
        return error_set(error, "this input has no listings; open the results folder, unpacked");
    Slice listing = listing_of_experiment(results, benchmark, index, storage);
    listing_code_lines(listing, lines);
    return listing.len || error_set(error, "%.400s: the folder has no whole listing for %s",
                                    benchmark->name, cse_label(benchmark, index).text);
}

static void summarise(Page *page, uint32_t from, uint32_t index)
{
    const CseViewState *state = cse_state(page);
    const CseBenchmark *benchmark = state->searches[0].benchmark;
    size_t added = 0;
    size_t removed = 0;
    for (size_t i = 0; i < state->diff.count; i++) {
        added += state->diff.items[i].sign == '+';
        removed += state->diff.items[i].sign == '-';
    }
    page_add_fact(page, "lines_added", cell_count(added));
    page_add_fact(page, "lines_removed", cell_count(removed));
    lines_add_fact(&page->headline, "Diff", "%s → %s: %s added, %zu removed; %s → %s bytes",
                   cse_label(benchmark, from).text, cse_label(benchmark, index).text,
                   show_counted((double)added, "line").text, removed,
                   show_count(benchmark->experiments.items[from].code.size).text,
                   show_count(benchmark->experiments.items[index].code.size).text);
    if (from == CSE_DEFAULT)
        cse_describe_changes(page, state->searches, index, CSE_CHANGES_IN_HEADLINE,
                             &page->headline);
}

static uint32_t experiment_named(const Searched *search, Slice name)
{
    uint64_t mask = 0;
    uint32_t index = slice_is(name, "best")        ? search->standing.best
                     : slice_is(name, "default")   ? CSE_DEFAULT
                     : cse_parse_mask(name, &mask) ? cse_find_mask(search->benchmark, mask)
                                                   : NO_ID;
    return index < search->benchmark->experiments.count ? index : NO_ID;
}

bool cse_show_diff(Page *page, const char *mask, Error *error)
{
    static const RowSource rows = {children, .identity = identity};
    static const Column columns[] = {
        {"change", "", get_change, .width = 1, .left = true},
        {"text", "Code", get_text, .left = true,
         .help = "the JIT's disassembly; + marks an added line, and - a removed one"},
    };
    CseViewState *state = cse_state(page);
    if (state->count != 1)
        return error_set(error, "--diff needs one benchmark; choose it with --benchmark");
    const Searched *search = state->searches;
    Slice name = slice_of(mask);
    uint32_t from = slice_find(name, "..") < name.len
                        ? experiment_named(search, slice_take_until(&name, ".."))
                        : CSE_DEFAULT;
    uint32_t index = experiment_named(search, name);
    if (from == NO_ID || index == NO_ID)
        return error_set(error,
                         "%.400s has no experiment '%.80s'; --diff takes a mask that was tried, "
                         "best, or two as in 5..default",
                         search->benchmark->name, mask);
    Slices before = {0};
    Slices after = {0};
    bool ok = read_code(page, from, &state->before, &before, error) &&
              read_code(page, index, &state->after, &after, error);
    line_diff(&before, &after, &state->diff);
    ARRAY_FREE(before);
    ARRAY_FREE(after);
    summarise(page, from, index);
    page_add_columns(page, columns, COUNT_OF(columns));
    page->rows = &rows;
    page->lists_all = true;
    return ok;
}
