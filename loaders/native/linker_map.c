#include "loaders/native/linker_map.h"

#include <string.h>

#include "loaders/io/line_reader.h"
#include "loaders/io/scan.h"

#define TIMESTAMP "Timestamp is "
#define LOAD_ADDRESS "Preferred load address is "

enum { MOST_SEGMENTS = 0xFFFF };

bool linker_map_recognise(Slice head)
{
    static const char *const starts[] = {"", TIMESTAMP, LOAD_ADDRESS};
    LineReader lines = line_reader_of_bytes(head);
    Slice line;
    bool found = true;
    for (size_t i = 0; found && i < COUNT_OF(starts); i++)
        found = line_reader_next_filled(&lines, &line) && slice_starts(slice_trim(line), starts[i]);
    line_reader_free(&lines);
    return found;
}

/* 0001:00000a20 */
static bool scan_place(Slice word, uint64_t *segment, uint64_t *offset)
{
    size_t colon = slice_find(word, ":");
    return scan_hex(slice_until(word, colon), segment) && *segment <= MOST_SEGMENTS &&
           scan_hex(slice_from(word, colon + 1), offset) && *offset <= UINT32_MAX;
}

/* 0001:00000000 00011b50H .text$mn CODE */
static bool read_section(LinkerMap *map, uint64_t segment, uint64_t offset, Slice rest)
{
    Slice length = scan_word(&rest);
    uint64_t size = 0;
    if (!slice_ends(length, "H") || !scan_hex(slice_until(length, length.len - 1), &size) ||
        size > UINT32_MAX - offset)
        return false;
    while (map->sections.count <= segment)
        ARRAY_PUSH(map->sections, (Section){.size = 0});
    Section *section = &map->sections.items[segment];
    Slice name = scan_word(&rest);
    if (!section->size)
        memcpy(section->name, name.data, MIN(slice_find(name, "$"), sizeof section->name - 1));
    section->size = MAX(section->size, (uint32_t)(offset + size));
    section->is_code |= slice_is(scan_word(&rest), "CODE");
    return true;
}

/* Jump tables, unwinding and catch blocks have labels within functions. */
static bool is_label(Slice name)
{
    return slice_starts(name, "$") || slice_starts(name, ".") || slice_starts(name, "__catch$") ||
           slice_starts(name, "__tryend$");
}

/* 0001:00000a20 name 0000000180001a20 f i lib:object */
static bool read_symbol(LinkerMap *map, uint64_t segment, uint64_t offset, Slice rest,
                        SymbolTable *table)
{
    Slice name = scan_word(&rest);
    uint64_t address = 0;
    if (!scan_hex(scan_word(&rest), &address) || !slice_trim(rest).len)
        return false;
    Section *section =
        segment && segment < map->sections.count ? &map->sections.items[segment] : NULL;
    if (!section || !section->is_code || is_label(name))
        return true;
    uint64_t rva = address - map->base;
    if (rva > UINT32_MAX - section->size || rva < offset)
        return false;
    section->rva = (uint32_t)(rva - offset);
    ARRAY_PUSH(table->symbols,
               (RawSymbol){(uint32_t)rva, .record = (uint32_t)map->names.count, .is_public = true});
    ARRAY_PUSH(map->names, arena_copy(&map->arena, name.data, name.len));
    return true;
}

static bool read_heading(LinkerMap *map, Slice line)
{
    uint64_t timestamp = 0;
    if (slice_take_prefix(&line, TIMESTAMP) && scan_hex(scan_word(&line), &timestamp)) {
        map->timestamp = (uint32_t)timestamp;
    } else if (slice_take_prefix(&line, LOAD_ADDRESS)) {
        if (!scan_hex(scan_word(&line), &map->base))
            return false;
        map->machine = map->base > UINT32_MAX ? MACHINE_X64 : MACHINE_X86;
    }
    return true;
}

static const char *name_of(void *context, const RawSymbol *symbol)
{
    return ((LinkerMap *)context)->names.items[symbol->record];
}

bool linker_map_read(LinkerMap *map, Source *source, SymbolTable *table, Error *error)
{
    *map = (LinkerMap){0};
    table->name_of = name_of;
    table->context = map;
    LineReader lines = line_reader_open(source);
    bool in_symbols = false;
    bool is_whole = false;
    bool ok = true;
    for (Slice line; ok && line_reader_next_filled(&lines, &line);) {
        Slice rest = line = slice_trim(line);
        uint64_t segment = 0;
        uint64_t offset = 0;
        if (scan_place(scan_word(&rest), &segment, &offset))
            ok = in_symbols ? read_symbol(map, segment, offset, rest, table)
                            : read_section(map, segment, offset, rest);
        else if (!in_symbols)
            ok = read_heading(map, line);
        in_symbols |= slice_has(line, "Publics by Value");
        is_whole |= slice_starts(line, "entry point at");
        if (slice_is(line, "Exports") || slice_starts(line, "Line numbers for"))
            break;
    }
    if (!ok)
        line_error(error, lines.number, "this row of the linker map is incomplete");
    ok = ok && line_reader_check(&lines, error) &&
         (is_whole || line_error(error, lines.number, "the map ends within its symbols"));
    /* A section with no symbol has no known address. */
    for (size_t i = 0; i < map->sections.count; i++)
        if (!map->sections.items[i].rva)
            map->sections.items[i] = (Section){.size = 0};
    line_reader_free(&lines);
    return ok;
}

void linker_map_free(LinkerMap *map)
{
    ARRAY_FREE(map->sections);
    ARRAY_FREE(map->names);
    arena_free(&map->arena);
    *map = (LinkerMap){0};
}
