#include "tui/timeline.h"

#include "model/core/number.h"
#include "tui/terminal.h"

enum { STRIP_LEFT = 10, END_LABEL = 10, MOST_CELLS = 256 };

int timeline_cells(void)
{
    return MAX(MIN(COLS - STRIP_LEFT - END_LABEL, MOST_CELLS), 1);
}

static void draw_strip(const Timeline *timeline, const double *values, int y, const char *label,
                       const char *end_label)
{
    size_t cells = (size_t)timeline_cells();
    double heights[MOST_CELLS] = {0};
    for (size_t cell = 0; cell < cells; cell++) {
        size_t first = cell * timeline->step_count / cells;
        size_t end = MAX((cell + 1) * timeline->step_count / cells, first + 1);
        for (size_t step = first; step < end; step++)
            heights[cell] += values[step] / (double)(end - first);
    }
    Text strip = {0};
    Text safe = {0};
    lines_add_sparkline_to(&strip, heights, cells);
    display_add(&safe, text_slice(&strip), terminal_charset());
    Slice rest = text_slice(&safe);
    terminal_draw_text(y, 1, STRIP_LEFT, label, A_NORMAL);
    for (size_t cell = 0; cell < cells; cell++) {
        Slice glyph = display_head(rest, 1);
        bool chosen = timeline->chosen[(2 * cell + 1) * timeline->step_count / (2 * cells)];
        rest = slice_from(rest, glyph.len);
        if (chosen)
            terminal_draw_safe_text(y, STRIP_LEFT + (int)cell, 1, glyph,
                                    terminal_attributes(TONE_ACCENT));
        else
            terminal_draw_text(y, STRIP_LEFT + (int)cell, 1, "·", A_NORMAL);
    }
    terminal_draw_text(y, STRIP_LEFT + (int)cells + 1, END_LABEL - 1, end_label, A_NORMAL);
    text_free(&strip);
    text_free(&safe);
}

int timeline_draw(const Timeline *timeline, int y)
{
    int lines = 0;
    double peak = 0;
    for (size_t step = 0; timeline->heap_sizes && step < timeline->step_count; step++)
        peak = MAX(peak, timeline->heap_sizes[step]);
    if (timeline->heap_sizes)
        draw_strip(timeline, timeline->heap_sizes, y + lines++, "Size", show_bytes(peak).text);
    draw_strip(timeline, timeline->weights, y + lines++,
               timeline->label ? timeline->label : "Time (T)",
               show_duration((double)timeline->duration).text);
    return lines;
}
