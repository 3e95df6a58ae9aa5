#include "tui/flame.h"

#include <math.h>

typedef struct {
    RowId id;
    double left, width; /* in cells */
} Box;

typedef ARRAY(Box) Boxes;

static double breadth_of(const Page *page, RowId row)
{
    return page->flame_box(page, row, NULL).breadth;
}

/* The selected row and its ancestors, by depth. */
static RowIds selected_path(const List *list)
{
    RowIds path = {0};
    size_t depth = list->outline.rows.items[list->cursor].depth;
    ARRAY_RESERVE(path, path.count = depth + 1);
    for (size_t at = list->cursor, level = depth + 1; level-- > 0;
         at = outline_parent(&list->outline, at))
        path.items[level] = list->outline.rows.items[at].id;
    return path;
}

/* Children too narrow to see are left out, but for the one on the selected path. */
static void lay_out_children(const Outline *outline, Box parent, RowId on_path, Boxes *out)
{
    const Page *page = outline->page;
    RowIds children = {0};
    outline_children(outline, parent.id, &children);
    double whole = parent.id == ROOT_ROW ? 0 : breadth_of(page, parent.id);
    for (size_t i = 0; parent.id == ROOT_ROW && i < children.count; i++)
        whole += breadth_of(page, children.items[i]);
    double left = parent.left;
    for (size_t i = 0; i < children.count; i++) {
        double width = whole > 0 ? parent.width * breadth_of(page, children.items[i]) / whole : 0;
        if (width >= 0.5 || children.items[i] == on_path)
            ARRAY_PUSH(*out, (Box){children.items[i], left, width});
        left += width;
    }
    ARRAY_FREE(children);
}

static void fit_name(const FlameBox *look, int width, Text *out)
{
    Slice name = slice_of(look->name);
    Slice shortest = slice_of(look->shortest_name);
    Text plain = {0};
    method_name_without_arguments(&plain, slice_until(name, slice_find(name, "(")));
    if (display_width(text_slice(&plain)) <= width) {
        display_add(out, name, terminal_charset());
        display_shorten_name(out, width, terminal_charset());
    } else {
        display_add(out, slice_until(shortest, slice_find(shortest, "(")), terminal_charset());
        display_clip(out, width, terminal_charset());
    }
    text_free(&plain);
}

static void draw_box(const Page *page, Box box, bool selected, int y, Area area)
{
    int left = MIN((int)lround(box.left), area.width - 1);
    int width = MIN(MAX((int)lround(box.left + box.width) - left, 1), area.width - left);
    Text scratch = {0};
    Text name = {0};
    FlameBox look = page->flame_box(page, box.id, &scratch);
    attr_t attributes = terminal_box_attributes(look.tone, selected);
    terminal_draw_fill(y, area.x + left, width, " ", attributes);
    int used = terminal_draw_text(y, area.x + left, width, selected ? "▶" : "▏", attributes);
    if (*look.badge && display_width(slice_of(look.badge)) <= width - used)
        used +=
            terminal_draw_text(y, area.x + left + used, width - used, look.badge, attributes) + 1;
    fit_name(&look, width - used, &name);
    if (width - used >= 3)
        terminal_draw_safe_text(y, area.x + left + used, width - used, text_slice(&name),
                                attributes);
    text_free(&scratch);
    text_free(&name);
}

static void draw_level(const Page *page, const Boxes *boxes, RowId selected, int y, Area area)
{
    /* The selection goes last, so that a narrow one is not painted over. */
    for (int pass = 0; pass < 2; pass++)
        for (size_t i = 0; i < boxes->count; i++)
            if ((boxes->items[i].id == selected) == pass)
                draw_box(page, boxes->items[i], pass, y, area);
}

void flame_draw(const List *list, unsigned zoom, Area area)
{
    RowIds path = selected_path(list);
    size_t depth = MIN(zoom, path.count);
    Boxes level = {0};
    if (depth-- > 0) {
        ARRAY_PUSH(level, (Box){path.items[depth], 0, area.width});
    } else {
        depth = 0;
        lay_out_children(&list->outline, (Box){ROOT_ROW, 0, area.width}, path.items[0], &level);
    }
    /* Scrolls by half a screen, so that most moves repaint only two boxes. */
    size_t half = (size_t)MAX(area.height / 2, 1);
    size_t below = path.count - 1 - depth;
    size_t first = depth + (below + 1 < (size_t)area.height ? 0 : (below / half - 1) * half);
    for (; level.count && depth < first + (size_t)area.height; depth++) {
        if (depth >= first)
            draw_level(list->outline.page, &level, ARRAY_LAST(path), area.y + (int)(depth - first),
                       area);
        Boxes next = {0};
        for (size_t i = 0; i < level.count; i++)
            lay_out_children(&list->outline, level.items[i],
                             depth + 1 < path.count ? path.items[depth + 1] : ROOT_ROW, &next);
        ARRAY_FREE(level);
        level = next;
    }
    ARRAY_FREE(level);
    ARRAY_FREE(path);
}

static void step_to_sibling(List *list, bool rightward)
{
    const OutlineRow *rows = list->outline.rows.items;
    size_t step = rightward ? 1 : SIZE_MAX;
    size_t at = list->cursor + step;
    while (at < list->outline.rows.count && rows[at].depth > rows[list->cursor].depth)
        at += step;
    if (at < list->outline.rows.count && rows[at].depth == rows[list->cursor].depth)
        list->cursor = at;
}

bool flame_act(List *list, unsigned *zoom, Action action)
{
    if (list_selected(list) == ROOT_ROW)
        return false;
    const OutlineRow row = list->outline.rows.items[list->cursor];
    if (action == ACTION_UP) {
        list->cursor = outline_parent(&list->outline, list->cursor);
    } else if (action == ACTION_DOWN) {
        if (!row.open)
            list_open_row(list, 1);
        list_open_row(list, 1);
    } else if (action == ACTION_OPEN_ROW || action == ACTION_CLOSE_ROW) {
        step_to_sibling(list, action == ACTION_OPEN_ROW);
    } else if (action == ACTION_OPEN && *zoom != row.depth + 1U) {
        *zoom = row.depth + 1U;
    } else if (action == ACTION_BACK && *zoom) {
        *zoom = 0;
    } else {
        return false;
    }
    *zoom = MIN(*zoom, list->outline.rows.items[list->cursor].depth + 1U);
    return true;
}
