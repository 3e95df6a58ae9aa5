/* A row for each CSE or set of knobs: what it costs the JIT's heuristic, and what it gains. */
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

static void detail(const Page *page, RowId row, Lines *out)
{
    const CseEffect *effect = effect_at(page, row);
    const CseBit *bit = bit_at(page, row);
    Text name = {0};
    lines_add(out, TONE_STRONG, "%s", identity(page, row, &name));
    text_free(&name);
    if (effect->pairs)
        lines_add_fact(out, "Effect", "adding it gave %.3f to %.3f of the time without it, in %s",
                       effect->least, effect->most,
                       show_counted((double)effect->pairs, "pair").text);
    else
        lines_add_fact(out, "Effect", "no two timed masks differ in this bit alone");
    if (!isnan(bit->cost))
        lines_add_fact(out, "Weights", "cost %g, size %g; weighted, %s defs and %s uses", bit->cost,
                       bit->size, show_count(bit->defs).text, show_count(bit->uses).text);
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

static Cell get_gain(const Page *page, RowId row, Text *scratch)
{
    double gain = 1 - effect_at(page, row)->ratio;
    if (gain > 0)
        lines_add_bar_to(scratch, gain, 10);
    return gain > 0 ? (Cell){CELL_NUMBER, .number = gain, .shown = text_str(scratch)}
                    : UNKNOWN_CELL;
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
ROW_FACT(get_defs, weight_cell(bit_at(page, row)->defs, scratch))
ROW_FACT(get_uses, weight_cell(bit_at(page, row)->uses, scratch))

FIELDS_OF(effect_at)
FIELDS_OF(bit_at)

void cse_show_effects(Page *page)
{
    static const RowSource rows = {children, identity, .detail = detail};
    const CseViewState *state = cse_state(page);
    Audience of_costs =
        state->count && state->searches[0].benchmark->way == WAY_SHIM ? FOR_ALL : FOR_SCRIPTS;
    const Column columns[] = {
        {"bit", "Bit", get_bit, .width = 3, .rising = true, .help = "its bit in a mask"},
        {"effect", "Effect", get_effect, .width = 7, .rising = true,
         .help = "on the time, averaged over the pairs of masks that differ in this bit alone"},
        {"gain", "", get_gain, .width = 10, .drop_rank = 3, .audience = FOR_PEOPLE},
        {"pairs", "Pairs", FIELD(CELL_COUNT, effect_at, pairs), .width = 5,
         .help = "pairs of timed masks that differ only in this CSE"},
        {"in_default", "Default", get_default, .width = 7,
         .help = "whether the JIT does it by default"},
        {"in_best", "Best", get_best, .width = 4, .help = "whether the best mask does it"},
        {"cost", "Cost", FIELD(CELL_COUNT, bit_at, cost), .width = 4, .drop_rank = 1,
         .audience = of_costs, .help = "the JIT's estimate for evaluating the expression once"},
        {"weighted_defs", "Defs", get_defs, .width = 8, .drop_rank = 4, .audience = of_costs,
         .help = "weighted by how often they run"},
        {"weighted_uses", "Uses", get_uses, .width = 8, .drop_rank = 2, .audience = of_costs,
         .help = "likewise"},
        {"name", "Name", get_name, .left = true, .needs = 16},
        {"number", FIELD(CELL_COUNT, bit_at, number)},
        {"size", FIELD(CELL_COUNT, bit_at, size)},
    };
    cse_add_benchmark_column(page);
    page_add_columns(page, columns, COUNT_OF(columns));
    page->rows = &rows;
}
