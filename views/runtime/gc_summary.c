#include <math.h>

#include "model/core/number.h"
#include "views/runtime/gc.h"

enum { LONGEST_NAMED = 3, SCREEN_STEPS = 512, TEXT_STEPS = 56 };

static GcMode mode_of(const GcSide *side)
{
    const GcFigures *figures = &side->figures;
    if (figures->process == NO_ID || figures->processes > 1)
        return GC_MODE_UNKNOWN;
    GcMode mode = side->trace->processes.items[figures->process].gc_mode;
    return figures->least_heaps != figures->most_heaps          ? GC_MODE_DATAS
           : mode == GC_MODE_UNKNOWN && figures->most_heaps > 1 ? GC_MODE_SERVER
                                                                : mode;
}

static Cell in_ms(double ns)
{
    return cell_of(CELL_MS, ns / NS_PER_MS);
}

static void add_facts(Page *page, const GcSide *side, const char *prefix)
{
    const GcFigures *figures = &side->figures;
    const Fact facts[] = {
        {"collections", cell_count(figures->collections.count)},
        {"pause_ms", in_ms(figures->paused)},
        {"max_pause_ms", in_ms(figures->longest)},
        {"pause_share", cell_of(CELL_SHARE, figures->share)},
        {"duration_ms", in_ms(figures->watched)},
        {"pauses", cell_count(figures->pauses.count)},
        {"p50_pause_ms", in_ms(figures->median)},
        {"p99_pause_ms", in_ms(figures->p99)},
        {"other_pause_ms", in_ms(figures->paused_outside)},
        {"gen0", cell_count(figures->by_generation[GEN_0])},
        {"gen1", cell_count(figures->by_generation[GEN_1])},
        {"gen2", cell_count(figures->by_generation[GEN_2])},
        {"background", cell_count(figures->background)},
        {"induced", cell_count(figures->induced)},
        {"missing", cell_count(figures->missing)},
        {"allocated_bytes", cell_of(CELL_BYTES, round(figures->allocated))},
        {"allocated_bytes_per_s", cell_of(CELL_BYTES, round(figures->allocation_rate))},
        {"peak_heap_bytes", cell_of(CELL_BYTES, figures->peak_heap)},
        {"last_heap_bytes", cell_of(CELL_BYTES, figures->last_heap)},
        {"mode", cell_text(gc_mode_name(mode_of(side)))},
        {"min_heaps", figures->most_heaps ? cell_count(figures->least_heaps) : UNKNOWN_CELL},
        {"max_heaps", figures->most_heaps ? cell_count(figures->most_heaps) : UNKNOWN_CELL},
    };
    bool recorded = figures->recorded == RECORDED_YES;
    page_add_fact(page, arena_printf(&page->arena, "%srecorded", prefix),
                  figures->recorded == RECORDED_UNKNOWN ? UNKNOWN_CELL : cell_flag(recorded));
    for (size_t i = 0; i < COUNT_OF(facts); i++)
        page_add_fact(page, arena_printf(&page->arena, "%s%s", prefix, facts[i].key),
                      recorded ? facts[i].value : UNKNOWN_CELL);
}

static void describe_pauses(Lines *out, const GcSide *side)
{
    const GcFigures *figures = &side->figures;
    lines_add_fact(out, "Paused", "%s", "");
    if (figures->watched > 0)
        lines_extend(out, TONE_STRONG, "%s%s of the time, ", figures->processes > 1 ? "up to " : "",
                     show_share(figures->share).text);
    lines_extend(out, TONE_PLAIN, "%s", show_duration(figures->paused).text);
    for (size_t i = 0; i < MIN(figures->pauses.count, (size_t)LONGEST_NAMED); i++) {
        const GcPause *pause = &side->trace->gc.pauses.items[figures->pauses.items[i]];
        lines_extend(out, TONE_PLAIN, "%s",
                     i                           ? ", "
                     : figures->pauses.count > 1 ? " in all; longest "
                                                 : "; one pause of ");
        lines_extend(out, i ? TONE_PLAIN : TONE_STRONG, "%s",
                     show_duration(gc_pause_length(pause)).text);
    }
}

static void describe_collections(Lines *out, const GcFigures *figures)
{
    lines_add_fact(out, "GCs", "%s", show_count((double)figures->collections.count).text);
    const char *separator = ": ";
    for (size_t i = 0; i <= GEN_2; i++) {
        if (!figures->by_generation[i])
            continue;
        lines_extend(out, TONE_PLAIN, "%s%s in gen %zu", separator,
                     show_count((double)figures->by_generation[i]).text, i);
        separator = ", ";
    }
    if (figures->background)
        lines_extend(out, TONE_PLAIN, " (%s background)",
                     show_count((double)figures->background).text);
    if (figures->induced)
        lines_extend(out, TONE_PLAIN, "; %s induced", show_count((double)figures->induced).text);
}

static void describe_heap(Lines *out, const GcSide *side)
{
    const GcFigures *figures = &side->figures;
    Text text = {0};
    if (!isnan(figures->last_heap))
        text_printf(&text, "%s after the last GC, peak %s", show_bytes(figures->last_heap).text,
                    show_bytes(figures->peak_heap).text);
    if (!isnan(figures->allocation_rate)) {
        text_separate(&text, "; ");
        text_printf(&text, "allocates about %s/s",
                    show_bytes(round(figures->allocation_rate)).text);
    }
    if (text.len)
        lines_add_fact(out, "Heap", "%s", text_str(&text));
    text_free(&text);
}

static void describe_mode(Lines *out, const GcSide *side)
{
    const GcFigures *figures = &side->figures;
    GcMode mode = mode_of(side);
    if (!mode)
        return;
    lines_add_fact(out, "Mode", "%s", gc_mode_name(mode));
    if (figures->least_heaps != figures->most_heaps)
        lines_extend(out, TONE_PLAIN, ", %u to %u heaps", figures->least_heaps,
                     figures->most_heaps);
    else if (mode != GC_MODE_WORKSTATION && figures->most_heaps)
        lines_extend(out, TONE_PLAIN, ", %s", show_counted(figures->most_heaps, "heap").text);
    if (figures->paused_outside > 0)
        lines_extend(out, TONE_PLAIN, "; %s of pauses outside any GC",
                     show_duration(figures->paused_outside).text);
}

static void extend_change(Lines *out, const char *before, Shown (*show)(double), double base,
                          double now, const char *after)
{
    if (isnan(base) || isnan(now))
        return;
    lines_extend(out, TONE_PLAIN, "%s%s → ", before, show(base).text);
    lines_extend(out, TONE_STRONG, "%s", show(now).text);
    lines_extend(out, TONE_PLAIN, "%s", after);
}

static double rate_of(size_t count, const GcFigures *figures)
{
    return figures->watched > 0 ? (double)count / figures->watched * 1e9 : NAN;
}

static Shown show_rate(double rate)
{
    return rate > 0 ? show_ratio(rate) : show_count(0);
}

/* Two recordings differ in length, so counts are compared as rates. */
static void describe_change(Page *page, const GcState *state)
{
    const GcFigures *now = &state->subject.figures;
    const GcFigures *base = &state->base.figures;
    Lines *out = &page->headline;
    lines_add_fact(out, "Paused", "%s", "");
    extend_change(out, "", show_share, base->share, now->share, " of the time; ");
    extend_change(out, "longest pause ", show_duration, base->longest, now->longest, "");
    lines_add_fact(out, "GCs", "%s", "");
    extend_change(out, "", show_rate, rate_of(base->collections.count, base),
                  rate_of(now->collections.count, now), " per second");
    extend_change(out, "; in gen 2, ", show_rate, rate_of(base->by_generation[GEN_2], base),
                  rate_of(now->by_generation[GEN_2], now), " per second");
    bool has_peaks = !isnan(base->peak_heap + now->peak_heap);
    if (has_peaks || !isnan(base->allocation_rate + now->allocation_rate))
        lines_add_fact(out, "Heap", "%s", "");
    extend_change(out, "peak ", show_bytes, base->peak_heap, now->peak_heap, "");
    extend_change(out, has_peaks ? "; allocates " : "allocates ", show_bytes,
                  round(base->allocation_rate), round(now->allocation_rate), " per second");
    GcMode modes[] = {mode_of(&state->base), mode_of(&state->subject)};
    if (modes[0] && modes[1] && modes[0] != modes[1])
        lines_add_fact(out, "Mode", "%s → %s", gc_mode_name(modes[0]), gc_mode_name(modes[1]));
}

static double largest_of(const double *values, size_t count)
{
    double largest = 0;
    for (size_t i = 0; i < count; i++)
        largest = fmax(largest, values[i]);
    return largest;
}

static void add_strip(Lines *out, const char *label, const double *values, Shown (*show)(double))
{
    double largest = largest_of(values, TEXT_STEPS);
    if (largest <= 0)
        return;
    Text strip = {0};
    lines_add_sparkline_to(&strip, values, TEXT_STEPS);
    lines_add_fact(out, label, "%s", "");
    lines_extend(out, TONE_ACCENT, "%s", text_str(&strip));
    lines_extend(out, TONE_QUIET, " max %s", show(largest).text);
    text_free(&strip);
}

static void add_timeline(Page *page, const GcSide *side)
{
    size_t steps = page->query.on_screen ? SCREEN_STEPS : TEXT_STEPS;
    double *paused = arena_alloc(&page->arena, steps * sizeof *paused);
    double *heap = arena_alloc(&page->arena, steps * sizeof *heap);
    gc_timeline(side->trace, &side->scope, steps, paused, heap);
    if (!page->query.on_screen) {
        add_strip(&page->headline, "Size", heap, show_bytes);
        add_strip(&page->headline, "Pauses", paused, show_share);
        lines_add_fact(&page->headline, "", "0 s%*s", TEXT_STEPS - 3,
                       show_duration((double)side->trace->duration).text);
        return;
    }
    double peak = largest_of(heap, steps);
    Timeline *timeline = page->timeline = arena_alloc(&page->arena, sizeof *timeline);
    *timeline = (Timeline){.duration = side->trace->duration,
                           .step_count = steps,
                           .weights = paused,
                           .chosen = arena_alloc(&page->arena, steps),
                           .label = "Pauses",
                           .heap_sizes = peak > 0 ? heap : NULL};
    for (size_t i = 0; i < steps; i++)
        timeline->chosen[i] =
            scope_has_time(&side->scope, (int64_t)(((double)i + 0.5) / (double)steps *
                                                   (double)timeline->duration));
}

void gc_summarise(Page *page)
{
    const GcState *state = gc_state(page);
    const GcSide *side = &state->subject;
    const GcFigures *figures = &side->figures;
    add_facts(page, side, "");
    if (state->base.input)
        add_facts(page, &state->base, "base_");
    if (figures->recorded != RECORDED_YES)
        return;
    if (state->base.input && state->base.figures.recorded == RECORDED_YES) {
        describe_change(page, state);
    } else if (figures->pauses.count) {
        describe_pauses(&page->headline, side);
        describe_collections(&page->headline, figures);
        describe_heap(&page->headline, side);
        describe_mode(&page->headline, side);
    }
    if (side->trace->gc.pauses.count && (figures->pauses.count || page->query.on_screen))
        add_timeline(page, side);
}
