#include "views/page/table.h"

enum { LEAST_FLEXIBLE_WIDTH = 40, ROOM_FOR_FULL_NAMES = 100, MOST_INDENT = 400 };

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

static bool drop_a_column(Table *table)
{
    size_t dropped = 0;
    int highest = 0;
    for (size_t i = 0; i < table->columns.count; i++) {
        const Column *column = table->columns.items[i].column;
        if (column->drop_rank > highest && column != table->outline->sort) {
            highest = column->drop_rank;
            dropped = i;
        }
    }
    if (!highest)
        return false;
    for (table->columns.count--; dropped < table->columns.count; dropped++)
        table->columns.items[dropped] = table->columns.items[dropped + 1];
    return true;
}

Table table_fit(const Outline *outline, int width, Charset charset)
{
    Table table = with_all_columns(outline, charset);
    table.marks_folds = outline->page->rows && outline->page->rows->has_children;
    int needs = table.columns.count ? ARRAY_LAST(table.columns).column->needs : 0;
    needs = needs ? needs : MAX(LEAST_FLEXIBLE_WIDTH, width * 9 / 20);
    while (room_left(&table, width) < needs && drop_a_column(&table))
        continue;
    if (table.columns.count && !ARRAY_LAST(table.columns).column->width)
        ARRAY_LAST(table.columns).width = MAX(room_left(&table, width), 1);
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

Tone table_cell(Table *table, size_t row, size_t column, Text *out)
{
    const PlacedColumn *placed = &table->columns.items[column];
    Cell cell = page_cell(table->outline->page, placed->column, table->outline->rows.items[row].id,
                          &table->scratch);
    Text *shown = &table->shown;
    text_clear(out);
    text_clear(shown);
    cell_show(&cell, out);
    display_add(shown, text_slice(out), table->charset);

    text_clear(out);
    if (!placed->column->width)
        add_indent(table, row, MIN(placed->width / 4, MOST_INDENT), out);
    int room = placed->width - (int)out->len;
    /* Names keep one form down a column, whichever of them would fit. */
    if (cell.brief && (display_width(text_slice(shown)) > room ||
                       (placed->column->is_name && placed->width < ROOM_FOR_FULL_NAMES))) {
        text_clear(shown);
        display_add(shown, slice_of(cell.brief), table->charset);
    }
    (placed->column->is_name ? display_shorten_name : display_clip)(shown, room, table->charset);
    align(placed, text_slice(shown), out);
    return cell.tone;
}
