#include "loaders/elf/dwarf_lines.h"

#include <dwarf.h>

/* NativeAOT passes on the number by which a PDB hides a line. */
enum { HIDDEN_LINE = 0xFEEFEE, DEEPEST_SCOPE = 200 };

/* .debug_aranges would be quicker, but clang leaves it out. */
static bool find_unit(DwarfLines *lines, uint64_t address)
{
    lines->has_unit = lines->has_unit && dwarf_haspc(&lines->unit, address) > 0;
    for (Dwarf_CU *unit = NULL;
         lines->dwarf && !lines->has_unit &&
         dwarf_get_units(lines->dwarf, unit, &unit, NULL, NULL, &lines->unit, NULL) == 0;)
        lines->has_unit = lines->unit.addr && dwarf_haspc(&lines->unit, address) > 0;
    return lines->has_unit;
}

/* A function's cold part has a symbol and a range of its own. */
static int index_function(Dwarf_Die *function, void *context)
{
    DwarfLines *lines = context;
    Dwarf_Addr base = 0;
    Dwarf_Addr start = 0;
    Dwarf_Addr end = 0;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(function, at, &base, &start, &end)) > 0;) {
        map_put(&lines->function_by_start, start, (uint32_t)lines->functions.count);
        ARRAY_PUSH(lines->functions, *function);
    }
    return DWARF_CB_OK;
}

static const char *keep(DwarfLines *lines, Slice text)
{
    if (!lines->texts)
        lines->texts = names_new();
    return names_text(lines->texts, names_intern(lines->texts, text));
}

static void set_line(DwarfLines *lines, SourceFrame *frame, const char *path, uint64_t line)
{
    bool is_known = path && line && line < HIDDEN_LINE;
    frame->file = (SourceFile){is_known ? keep(lines, slice_of(path)) : NULL, slice_of("")};
    frame->line = is_known ? (uint32_t)line : 0;
}

static Dwarf_Word number_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word value = 0;
    dwarf_formudata(dwarf_attr(die, name, &attribute), &value);
    return value;
}

static void add_inlined(DwarfLines *lines, Dwarf_Die scope, uint64_t address, SourceFrames *out)
{
    Dwarf_Files *files = NULL;
    dwarf_getsrcfiles(&lines->unit, &files, NULL);
    for (int depth = 0; depth < DEEPEST_SCOPE && dwarf_child(&scope, &scope) == 0; depth++) {
        while (dwarf_haspc(&scope, address) <= 0)
            if (dwarf_siblingof(&scope, &scope) != 0)
                return;
        if (dwarf_tag(&scope) != DW_TAG_inlined_subroutine)
            continue;
        set_line(lines, &ARRAY_LAST(*out),
                 dwarf_filesrc(files, number_of(&scope, DW_AT_call_file), NULL, NULL),
                 number_of(&scope, DW_AT_call_line));
        const char *name = dwarf_diename(&scope);
        ARRAY_PUSH(*out, (SourceFrame){.function = keep(lines, slice_of(name ? name : "?"))});
    }
}

void dwarf_lines_locate(DwarfLines *lines, uint64_t start, uint64_t address, SourceFrames *out)
{
    if (!find_unit(lines, address))
        return;
    uint32_t *indexed = map_slot(&lines->indexed_units, dwarf_dieoffset(&lines->unit));
    if (*indexed == NO_ID) {
        *indexed = 0;
        dwarf_getfuncs(&lines->unit, index_function, lines, 0);
    }
    uint32_t function = map_get(&lines->function_by_start, start);
    if (function != NO_ID)
        add_inlined(lines, lines->functions.items[function], address, out);
    Dwarf_Line *row = dwarf_getsrc_die(&lines->unit, address);
    Dwarf_Addr row_address = 0;
    int line = 0;
    /* A function without lines must not take the last line of the one before it. */
    if (dwarf_lineaddr(row, &row_address) == 0 && row_address >= start &&
        dwarf_lineno(row, &line) == 0)
        set_line(lines, &ARRAY_LAST(*out), dwarf_linesrc(row, NULL, NULL), (uint64_t)line);
}

void dwarf_lines_free(DwarfLines *lines)
{
    dwarf_end(lines->dwarf);
    map_free(&lines->indexed_units);
    map_free(&lines->function_by_start);
    ARRAY_FREE(lines->functions);
    names_free(lines->texts);
}
