/* Every code byte of a module: by function, and what is left of each section. */
#include "model/core/number.h"
#include "views/native/state.h"

typedef struct {
    const NativeCode *native;
    NativeModule *module;
    uint32_t image;
    uint32_t *bytes; /* by row: the functions, and then the sections */
    double code_bytes;
} Sizes;

static const Sizes *sizes_of(const Page *page)
{
    return native_rows(page);
}

/* NULL for a section's row. */
static const NativeFunction *function_of(const Page *page, RowId row)
{
    NativeModule *module = sizes_of(page)->module;
    return row < module->function_count ? module->function(module, (uint32_t)row) : NULL;
}

static const char *identity(const Page *page, RowId row, Text *scratch)
{
    const NativeModule *module = sizes_of(page)->module;
    if (function_of(page, row))
        return function_of(page, row)->name;
    const Section *section = &module->sections.items[row - module->function_count];
    if (*section->name)
        text_printf(scratch, "[no function in %s]", section->name);
    else
        text_printf(scratch, "[no function in the section at 0x%x]", section->rva);
    return text_str(scratch);
}

static void children(const Page *page, RowId parent, RowIds *out)
{
    const Sizes *sizes = sizes_of(page);
    const char *filter = query_text(&page->query, &OPTION_FILTER);
    Text scratch = {0};
    for (RowId row = 0; row < sizes->module->function_count + sizes->module->sections.count; row++)
        if (sizes->bytes[row] &&
            (!filter || chain_symbol_matches(sizes->native->store, filter,
                                             slice_of(page_identity(page, row, &scratch)))))
            ARRAY_PUSH(*out, row);
    text_free(&scratch);
}

static Cell get_name(const Page *page, RowId row, Text *scratch)
{
    if (function_of(page, row))
        return native_symbol_cell(sizes_of(page)->native->store, function_of(page, row)->name,
                                  scratch);
    return (Cell){.type = CELL_TEXT, .text = identity(page, row, scratch), .tone = TONE_QUIET};
}

static Cell get_bytes(const Page *page, RowId row, Text *scratch)
{
    return cell_count(sizes_of(page)->bytes[row]);
}

static Cell get_share(const Page *page, RowId row, Text *scratch)
{
    return cell_share(sizes_of(page)->bytes[row], sizes_of(page)->code_bytes);
}

static Cell get_rva(const Page *page, RowId row, Text *scratch)
{
    return native_address_cell(function_of(page, row) ? function_of(page, row)->rva : NO_ID,
                               scratch);
}

static Cell get_kind(const Page *page, RowId row, Text *scratch)
{
    const NativeFunction *function = function_of(page, row);
    Cell cell = cell_text(!function                   ? "gap"
                          : function->names.count > 1 ? "folded"
                          : function->size_inferred   ? "inferred"
                                                      : "function");
    cell.shown = slice_is(slice_of(cell.text), "function") ? "" : NULL;
    return cell;
}

static Cell get_managed(const Page *page, RowId row, Text *scratch)
{
    const NativeFunction *function = function_of(page, row);
    return function ? native_managed_cell(sizes_of(page)->native->store, function->name, scratch)
                    : UNKNOWN_CELL;
}

static Cell get_evidence(const Page *page, RowId row, Text *scratch)
{
    const NativeFunction *function = function_of(page, row);
    return function ? native_evidence_cell(sizes_of(page)->native->store, function->name, scratch)
                    : UNKNOWN_CELL;
}

static Cell get_procedures(const Page *page, RowId row, Text *scratch)
{
    const NativeFunction *function = function_of(page, row);
    return function ? native_names_cell(function->procedures, scratch) : UNKNOWN_CELL;
}

static Cell get_publics(const Page *page, RowId row, Text *scratch)
{
    const NativeFunction *function = function_of(page, row);
    return function ? native_names_cell(function->publics, scratch) : UNKNOWN_CELL;
}

static void detail(const Page *page, RowId row, Lines *out)
{
    const Sizes *sizes = sizes_of(page);
    Text scratch = {0};
    Cell name = get_name(page, row, &scratch);
    lines_add(out, TONE_STRONG, "%s", name.brief ? name.brief : name.text);
    text_free(&scratch);
    if (!function_of(page, row)) {
        lines_add(out, TONE_PLAIN, "Padding between functions, and code or data with no symbol.");
        return;
    }
    Chain chain = chain_follow(sizes->native, sizes->image, (uint32_t)row, "");
    chain_describe(&chain, out);
    chain_free(&chain);
}

static bool open_row(const Page *page, RowId row, Jump *jump)
{
    return function_of(page, row) &&
           native_open_function(page, sizes_of(page)->image, (uint32_t)row, jump);
}

static double count_bytes(Sizes *sizes)
{
    const NativeModule *module = sizes->module;
    sizes->bytes = xcalloc(module->function_count + module->sections.count, sizeof *sizes->bytes);
    uint32_t *left = sizes->bytes + module->function_count;
    double in_functions = 0;
    for (size_t i = 0; i < module->sections.count; i++) {
        left[i] = module->sections.items[i].is_code ? module->sections.items[i].size : 0;
        sizes->code_bytes += left[i];
    }
    for (size_t i = 0; i < module->ranges.count; i++) {
        FunctionRange range = module->ranges.items[i];
        const Section *section = native_section_at(&module->sections, range.rva);
        sizes->bytes[range.function] += range.end - range.rva;
        in_functions += range.end - range.rva;
        if (section)
            left[section - module->sections.items] -= range.end - range.rva;
    }
    return in_functions;
}

static void summarise(Page *page, const Sizes *sizes, double in_functions)
{
    const NativeImage *image = &sizes->native->images.items[sizes->image];
    Text identity = {0};
    if (image->pdb_path)
        pdb_identity_spell(&identity, &image->pdb);
    page_add_fact(page, "module", cell_text(names_text(sizes->native->names, image->name)));
    page_add_fact(page, "symbols", cell_text(native_symbol_kind_key(sizes->module->kind)));
    page_add_fact(page, "pdb_identity", cell_text(text_str(&identity)));
    page_add_fact(page, "functions", cell_count(sizes->module->function_count));
    page_add_fact(page, "code_bytes", cell_of(CELL_COUNT, sizes->code_bytes));
    page_add_fact(page, "function_bytes", cell_of(CELL_COUNT, in_functions));
    page_add_fact(page, "gap_bytes", cell_of(CELL_COUNT, sizes->code_bytes - in_functions));
    lines_add_fact(&page->headline, "Code", "%s: %s in %s, %s outside any",
                   show_counted(sizes->code_bytes, "byte").text, show_count(in_functions).text,
                   show_counted(sizes->module->function_count, "function").text,
                   show_count(sizes->code_bytes - in_functions).text);
    lines_add_fact(&page->headline, "Symbols", "%s  %s",
                   slice_file_name(slice_of(sizes->module->file)).data, text_str(&identity));
    text_free(&identity);
}

static void add_finding(Page *page, const Sizes *sizes)
{
    RowId largest = 0;
    for (RowId row = 1; row < sizes->module->function_count; row++)
        largest = sizes->bytes[row] > sizes->bytes[largest] ? row : largest;
    if (!sizes->module->function_count)
        return;
    Text scratch = {0};
    Cell name = get_name(page, largest, &scratch);
    page_add_finding(page, TONE_PLAIN, "The largest function, at %s, is %s",
                     show_counted(sizes->bytes[largest], "byte").text,
                     name.brief ? name.brief : name.text)
        ->select = name.text;
    text_free(&scratch);
    page->lead_lines = 1;
}

static void free_rows(void *rows)
{
    free(((Sizes *)rows)->bytes);
}

FIELDS_OF(function_of)

bool native_list_sizes(Page *page, Error *error)
{
    static const RowSource rows = {children, identity, .detail = detail, .open = open_row};
    static const Column columns[] = {
        {"name", "Function", get_name, .left = true, .is_name = true,
         .help = "the function, or the bytes of a section that are in none"},
        {"bytes", "Bytes", get_bytes, .width = 9,
         .help = "the size of its machine code; each byte counts in one row"},
        {"share", "Share", get_share, .width = 6, .drop_rank = 1,
         .help = "its share of the module's code bytes"},
        {"rva", "Address", get_rva, .width = 9, .drop_rank = 3, .rising = true,
         .help = "its offset from the start of the module (RVA)"},
        {"kind", "Kind", get_kind, .width = 8, .drop_rank = 2, .left = true,
         .help = "folded: the linker merged identical functions. inferred: the size is the "
                 "distance to the next symbol. gap: in no function"},
        {"size", FIELD(CELL_COUNT, function_of, size)},
        {"managed", .get = get_managed, .left = true},
        {"managed_evidence", .get = get_evidence, .left = true},
        {"procedures", .get = get_procedures, .left = true},
        {"publics", .get = get_publics, .left = true},
    };
    Sizes *sizes = native_keep_rows(page, sizeof *sizes, free_rows);
    if (!native_choose_image(page, &sizes->image, error))
        return false;
    sizes->native = ((const NativeState *)page->state)->native;
    sizes->module = native_module(sizes->native, sizes->image);
    summarise(page, sizes, count_bytes(sizes));
    add_finding(page, sizes);
    page_add_columns(page, columns, COUNT_OF(columns));
    page->rows = &rows;
    page->sort_key = "bytes";
    page->empty = "No function matches.";
    return true;
}
