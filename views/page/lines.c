#include "views/page/lines.h"

#include <math.h>

enum { LABEL_WIDTH = 9 };

static void start_line(Lines *lines)
{
    ARRAY_PUSH(lines->lines, (Line){.first_span = lines->spans.count});
}

PRINTF_LIKE(3, 0) static void add_span(Lines *lines, Tone tone, const char *format, va_list args)
{
    if (!lines->lines.count)
        start_line(lines);
    ARRAY_PUSH(lines->spans, (Span){arena_vprintf(&lines->arena, format, args), tone});
    ARRAY_LAST(lines->lines).span_count++;
}

void lines_add(Lines *lines, Tone tone, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    start_line(lines);
    add_span(lines, tone, format, args);
    va_end(args);
}

void lines_extend(Lines *lines, Tone tone, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    add_span(lines, tone, format, args);
    va_end(args);
}

void lines_add_fact(Lines *lines, const char *label, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    lines_add(lines, TONE_PLAIN, "%-*s ", LABEL_WIDTH - 1, label);
    add_span(lines, TONE_PLAIN, format, args);
    va_end(args);
}

void lines_copy(Lines *lines, const Lines *from, size_t count)
{
    lines_copy_range(lines, from, 0, count);
}

void lines_copy_range(Lines *lines, const Lines *from, size_t first, size_t end)
{
    for (size_t line = first; line < end; line++) {
        const Line *which = &from->lines.items[line];
        start_line(lines);
        lines->lines.items[lines->lines.count - 1].hang = which->hang;
        for (size_t i = which->first_span; i < which->first_span + which->span_count; i++)
            lines_extend(lines, from->spans.items[i].tone, "%s", from->spans.items[i].text);
    }
}

void lines_start_extras(Lines *lines)
{
    lines->essential = lines->lines.count;
}

void lines_text(const Lines *lines, size_t line, Text *out)
{
    const Line *which = &lines->lines.items[line];
    for (size_t i = 0; i < which->span_count; i++)
        text_add(out, lines->spans.items[which->first_span + i].text);
}

void lines_free(Lines *lines)
{
    arena_free(&lines->arena);
    ARRAY_FREE(lines->spans);
    ARRAY_FREE(lines->lines);
    lines->essential = 0;
}

static int cells_for(double share, int width)
{
    return share > 0 ? (int)lround(MIN(share, 1.0) * width) : 0;
}

void lines_extend_bar(Lines *lines, const BarPart *parts, size_t count, int width)
{
    Text run = {0};
    double so_far = 0;
    int drawn = 0;
    for (size_t i = 0; i <= count; i++) {
        BarPart part = i < count ? parts[i] : (BarPart){1, "·", TONE_QUIET};
        so_far += MAX(part.share, 0.0);
        int end = cells_for(so_far, width);
        text_clear(&run);
        text_repeat(&run, part.glyph, end - drawn);
        lines_extend(lines, part.tone, "%s", text_str(&run));
        drawn = end;
    }
    text_free(&run);
}

void lines_add_bar_to(Text *out, double share, int width)
{
    int filled = cells_for(share, width);
    text_repeat(out, "█", filled);
    text_repeat(out, "·", width - filled);
}

const char *lines_level_glyph(size_t level)
{
    static const char *const glyphs[] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    return glyphs[level];
}

void lines_add_sparkline_to(Text *out, const double *values, size_t count)
{
    double largest = 0;
    for (size_t i = 0; i < count; i++)
        largest = MAX(largest, values[i]);
    for (size_t i = 0; i < count; i++) {
        int level = cells_for(values[i] / largest, HIGHEST_LEVEL);
        text_add(out, lines_level_glyph(values[i] > 0 ? (size_t)MAX(1, level) : 0));
    }
}
