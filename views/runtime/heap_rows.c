/* The rows of a heap page: its types, or its roots. Paths and retained sizes are worked out only
 * when a cell asks for them. */
#include "model/core/number.h"
#include "model/core/pattern.h"
#include "views/runtime/heap.h"

static const TypeRow *type_of(const Page *page, RowId row)
{
    return &heap_state(page)->types.items[row];
}

static bool passes_filter(const Page *page, NameId type, const char *more, Text *scratch)
{
    const char *filter = query_text(&page->query, &OPTION_FILTER);
    if (!filter || pattern_matches(filter, slice_of(more)) ||
        pattern_matches(filter, names_slice(heap_state(page)->trace->names, type)))
        return true;
    text_clear(scratch);
    heap_add_short_name(heap_state(page), type, scratch);
    return pattern_matches(filter, text_slice(scratch));
}

static void list_types(const Page *page, RowId parent, RowIds *out)
{
    Text scratch = {0};
    for (size_t i = 0; i < heap_state(page)->types.count; i++)
        if (passes_filter(page, type_of(page, i)->now.name, "", &scratch))
            ARRAY_PUSH(*out, i);
    text_free(&scratch);
}

static const char *type_identity(const Page *page, RowId row, Text *scratch)
{
    return trace_text(heap_state(page)->trace, type_of(page, row)->now.name);
}

static Cell type_cell(const Page *page, NameId name, Text *scratch)
{
    Cell cell = cell_text(trace_text(heap_state(page)->trace, name));
    heap_add_short_name(heap_state(page), name, scratch);
    cell.brief = text_str(scratch);
    /* People read a generic type as C# spells it, even where the runtime's form would fit. */
    cell.shown = strchr(cell.brief, '<') ? cell.brief : NULL;
    return cell;
}

static Cell get_name(const Page *page, RowId row, Text *scratch)
{
    return type_cell(page, type_of(page, row)->now.name, scratch);
}

static Cell get_share(const Page *page, RowId row, Text *scratch)
{
    return cell_share((double)type_of(page, row)->now.bytes, (double)heap_state(page)->dump->bytes);
}

/* NULL when the dump is incomplete, or lacks the type. */
static const TypePaths *paths_of(const Page *page, RowId row)
{
    const HeapReach *reach = heap_reach(heap_state(page)->dump);
    uint32_t index = type_of(page, row)->index;
    return reach && index != NO_ID ? &reach->by_type[index] : NULL;
}

static Cell get_retained(const Page *page, RowId row, Text *scratch)
{
    if (!paths_of(page, row))
        return UNKNOWN_CELL;
    const HeapReach *reach = heap_state(page)->dump->reach;
    return cell_of(CELL_BYTES, (double)reach->retained_by_type[type_of(page, row)->index]);
}

static Cell get_path(const Page *page, RowId row, Text *scratch)
{
    const TypePaths *paths = paths_of(page, row);
    if (paths && paths->reached)
        heap_add_path(heap_state(page), &paths->paths[0], false, scratch);
    return cell_text(text_str(scratch));
}

static Cell change_cell(uint64_t now, uint64_t base, bool of_bytes, Text *scratch)
{
    Cell cell = cell_of(of_bytes ? CELL_BYTES : CELL_COUNT, (double)now - (double)base);
    heap_add_change(scratch, cell.number, of_bytes);
    cell.shown = text_str(scratch);
    cell.tone = now > base ? TONE_BAD : now < base ? TONE_GOOD : TONE_QUIET;
    return cell;
}

static Cell get_delta_count(const Page *page, RowId row, Text *scratch)
{
    return change_cell(type_of(page, row)->now.count, type_of(page, row)->base.count, false,
                       scratch);
}

static Cell get_delta_bytes(const Page *page, RowId row, Text *scratch)
{
    return change_cell(type_of(page, row)->now.bytes, type_of(page, row)->base.bytes, true,
                       scratch);
}

static Cell get_change(const Page *page, RowId row, Text *scratch)
{
    const TypeRow *type = type_of(page, row);
    if (heap_state(page)->dump->gap || heap_state(page)->base->gap || type->is_unpaired)
        return cell_text("unsure");
    if (!type->base.count || !type->now.count)
        return cell_text(type->now.count ? "added" : "removed");
    if (type->now.bytes != type->base.bytes)
        return cell_text(type->now.bytes > type->base.bytes ? "grew" : "shrank");
    return cell_text("same");
}

static void describe_paths(const Page *page, const TypePaths *paths, uint64_t count, Lines *out)
{
    Text text = {0};
    uint64_t listed = 0;
    for (size_t i = 0; i < PATHS_PER_TYPE && paths->paths[i].count; i++) {
        const HeapPath *path = &paths->paths[i];
        text_clear(&text);
        heap_add_path(heap_state(page), path, true, &text);
        lines_add_fact(out, i ? "" : "Held by", "%s", text_str(&text));
        lines_extend(out, TONE_QUIET, "  (%s%s, %s)", show_count(path->count).text,
                     path->is_chain ? " linked together" : "",
                     show_bytes((double)path->bytes).text);
        listed += path->count;
    }
    if (paths->reached > listed)
        lines_add_fact(out, "", "%s by other paths",
                       show_count((double)(paths->reached - listed)).text);
    if (count > paths->reached)
        lines_add_fact(out, "No path", "to %s from any root that the dump lists",
                       show_counted((double)(count - paths->reached), "object").text);
    if (paths->reached) {
        lines_start_extras(out);
        lines_add(out, TONE_QUIET,
                  "A dump names static fields without their class, and no other fields; search "
                  "your source for the names in the path.");
    }
    text_free(&text);
}

static void type_detail(const Page *page, RowId row, Lines *out)
{
    const HeapState *state = heap_state(page);
    const TypeRow *type = type_of(page, row);
    lines_add(out, TONE_STRONG, "%s", trace_text(state->trace, type->now.name));
    lines_add_fact(out, "Objects", "%s, taking %s", show_count((double)type->now.count).text,
                   show_bytes((double)type->now.bytes).text);
    Cell retained = get_retained(page, row, NULL);
    if (retained.type != CELL_UNKNOWN)
        lines_extend(out, TONE_PLAIN, "; they retain %s", show_bytes(retained.number).text);
    if (state->base)
        lines_add_fact(out, "Baseline", "%s, taking %s", show_count((double)type->base.count).text,
                       show_bytes((double)type->base.bytes).text);
    if (paths_of(page, row))
        describe_paths(page, paths_of(page, row), type->now.count, out);
    else if (state->dump->gap)
        lines_add(out, TONE_DOUBT, "The dump is incomplete, so it gives no paths.");
}

FIELDS_OF(type_of)

void heap_show_types(Page *page)
{
    static const RowSource rows = {list_types, type_identity, .detail = type_detail};
    static const Column changes[] = {
        {"delta_bytes", "+/- Bytes", get_delta_bytes, .width = 10,
         .help = "how many more bytes than in the earlier dump"},
        {"delta_count", "+/- Count", get_delta_count, .width = 11,
         .help = "how many more objects than in the earlier dump"},
        {"change", "Change", get_change, .width = 7, .drop_rank = 4, .left = true,
         .help = "how the type differs from the earlier dump"},
        {"base_count", "Base count", FIELD(CELL_COUNT, type_of, base.count),
         .audience = FOR_SCRIPTS},
        {"base_bytes", "Base bytes", FIELD(CELL_BYTES, type_of, base.bytes),
         .audience = FOR_SCRIPTS},
    };
    bool compares = heap_state(page)->base;
    const Column columns[] = {
        {"name", "Type", get_name, .left = true,
         .help = "the type of the objects; the detail shows what keeps them alive"},
        {"bytes", "Bytes", FIELD(CELL_BYTES, type_of, now.bytes), .width = 8,
         .help = "the size of the objects themselves, without what they refer to"},
        {"share", "Share", get_share, .width = 6, .drop_rank = 3,
         .help = "Bytes as a share of the whole heap"},
        {"count", "Count", FIELD(CELL_COUNT, type_of, now.count), .width = 10,
         .drop_rank = compares, .help = "how many live objects"},
        {"retained_bytes", "Retained", get_retained, .width = 9, .drop_rank = 2,
         .help = "their size plus all that is reachable only through one of them"},
        {"references", "References", FIELD(CELL_COUNT, type_of, now.references),
         .audience = FOR_SCRIPTS},
        {"path", "Path", get_path, .audience = FOR_SCRIPTS, .left = true},
    };
    page_add_columns(page, columns, 1);
    page_add_columns(page, changes, compares ? COUNT_OF(changes) : 0);
    page_add_columns(page, columns + 1, COUNT_OF(columns) - 1);
    page->rows = &rows;
    page->sort_key = compares ? "delta_bytes" : "bytes";
    page->empty = "No type matches.";
}

static const HeapRoot *root_of(const Page *page, RowId row)
{
    return &heap_state(page)->dump->roots.items[row];
}

static NameId root_type(const Page *page, RowId row)
{
    const HeapDump *dump = heap_state(page)->dump;
    return dump->types.items[dump->type_of.items[root_of(page, row)->object]].name;
}

static void list_roots(const Page *page, RowId parent, RowIds *out)
{
    Text scratch = {0};
    Text root = {0};
    for (size_t i = 0; i < heap_state(page)->dump->roots.count; i++) {
        text_clear(&root);
        heap_add_root(heap_state(page), root_of(page, i), &root);
        if (passes_filter(page, root_type(page, i), text_str(&root), &scratch))
            ARRAY_PUSH(*out, i);
    }
    text_free(&scratch);
    text_free(&root);
}

static const char *root_identity(const Page *page, RowId row, Text *scratch)
{
    heap_add_root(heap_state(page), root_of(page, row), scratch);
    text_printf(scratch, " > %s", trace_text(heap_state(page)->trace, root_type(page, row)));
    return text_str(scratch);
}

static Cell get_root_type(const Page *page, RowId row, Text *scratch)
{
    return type_cell(page, root_type(page, row), scratch);
}

static Cell get_root_kind(const Page *page, RowId row, Text *scratch)
{
    return cell_text(root_kind_name(root_of(page, row)->kind));
}

static Cell get_root_bytes(const Page *page, RowId row, Text *scratch)
{
    return cell_of(CELL_BYTES,
                   (double)heap_object_size(heap_state(page)->dump, root_of(page, row)->object));
}

static Cell get_root_retained(const Page *page, RowId row, Text *scratch)
{
    return cell_of(CELL_BYTES, (double)heap_reach(heap_state(page)->dump)->retained_by_root[row]);
}

FIELDS_OF(root_of)

void heap_show_roots(Page *page)
{
    static const RowSource rows = {.children = list_roots, .identity = root_identity};
    static const Column columns[] = {
        {"name", "Type", get_root_type, .left = true,
         .help = "the type of the object that the root refers to"},
        {"retained_bytes", "Retained", get_root_retained, .width = 9,
         .help = "the size of that object plus all that is reachable only through it"},
        {"bytes", "Bytes", get_root_bytes, .width = 8, .drop_rank = 1,
         .help = "the object's own size, without what it refers to"},
        {"kind", "Root", get_root_kind, .width = 9, .left = true,
         .help = "what keeps it alive, such as a static field or a stack"},
        {"field", "Field", NAME_FIELD(root_of, field), .width = 20,
         .help = "the name of the static field, if the root is one"},
    };
    page_add_columns(page, columns, COUNT_OF(columns));
    page->rows = &rows;
    page->sort_key = "retained_bytes";
    page->empty = heap_state(page)->dump->gap ? "The dump is incomplete, so it gives no roots."
                                              : "No root matches.";
}
