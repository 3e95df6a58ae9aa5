/* A row for each CSE or set of knobs: what it is, and what it gains. */
#include <math.h>

#include "views/cse/state.h"

static const char *identity(const Page *page, RowId row, Text *scratch)
{
    const CseBenchmark *benchmark = cse_search_at(page, row)->benchmark;
    text_printf(scratch, "%s ", benchmark->name);
    cse_name_bit(benchmark, cse_index_at(row), scratch);
    return text_str(scratch);
}

static void children(const Page *page, RowId parent, RowIds *out)
{
    for (size_t i = 0; i < cse_state(page)->count; i++)
        for (unsigned bit = 0; bit < cse_state(page)->searches[i].benchmark->width; bit++)
            if (page_keeps_row(page, cse_row(i, bit)))
                ARRAY_PUSH(*out, cse_row(i, bit));
}

static const CseEffect *effect_at(const Page *page, RowId row)
{
    return &cse_search_at(page, row)->effects[cse_index_at(row)];
}

static const CseBit *bit_at(const Page *page, RowId row)
{
    return &cse_search_at(page, row)->benchmark->bits[cse_index_at(row)];
}

static const CseCodeChange *change_at(const Page *page, RowId row)
{
    return cse_code_change(page, cse_search_at(page, row), cse_index_at(row));
}

static void describe_places(const CseBenchmark *benchmark, unsigned bit, Lines *out)
{
    const char *label = "Source";
    for (size_t i = 0; i < benchmark->places.count; i++) {
        const CsePlace *place = &benchmark->places.items[i];
        if (place->bit != bit)
            continue;
        Text lines = {0};
        cse_add_place(place, true, &lines);
        lines_add_fact(out, label, "%s  %s", lines.data, place->text ? place->text : "");
        text_free(&lines);
        label = "";
    }
    if (*label && benchmark->way == WAY_SHIM)
        lines_add_fact(out, label, "%s",
                       benchmark->places.count
                           ? "unknown: the JIT kept no IL offset for its statements"
                           : "unknown: the search found no lines, which need a PDB beside the "
                             "assembly or in it");
}

static void describe_instructions(const char *label, CseInstructions instructions, size_t most,
                                  Lines *out)
{
    for (size_t i = 0; i < MIN(instructions.count, most); i++) {
        unsigned loops = instructions.items[i].loops;
        lines_add_fact(out, i ? "" : label, "%s", instructions.items[i].text);
        if (loops)
            lines_extend(out, TONE_QUIET, "  in %s", show_counted(loops, "loop").text);
    }
    if (instructions.count > most)
        lines_extend(out, TONE_QUIET, "; and %zu more", instructions.count - most);
}

static void detail(const Page *page, RowId row, Lines *out)
{
    enum { MOST_INSTRUCTIONS = 12 };
    const CseBenchmark *benchmark = cse_search_at(page, row)->benchmark;
    const CseEffect *effect = effect_at(page, row);
    const CseCodeChange *change = change_at(page, row);
    const CseBit *bit = bit_at(page, row);
    Text name = {0};
    lines_add(out, TONE_STRONG, "%s", identity(page, row, &name));
    text_free(&name);
    describe_places(benchmark, cse_index_at(row), out);
    describe_instructions("Removes", change->removed, MOST_INSTRUCTIONS, out);
    lines_start_extras(out);
    describe_instructions("Adds", change->added, MOST_INSTRUCTIONS, out);
    if (change->saved)
        lines_add_fact(out, "Listings", "%s without it, and %s with it",
                       cse_label(benchmark, change->without).text,
                       cse_label(benchmark, change->with).text);
    if (effect->pairs)
        lines_add_fact(out, "Effect", "it changed the time by %+.1f%% to %+.1f%%, in %s of masks",
                       100 * (effect->least - 1), 100 * (effect->most - 1),
                       show_counted((double)effect->pairs, "pair").text);
    else
        lines_add_fact(out, "Effect",
                       "unknown: no two timed masks differ in it alone; raise the --budget");
    if (!isnan(bit->cost))
        lines_add_fact(out, "Heuristic", "cost %g, size %g; %s weighted defs and %s weighted uses",
                       bit->cost, bit->size, show_count(bit->defs).text,
                       show_count(bit->uses).text);
}

static Cell get_diff(const Page *page, RowId row, Text *scratch)
{
    const CseBenchmark *benchmark = cse_search_at(page, row)->benchmark;
    const CseCodeChange *change = change_at(page, row);
    if (change->saved)
        text_printf(scratch, "%s..%s", cse_label(benchmark, change->without).text,
                    cse_label(benchmark, change->with).text);
    return cell_text(text_str(scratch));
}

static bool open_diff(const Page *page, RowId row, Jump *jump)
{
    Text pair = {0};
    get_diff(page, row, &pair);
    bool found = pair.len > 0;
    if (cse_state(page)->results->benchmarks.count > 1)
        query_set(&jump->query, &OPTION_CSE_BENCHMARK, cse_search_at(page, row)->benchmark->name);
    query_set(&jump->query, &OPTION_CSE_DIFF, text_str(&pair));
    query_unset(&jump->query, &OPTION_CSE_SHOW);
    query_unset(&jump->query, &OPTION_FILTER);
    options_forget_order(&jump->query);
    text_free(&pair);
    return found;
}

static Cell get_saves(const Page *page, RowId row, Text *scratch)
{
    const char *saved = change_at(page, row)->saved;
    if (saved && *saved)
        return cell_text(saved);
    return (Cell){saved ? CELL_TEXT : CELL_UNKNOWN, TONE_QUIET, .text = saved,
                  .shown = saved ? "no instruction" : "not tried alone"};
}

static Cell get_lines(const Page *page, RowId row, Text *scratch)
{
    cse_add_lines_of(cse_search_at(page, row)->benchmark, cse_index_at(row), scratch);
    return cell_text(text_str(scratch));
}

static const CsePlace *first_place(const Page *page, RowId row)
{
    static const CsePlace none = {.line = NAN};
    const CseBenchmark *benchmark = cse_search_at(page, row)->benchmark;
    for (size_t i = 0; i < benchmark->places.count; i++)
        if (benchmark->places.items[i].bit == cse_index_at(row))
            return &benchmark->places.items[i];
    return &none;
}

static Cell instructions_cell(CseInstructions instructions, Text *scratch)
{
    for (size_t i = 0; i < instructions.count; i++) {
        text_separate(scratch, "; ");
        text_add(scratch, instructions.items[i].text);
    }
    return cell_text(text_str(scratch));
}

static Cell get_name(const Page *page, RowId row, Text *scratch)
{
    cse_name_bit(cse_search_at(page, row)->benchmark, cse_index_at(row), scratch);
    return cell_text(text_str(scratch));
}

static Cell get_effect(const Page *page, RowId row, Text *scratch)
{
    const CseEffect *effect = effect_at(page, row);
    if (!effect->pairs)
        return UNKNOWN_CELL;
    text_printf(scratch, "%+.1f%%", (effect->ratio - 1) * 100);
    return (Cell){CELL_NUMBER, effect->most < 1 ? TONE_GOOD : TONE_PLAIN, effect->ratio,
                  .shown = text_str(scratch)};
}

static Cell has_bit(const Page *page, RowId row, uint32_t index)
{
    const CseBenchmark *benchmark = cse_search_at(page, row)->benchmark;
    if (index >= benchmark->experiments.count || !benchmark->experiments.items[index].has_mask)
        return UNKNOWN_CELL;
    return cell_flag(benchmark->experiments.items[index].code.performed >> cse_index_at(row) & 1);
}

static Cell weight_cell(double weight, Text *scratch)
{
    return cell_shown_as(cell_of(CELL_NUMBER, weight), scratch, "%s",
                         show_count(weight >= 100 ? round(weight) : weight).text);
}

ROW_FACT(get_bit, cell_count(cse_index_at(row)))
ROW_FACT(get_default, has_bit(page, row, CSE_DEFAULT))
ROW_FACT(get_best, has_bit(page, row, cse_search_at(page, row)->standing.best))
ROW_FACT(get_removes, instructions_cell(change_at(page, row)->removed, scratch))
ROW_FACT(get_adds, instructions_cell(change_at(page, row)->added, scratch))
ROW_FACT(get_defs, weight_cell(bit_at(page, row)->defs, scratch))
ROW_FACT(get_uses, weight_cell(bit_at(page, row)->uses, scratch))

FIELDS_OF(effect_at)
FIELDS_OF(bit_at)

FIELDS_OF(first_place)

/* Of the widest cell; 0 when no CSE has a line. */
static int width_of_lines(const CseViewState *state)
{
    enum { WIDEST = 32 };
    size_t width = 0;
    Text lines = {0};
    for (size_t i = 0; i < state->count; i++) {
        for (unsigned bit = 0; bit < state->searches[i].benchmark->width; bit++) {
            text_clear(&lines);
            cse_add_lines_of(state->searches[i].benchmark, bit, &lines);
            width = MAX(width, lines.len);
        }
    }
    text_free(&lines);
    return (int)MIN(width, WIDEST);
}

void cse_show_effects(Page *page)
{
    static const RowSource rows = {children, identity, .detail = detail, .open = open_diff};
    const CseViewState *state = cse_state(page);
    CseWay way = state->count ? state->searches[0].benchmark->way : WAY_UNSTATED;
    Audience of_costs = way == WAY_SHIM ? FOR_ALL : FOR_SCRIPTS;
    bool of_knobs = way == WAY_KNOBS;
    int lines = width_of_lines(state);
    const Column columns[] = {
        {"bit", "Bit", get_bit, .width = 3, .rising = true, .help = "its bit in a mask"},
        {"effect", "Effect", get_effect, .width = 7, .rising = true,
         .help = "how much doing it changes the time, averaged over the pairs of masks that differ "
                 "in it alone"},
        {"pairs", "Pairs", FIELD(CELL_COUNT, effect_at, pairs), .width = 5, .drop_rank = 2,
         .help = "how many such pairs were timed"},
        {"in_default", "Default", get_default, .width = 7,
         .help = "whether the JIT does it by default"},
        {"in_best", "Best", get_best, .width = 4, .drop_rank = 1,
         .help = "whether the best mask does it"},
        {"cost", "Cost", FIELD(CELL_COUNT, bit_at, cost), .width = 4, .drop_rank = 3,
         .audience = of_costs, .help = "the JIT's estimate for evaluating the expression once"},
        {"weighted_defs", "Defs", get_defs, .width = 8, .drop_rank = 5, .audience = of_costs,
         .help = "how often the JIT expects the value to be computed, for 100 calls"},
        {"weighted_uses", "Uses", get_uses, .width = 8, .drop_rank = 4, .audience = of_costs,
         .help = "how often it expects the value to be reused, for 100 calls"},
        {"name", "Name", get_name, .left = true,
         .width = of_knobs          ? 0
                  : way == WAY_SHIM ? 7
                                    : 10,
         .needs = of_knobs ? 16 : 0, .help = "the CSE, or the JIT setting, that was varied"},
        {"number", FIELD(CELL_COUNT, bit_at, number)},
        {"size", FIELD(CELL_COUNT, bit_at, size)},
        {"lines", "Source", get_lines, .left = true, .width = MAX(lines, 6),
         .audience = lines ? FOR_ALL : FOR_SCRIPTS, .help = "the lines that have the expression"},
        {"saves", "Saves", get_saves, .left = true, .needs = 20,
         .audience = of_knobs ? FOR_SCRIPTS : FOR_ALL,
         .help = "the instructions that it takes out of the innermost loop that it changes. Enter "
                 "compares the listings without and with it"},
        {"file", TEXT_FIELD(first_place, file)},
        {"line", FIELD(CELL_COUNT, first_place, line)},
        {"source", TEXT_FIELD(first_place, text)},
        {"removes", .get = get_removes, .left = true},
        {"adds", .get = get_adds, .left = true},
        {"diff", .get = get_diff, .left = true},
    };
    cse_add_benchmark_column(page);
    page_add_columns(page, columns, COUNT_OF(columns));
    page->rows = &rows;
}
