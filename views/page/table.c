#include "views/page/table.h"

enum {
    LEAST_NAME_WIDTH = 20,
    LEAST_FLEXIBLE_WIDTH = 40,
    ROOM_FOR_MOST_NAMES = 80,
    ROOM_FOR_FULL_NAMES = 100,
    MOST_INDENT = 400
};
/* The columns suit the first rows, so that they hold still while the list scrolls. */
enum { ROWS_MEASURED = 8 };
/* Up to this many rows, every cell is measured, and a column takes only the room that it needs. */
enum { SHORT_LIST = 100 };

static Table with_all_columns(const Outline *outline, Charset charset)
{
    Table table = {.outline = outline, .charset = charset};
    const Page *page = outline->page;
    /* Whatever its place among the keys, the flexible column is drawn last. */
    for (int flexible = 0; flexible < 2; flexible++) {
        for (size_t i = 0; i < page->columns.count; i++) {
            const Column *column = &page->columns.items[i];
            if (column->audience != FOR_SCRIPTS && (column->width == 0) == flexible)
                ARRAY_PUSH(table.columns, (PlacedColumn){column, column->width});
        }
    }
    return table;
}

static int room_left(const Table *table, int width)
{
    for (size_t i = 0; i < table->columns.count; i++)
        width -=
            table->columns.items[i].column->width ? table->columns.items[i].width + COLUMN_GAP : 0;
    return width;
}

static void remove_column(Table *table, size_t at)
{
    for (table->columns.count--; at < table->columns.count; at++)
        table->columns.items[at] = table->columns.items[at + 1];
}

/* Of those whose rank is above `kept_rank`. */
static bool drop_a_column(Table *table, int kept_rank)
{
    size_t dropped = 0;
    int highest = kept_rank;
    for (size_t i = 0; i < table->columns.count; i++) {
        const Column *column = table->columns.items[i].column;
        if (column->drop_rank > highest && column != table->outline->sort) {
            highest = column->drop_rank;
            dropped = i;
        }
    }
    if (highest == kept_rank)
        return false;
    remove_column(table, dropped);
    return true;
}

/* The last resort, on a screen too narrow for the columns that should stay. */
static bool drop_the_rightmost(Table *table)
{
    for (size_t i = table->columns.count - 1; i-- > 1;) {
        if (table->columns.items[i].column != table->outline->sort) {
            remove_column(table, i);
            return true;
        }
    }
    return false;
}

static Cell cell_at(Table *table, size_t row, const Column *column)
{
    return page_cell(table->outline->page, column, table->outline->rows.items[row].id,
                     &table->scratch);
}

/* Replaces `out` with the cell's safe text. */
static void spell(const Table *table, const Cell *cell, bool briefly, Text *out)
{
    Text raw = {0};
    if (briefly && cell->brief)
        text_add(&raw, cell->brief);
    else
        cell_show(cell, &raw);
    text_clear(out);
    display_add(out, text_slice(&raw), table->charset);
    text_free(&raw);
}

typedef struct {
    int whole, without_parameters;
} NameWidths;

static NameWidths measure_names(Table *table, const Column *column)
{
    NameWidths widest = {0};
    for (size_t row = 0; row < MIN(table->outline->rows.count, (size_t)ROWS_MEASURED); row++) {
        Cell cell = cell_at(table, row, column);
        spell(table, &cell, true, &table->shown);
        Slice name = text_slice(&table->shown);
        int indent = table->marks_folds ? table->outline->rows.items[row].depth + 2 : 0;
        widest.whole = MAX(widest.whole, indent + display_width(name));
        name = slice_until(name, slice_find(name, "("));
        widest.without_parameters = MAX(widest.without_parameters, indent + display_width(name));
    }
    return widest;
}

static void shrink_columns(Table *table)
{
    for (size_t i = 0; i < table->columns.count; i++) {
        PlacedColumn *placed = &table->columns.items[i];
        if (placed->column->least_width)
            placed->width = MIN(placed->width, placed->column->least_width);
    }
}

static int widest_cell(Table *table, const Column *column)
{
    int widest = 0;
    for (size_t row = 0; row < table->outline->rows.count; row++) {
        Cell cell = cell_at(table, row, column);
        spell(table, &cell, column->is_name, &table->shown);
        int indent =
            column->width || !table->marks_folds ? 0 : table->outline->rows.items[row].depth + 2;
        widest = MAX(widest, indent + display_width(text_slice(&table->shown)));
    }
    return widest;
}

/* A title keeps room for the mark of sorting, so that the columns hold still under < and >. A blank
 * column goes, unless a row that is still folded could fill it. */
static void tighten_columns(Table *table)
{
    for (size_t i = table->columns.count - 1; i-- > 0;) {
        PlacedColumn *placed = &table->columns.items[i];
        int title = display_width(slice_of(placed->column->title)) + 1;
        int widest = widest_cell(table, placed->column);
        placed->width = MIN(placed->width, MAX(title, widest));
        if (!widest && !table->marks_folds && placed->column != table->outline->sort)
            remove_column(table, i);
    }
}

/* Gives room that the last column does not need to text that would be cut. */
static void widen_cut_columns(Table *table, int spare)
{
    for (size_t i = 0; spare > 0 && i < table->columns.count; i++) {
        PlacedColumn *placed = &table->columns.items[i];
        int lacking = placed->width ? widest_cell(table, placed->column) - placed->width : 0;
        int given = MIN(MAX(lacking, 0), spare);
        placed->width += given;
        spare -= given;
    }
}

Table table_fit(const Outline *outline, int width, Charset charset)
{
    Table table = with_all_columns(outline, charset);
    table.marks_folds = outline->page->rows && outline->page->rows->has_children;
    if (!table.columns.count)
        return table;
    const Column *last = ARRAY_LAST(table.columns).column;
    bool is_short = outline->rows.count <= SHORT_LIST && !last->width;
    NameWidths names = last->is_name ? measure_names(&table, last) : (NameWidths){0};
    int needs = last->needs ? last->needs : MAX(LEAST_FLEXIBLE_WIDTH, width * 9 / 20);
    int longest = is_short ? widest_cell(&table, last) : MAX(names.whole, ROOM_FOR_MOST_NAMES);
    if (is_short) {
        tighten_columns(&table);
        longest = MAX(longest, display_width(slice_of(last->title)) + 3);
        needs = table.marks_folds ? needs : MIN(needs, longest);
    }
    while (room_left(&table, width) < needs && drop_a_column(&table, 0))
        continue;
    if (room_left(&table, width) < longest)
        shrink_columns(&table);
    int uncut = MAX(names.without_parameters, is_short ? MIN(longest, LEAST_FLEXIBLE_WIDTH) : 0);
    while (room_left(&table, width) < uncut && drop_a_column(&table, 1))
        continue;
    while (!last->width && room_left(&table, width) < MIN(MIN(needs, longest), LEAST_NAME_WIDTH) &&
           drop_the_rightmost(&table))
        continue;
    if (is_short)
        widen_cut_columns(&table, room_left(&table, width) - longest);
    if (!last->width)
        ARRAY_LAST(table.columns).width = MAX(room_left(&table, width), 1);
    table.is_cramped = is_short && room_left(&table, width) < longest;
    return table;
}

Table table_measure(const Outline *outline, Charset charset)
{
    Table table = with_all_columns(outline, charset);
    table.marks_folds = outline->page->is_tree;
    Text text = {0};
    for (size_t column = 0; column < table.columns.count; column++) {
        PlacedColumn *placed = &table.columns.items[column];
        placed->width = UNLIMITED_WIDTH;
        if (!placed->column->width)
            continue;
        table_title(&table, column, &text);
        int widest = display_width(text_slice(&text));
        for (size_t row = 0; row < outline->rows.count; row++) {
            table_cell(&table, row, column, &text);
            widest = MAX(widest, display_width(text_slice(&text)));
        }
        placed->width = widest;
    }
    text_free(&text);
    return table;
}

void table_free(Table *table)
{
    ARRAY_FREE(table->columns);
    text_free(&table->scratch);
    text_free(&table->shown);
    shown_names_free(&table->names);
}

static void align(const PlacedColumn *placed, Slice text, Text *out)
{
    int padding = placed->width == UNLIMITED_WIDTH || !placed->column->width
                      ? 0
                      : placed->width - display_width(text);
    text_repeat(out, " ", placed->column->left ? 0 : padding);
    text_add_slice(out, text);
    text_repeat(out, " ", placed->column->left ? padding : 0);
}

void table_title(const Table *table, size_t column, Text *out)
{
    const PlacedColumn *placed = &table->columns.items[column];
    Text title = {0};
    text_add(&title, table->marks_folds && !placed->column->width ? "  " : "");
    display_add(&title, slice_of(placed->column->title), table->charset);
    if (placed->column == table->outline->sort)
        display_add(&title, slice_of(table->outline->falling ? "▼" : "▲"), table->charset);
    display_clip(&title, placed->width, table->charset);
    text_clear(out);
    align(placed, text_slice(&title), out);
    text_free(&title);
}

/* Past the room for indentation, the depth is written as a number. */
static void add_indent(const Table *table, size_t row, int most, Text *out)
{
    const OutlineRow *entry = &table->outline->rows.items[row];
    int indent = table->marks_folds ? entry->depth : 2 * entry->depth;
    if (indent > most)
        text_printf(out, "%*u ", most, entry->depth);
    else
        text_repeat(out, " ", indent);
    if (table->marks_folds)
        text_add(out, entry->open ? "- " : outline_has_children(table->outline, row) ? "+ " : "  ");
}

/* Puts the indentation into `out`, and the cell's text into `table->shown`. */
static Cell fit_cell(Table *table, size_t row, const PlacedColumn *placed, Text *out)
{
    Cell cell = cell_at(table, row, placed->column);
    Text *shown = &table->shown;
    spell(table, &cell, false, shown);
    text_clear(out);
    if (!placed->column->width)
        add_indent(table, row, MIN(placed->width / 4, MOST_INDENT), out);
    int room = placed->width - (int)out->len;
    /* Names keep one form down a column, whichever of them would fit. */
    if (cell.brief &&
        (display_width(text_slice(shown)) > room || (!placed->column->width && table->is_cramped) ||
         (placed->column->is_name && placed->width < ROOM_FOR_FULL_NAMES)))
        spell(table, &cell, true, shown);
    (placed->column->is_name ? display_shorten_name : display_clip)(shown, room, table->charset);
    return cell;
}

void table_tell_names_apart(Table *table, size_t first, size_t count)
{
    if (!table->columns.count || !ARRAY_LAST(table->columns).column->is_name)
        return;
    const PlacedColumn *placed = &ARRAY_LAST(table->columns);
    Text indent = {0};
    table->first_named = first;
    for (size_t row = first; row < MIN(first + count, table->outline->rows.count); row++) {
        Cell cell = fit_cell(table, row, placed, &indent);
        ShownName name = {.room = placed->width - (int)indent.len};
        spell(table, &cell, false, &name.whole);
        spell(table, &cell, true, &name.brief);
        text_add_slice(&name.shown, text_slice(&table->shown));
        ARRAY_PUSH(table->names, name);
    }
    shown_names_tell_apart(&table->names, table->charset);
    text_free(&indent);
}

Tone table_cell(Table *table, size_t row, size_t column, Text *out)
{
    const PlacedColumn *placed = &table->columns.items[column];
    Tone tone = fit_cell(table, row, placed, out).tone;
    bool is_told_apart = column + 1 == table->columns.count && row >= table->first_named &&
                         row - table->first_named < table->names.count;
    align(placed,
          text_slice(is_told_apart ? &table->names.items[row - table->first_named].shown
                                   : &table->shown),
          out);
    return tone;
}
