/* The cells of an attribution gate as a grid: the last factor across, and the others down. */
#include <math.h>
#include <string.h>

#include "model/core/number.h"
#include "views/page/display.h"
#include "views/study/state.h"

enum { LINE_WIDTH = 78, CELL_WIDTH = 17 };

typedef struct {
    const StudyEntry *entry;
    NameId down, across;
} Square;

typedef struct {
    Names *downs, *acrosses; /* their ids count up from 1, in the study's order */
    ARRAY(Square) squares;
    Text corner;
    int down_width, cell_width;
} Grid;

static int width_of(const char *text)
{
    return display_width(slice_of(text));
}

static void place(Grid *grid, const StudyEntry *entry, StudySettings order)
{
    Text label = {0};
    text_add(&label, " ");
    for (size_t i = 0; i + 1 < order.count; i++)
        text_printf(&label, "%s%s", i ? " / " : "",
                    study_setting(entry->cell->factors, order.items[i].key));
    Square square = {entry, .down = names_intern(grid->downs, text_slice(&label))};
    grid->down_width = MAX(grid->down_width, width_of(text_str(&label)));
    const char *last = order.items[order.count - 1].key;
    text_clear(&label);
    text_printf(&label, "%s=%s", last, study_setting(entry->cell->factors, last));
    square.across = names_intern(grid->acrosses, text_slice(&label));
    grid->cell_width = MAX(grid->cell_width, width_of(text_str(&label)) + 2);
    ARRAY_PUSH(grid->squares, square);
    text_free(&label);
}

static void extend_padded(Lines *out, Tone tone, const char *text, int width, bool left)
{
    int padding = MAX(width - width_of(text), 0);
    lines_extend(out, tone, "%*s%s%*s", left ? 0 : padding, "", text, left ? padding : 0, "");
}

static void extend_square(const Grid *grid, NameId down, NameId across, Lines *out)
{
    static const char *const answers[] = {"-", "yes", "unsure", "no"};
    const StudyEntry *entry = NULL;
    for (size_t i = 0; i < grid->squares.count; i++)
        if (grid->squares.items[i].down == down && grid->squares.items[i].across == across)
            entry = grid->squares.items[i].entry;
    Text text = {0};
    if (entry)
        text_printf(&text, "%s %6s", isnan(entry->value) ? "" : show_share(entry->value).text,
                    answers[entry->verdict.status]);
    extend_padded(out, entry ? page_status_tone(entry->verdict.status) : TONE_QUIET,
                  entry ? text_str(&text) : "-", grid->cell_width, false);
    text_free(&text);
}

static void add_block(const Grid *grid, NameId first, NameId end, Lines *out)
{
    lines_add(out, TONE_PLAIN, "%s", "");
    extend_padded(out, TONE_STRONG, text_str(&grid->corner), grid->down_width, true);
    for (NameId across = first; across < end; across++)
        extend_padded(out, TONE_STRONG, names_text(grid->acrosses, across), grid->cell_width,
                      false);
    for (NameId down = 1; down < names_count(grid->downs); down++) {
        lines_add(out, TONE_PLAIN, "%s", "");
        extend_padded(out, TONE_PLAIN, names_text(grid->downs, down), grid->down_width, true);
        for (NameId across = first; across < end; across++)
            extend_square(grid, down, across, out);
    }
}

void study_add_matrix(const StudyState *state, RowId gate, Lines *out)
{
    const StudyGate *own = state->entries.items[gate].gate;
    StudySettings order = own->cells->factors;
    Grid grid = {names_new(), names_new(), .cell_width = CELL_WIDTH};
    for (size_t i = 0; i + 1 < order.count; i++)
        text_printf(&grid.corner, "%s%s", i ? " / " : "", order.items[i].key);
    grid.down_width = width_of(text_str(&grid.corner));
    for (size_t i = 0; i < state->entries.count; i++)
        if (state->entries.items[i].parent == gate)
            place(&grid, &state->entries.items[i], order);
    lines_add(out, TONE_PLAIN, "%s: each variant's self cost, and whether it is worth optimising",
              own->name);
    NameId end = (NameId)names_count(grid.acrosses);
    NameId fitting = (NameId)MAX((LINE_WIDTH - grid.down_width) / grid.cell_width, 1);
    for (NameId first = 1; first < end; first += fitting)
        add_block(&grid, first, MIN(first + fitting, end), out);
    names_free(grid.downs);
    names_free(grid.acrosses);
    ARRAY_FREE(grid.squares);
    text_free(&grid.corner);
}
