/* A row for each method that the R2R images hold code for. */
#include "views/coverage/state.h"

static const CompiledRow *row_of(const Page *page, RowId row)
{
    return &((const CoverageState *)page->state)->compiled.items[(uint32_t)row];
}

static const CompiledMethod *entry_of(const Page *page, RowId row)
{
    return row_of(page, row)->entry;
}

static const char *identity(const Page *page, RowId row, Text *scratch)
{
    return row_of(page, row)->name;
}

static Cell get_used(const Page *page, RowId row, Text *scratch)
{
    Answer used = row_of(page, row)->used;
    return used == ANSWER_MAYBE ? UNKNOWN_CELL : cell_flag(used == ANSWER_YES);
}

static Cell get_address(const Page *page, RowId row, Text *scratch)
{
    text_printf(scratch, "0x%08X", entry_of(page, row)->address);
    return cell_text(text_str(scratch));
}

FIELDS_OF(row_of)
FIELDS_OF(entry_of)

static const Column columns[] = {
    {"name", "Method", TEXT_FIELD(row_of, name), .is_name = true,
     .help = "a method that the R2R image has code for"},
    {"module", "Assembly", NAME_FIELD(entry_of, names.assembly), .width = 24, .drop_rank = 2,
     .help = "the assembly that holds it"},
    {"used", "Used", get_used, .width = 5,
     .help = "whether the runtime took this code, according to the trace"},
    {"with_profile", "PGO", FIELD(CELL_FLAG, entry_of, has_profile), .width = 4,
     .help = "compiled with profile data, which the image holds too"},
    {"address", "Address", get_address, .width = 10, .drop_rank = 1, .left = true,
     .help = "where its code is in the image, as in crossgen2's map file"},
};

static const char *name_of(Page *page, const CompiledMethod *entry)
{
    Text name = {0};
    profile_spell_method(&name, page->workspace->names, &entry->names);
    const char *copy = arena_strdup(&page->arena, text_str(&name));
    text_free(&name);
    return copy;
}

static void list_image(Page *page, CoverageState *state, uint32_t module)
{
    const ModuleImage *image = &state->images.modules[module];
    const AssemblyCode *code = image->code;
    Answer *used = module_images_new_uses(&state->images, module);
    for (size_t i = 0; i < code->methods.count; i++) {
        CompiledRow row = {&code->methods.items[i], .used = used[i]};
        if (!row.entry->address)
            continue;
        row.name = name_of(page, row.entry);
        if (!page_keeps(page, row.name))
            continue;
        ARRAY_PUSH(state->rows, coverage_row(ROW_COMPILED, state->compiled.count));
        ARRAY_PUSH(state->compiled, row);
    }
    free(used);
}

void coverage_list_compiled(Page *page, CoverageState *state)
{
    static const RowSource rows = {coverage_first_level, .identity = identity};
    const Trace *trace = state->coverage.trace;
    for (uint32_t module = 0; module < trace->modules.count; module++)
        if (state->images.modules[module].code && !state->images.modules[module].is_from_framework)
            list_image(page, state, module);
    page_add_columns(page, columns, COUNT_OF(columns));
    page->rows = &rows;
    page->sort_key = "name";
    page->empty = "None of the traced assemblies in --assemblies has matching R2R code.";
}
