/* Says what a CSE is, and how a mask differs from the default. */
#include <math.h>
#include <string.h>

#include "views/cse/state.h"

void cse_name_bit(const CseBenchmark *benchmark, unsigned bit, Text *out)
{
    const CseBit *meaning = &benchmark->bits[bit];
    if (meaning->knobs)
        text_add(out, meaning->knobs);
    else if (!isnan(meaning->number))
        text_printf(out, "CSE #%02.0f", meaning->number);
    else
        text_printf(out, "attempt %u", bit);
}

void cse_add_place(const CsePlace *place, bool with_file, Text *out)
{
    text_printf(out, "%s%s%.0f", with_file ? place->file : "", with_file ? ":" : "", place->line);
    if (place->last_line > place->line)
        text_printf(out, "-%.0f", place->last_line);
}

void cse_add_lines_of(const CseBenchmark *benchmark, unsigned bit, Text *out)
{
    enum { MOST = 3 };
    const char *file = NULL;
    size_t count = 0;
    for (size_t i = 0; i < benchmark->places.count; i++) {
        const CsePlace *place = &benchmark->places.items[i];
        if (place->bit != bit || count++ > MOST)
            continue;
        if (count > MOST) {
            text_add(out, "…");
            continue;
        }
        bool same_file = file && strcmp(file, place->file) == 0;
        text_add(out, file ? "," : "");
        cse_add_place(place, !same_file, out);
        file = place->file;
    }
}

const CseCodeChange *cse_code_change(const Page *page, const Searched *search, unsigned bit)
{
    CseViewState *state = cse_state(page);
    if (!search->changes[bit]) {
        search->changes[bit] = arena_alloc(&state->arena, sizeof(CseCodeChange));
        *search->changes[bit] =
            cse_instructions_of(state->results, search->benchmark, bit, &state->arena);
    }
    return search->changes[bit];
}

void cse_describe_bit(const Page *page, const Searched *search, unsigned bit, Text *out)
{
    const char *saved = cse_code_change(page, search, bit)->saved;
    Text lines = {0};
    cse_name_bit(search->benchmark, bit, out);
    cse_add_lines_of(search->benchmark, bit, &lines);
    if (lines.len)
        text_printf(out, " at %s", lines.data);
    if (saved && *saved && search->benchmark->way != WAY_KNOBS)
        text_printf(out, ", which saves %s", saved);
    text_free(&lines);
}

uint64_t cse_performed(const CseExperiment *experiment)
{
    return experiment->compiled ? experiment->code.performed : experiment->mask;
}

uint64_t cse_changed_bits(const CseBenchmark *benchmark, uint32_t index)
{
    const CseExperiment *all = benchmark->experiments.items;
    return all[index].has_mask && all[CSE_DEFAULT].has_mask
               ? cse_performed(&all[index]) ^ cse_performed(&all[CSE_DEFAULT])
               : 0;
}

void cse_describe_changes(const Page *page, const Searched *search, uint32_t index, size_t most,
                          Lines *out)
{
    const CseBenchmark *benchmark = search->benchmark;
    uint64_t changed = cse_changed_bits(benchmark, index);
    uint64_t performed = cse_performed(&benchmark->experiments.items[index]);
    Text text = {0};
    for (unsigned bit = 0; bit < CSE_MOST_BITS && changed >> bit; bit++) {
        if (!(changed >> bit & 1))
            continue;
        if (!most--) {
            lines_extend(out, TONE_QUIET, "; and %d more", __builtin_popcountll(changed >> bit));
            break;
        }
        text_clear(&text);
        cse_describe_bit(page, search, bit, &text);
        lines_add_fact(out, performed >> bit & 1 ? "Adds" : "Omits", "%s", text.data);
    }
    text_free(&text);
}

void cse_add_change(const CseBenchmark *benchmark, uint32_t index, Text *out)
{
    uint64_t changed = cse_changed_bits(benchmark, index);
    uint64_t performed = cse_performed(&benchmark->experiments.items[index]);
    if (changed && !performed && changed & (changed - 1)) {
        text_add(out, "no CSEs");
        return;
    }
    size_t start = out->len;
    for (int adds = 1; adds >= 0; adds--) {
        uint64_t bits = changed & (adds ? performed : ~performed);
        if (bits)
            text_printf(out, "%s%s", out->len > start ? ", " : "", adds ? "adds" : "omits");
        for (unsigned bit = 0; bit < CSE_MOST_BITS; bit++) {
            const CseBit *meaning = &benchmark->bits[bit];
            if (!(bits >> bit & 1))
                continue;
            text_add(out, meaning->knobs && bits & cse_low_bits(bit) ? " and " : " ");
            if (isnan(meaning->number))
                cse_name_bit(benchmark, bit, out);
            else
                text_printf(out, "#%02.0f", meaning->number);
        }
    }
}
