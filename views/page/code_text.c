#include "views/page/code_text.h"

#include "model/core/number.h"
#include "model/trace/trust.h"

enum { LEGEND_ENTRIES = 3 };

typedef enum {
    BAND_R2R,
    BAND_NGEN,
    BAND_AOT,
    BAND_INTERPRETED,
    BAND_MINOPT,
    BAND_TIER0,
    BAND_TIER1,
    BAND_OPTIMIZED,
    BAND_JIT,
    BAND_NATIVE,
    BAND_OTHER
} Band;

static const struct {
    const char *name, *glyph;
    Tone tone;
} bands[] = {
    [BAND_R2R] = {"R2R", "█", TONE_GOOD},        [BAND_NGEN] = {"NGen", "█", TONE_GOOD},
    [BAND_AOT] = {"AOT", "█", TONE_GOOD},        [BAND_INTERPRETED] = {"Interp", "░", TONE_BAD},
    [BAND_MINOPT] = {"MinOpt", "░", TONE_DOUBT}, [BAND_TIER0] = {"Tier-0", "░", TONE_DOUBT},
    [BAND_TIER1] = {"Tier-1", "▒", TONE_ACCENT}, [BAND_OPTIMIZED] = {"Opt", "▒", TONE_ACCENT},
    [BAND_JIT] = {"JIT", "▒", TONE_ACCENT},      [BAND_NATIVE] = {"Native", "▓", TONE_PLAIN},
    [BAND_OTHER] = {"other", "·", TONE_PLAIN},
};

static const Band band_of[CODE_KIND_COUNT] = {
    [CODE_R2R] = BAND_R2R,
    [CODE_NGEN] = BAND_NGEN,
    [CODE_AOT] = BAND_AOT,
    [CODE_INTERPRETED] = BAND_INTERPRETED,
    [CODE_MINOPT] = BAND_MINOPT,
    [CODE_TIER0] = BAND_TIER0,
    [CODE_TIER0_INSTRUMENTED] = BAND_TIER0,
    [CODE_TIER1_INSTRUMENTED] = BAND_TIER1,
    [CODE_OSR] = BAND_TIER1,
    [CODE_TIER1] = BAND_TIER1,
    [CODE_OPTIMIZED] = BAND_OPTIMIZED,
    [CODE_JIT] = BAND_JIT,
    [CODE_STUB] = BAND_OTHER,
    [CODE_NATIVE] = BAND_NATIVE,
    [CODE_UNKNOWN] = BAND_OTHER,
};

Cell code_method_cell(const Trace *trace, const Method *method)
{
    const char *name = trace_text(trace, method->name);
    return (Cell){.type = CELL_TEXT, .text = name, .brief = name + method->parts.type};
}

Tone code_kind_tone(CodeKind kind)
{
    return bands[band_of[kind]].tone;
}

CodeKind code_kind_with_most(const double by_kind[CODE_KIND_COUNT])
{
    CodeKind most = CODE_UNKNOWN;
    for (CodeKind kind = 0; kind < CODE_UNKNOWN; kind++)
        most = by_kind[kind] > by_kind[most] ? kind : most;
    return most;
}

void code_add_tiers(Lines *lines, const double by_kind[CODE_KIND_COUNT], double whole,
                    int bar_width)
{
    BarPart parts[COUNT_OF(bands)];
    for (size_t band = 0; band < COUNT_OF(bands); band++)
        parts[band] = (BarPart){0, bands[band].glyph, bands[band].tone};
    parts[BAND_OTHER].share = 1;
    for (size_t kind = 0; kind < CODE_KIND_COUNT; kind++) {
        parts[band_of[kind]].share += by_kind[kind] / whole;
        parts[BAND_OTHER].share -= by_kind[kind] / whole;
    }
    lines_extend_bar(lines, parts, BAND_OTHER, bar_width);
    for (size_t band = 0; band < COUNT_OF(bands); band++) {
        size_t larger = 0;
        for (size_t other = 0; other < COUNT_OF(bands); other++)
            larger += parts[other].share > parts[band].share ||
                      (parts[other].share == parts[band].share && other < band);
        if (parts[band].share < 1e-9 || larger >= LEGEND_ENTRIES)
            continue;
        lines_extend(lines, bands[band].tone, "  %s", bands[band].glyph);
        lines_extend(lines, TONE_PLAIN, " %s %s", bands[band].name,
                     show_share(parts[band].share).text);
    }
}

void code_add_unplaced(Lines *lines, const Trace *trace, double share)
{
    lines_add(lines, TONE_DOUBT, "The running method is unknown in %s of the samples.",
              show_share(share).text);
    lines_add(lines, TONE_DOUBT, "%s.", trust_unplaced_cause(trace, &lines->arena));
}

void code_describe_evidence(unsigned evidence, Text *out)
{
    static const char *const names[] = {"entry point", "load", "rundown", "unload", "symbol name"};
    size_t start = out->len;
    for (size_t bit = 0; bit < COUNT_OF(names); bit++)
        if (evidence >> bit & 1)
            text_printf(out, "%s%s", out->len > start ? ", " : "", names[bit]);
}

bool code_knows_tiers(const Trace *trace)
{
    for (size_t id = 0; id < trace->versions.count; id++)
        if (trace->versions.items[id].kind < CODE_STUB)
            return true;
    return false;
}
