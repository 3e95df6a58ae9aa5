#include "loaders/native/pdb.h"

#include "loaders/native/pe.h"
#include "model/core/work.h"

enum { DBI_HEADER_BYTES = 64, NO_STREAM = 0xFFFF, PAGE_BYTES = 4096, CHUNK_BYTES = 256 * 1024 };
enum { S_PUBLIC = 0x110E, S_SEPARATED_CODE = 0x1132 };
enum { PROCEDURE_NAME_AT = 39, PUBLIC_NAME_AT = 14 };

/* In the order that they follow the DBI header. */
typedef enum {
    PART_UNITS,
    PART_CONTRIBUTIONS,
    PART_SECTION_MAP,
    PART_FILES,
    PART_TYPE_SERVERS,
    PART_EDIT_AND_CONTINUE,
    PART_STREAM_NUMBERS,
} DbiPart;

static uint32_t find_names_stream(Cursor info)
{
    enum { NAMES_AT = 28 };
    Cursor table = cursor_from(info, NAMES_AT);
    Cursor names = cursor_part(&table, cursor_u32(&table));
    uint32_t count = cursor_u32(&table);
    cursor_u32(&table); /* capacity */
    for (int bit_vector = 0; bit_vector < 2; bit_vector++)
        cursor_take(&table, 4ULL * cursor_u32(&table));
    for (uint32_t i = 0; i < count && !table.failed; i++) {
        const char *name = string_at(names, cursor_u32(&table));
        uint32_t stream = cursor_u32(&table);
        if (strcmp(name, "/names") == 0)
            return stream;
    }
    return NO_STREAM;
}

static bool is_portable(const OpenFile *file)
{
    char magic[4];
    return open_file_read(file, 0, magic, sizeof magic) && !memcmp(magic, "BSJB", sizeof magic);
}

static bool refuse_managed(Pdb *pdb, const char *kind, Error *error)
{
    pdb->is_managed = true;
    return error_set(error, "it is a %s PDB, which describes IL and no native code", kind);
}

bool pdb_open(Pdb *pdb, const OpenFile *file, Error *error)
{
    enum { GUID_AT = 12, AGE_AT = 8, MACHINE_AT = 58, MACHINE_IL = 0xC0EE };
    *pdb = (Pdb){0};
    if (is_portable(file))
        return refuse_managed(pdb, "portable", error);
    if (!msf_open(&pdb->msf, file, error))
        return false;
    Cursor info = msf_whole(&pdb->msf, STREAM_INFO);
    Cursor identity = cursor_from(info, GUID_AT);
    const uint8_t *guid = cursor_take(&identity, GUID_BYTES);
    pdb->dbi_header = msf_view(&pdb->msf, STREAM_DBI, 0, DBI_HEADER_BYTES);
    if (!guid || u32_at(pdb->dbi_header, 0) != UINT32_MAX)
        return error_set(error, "it has no stream of debug information, as a linker writes it");
    if (u16_at(pdb->dbi_header, MACHINE_AT) == MACHINE_IL)
        return refuse_managed(pdb, "managed assembly's", error);
    memcpy(pdb->identity.guid, guid, GUID_BYTES);
    /* The first stream has an age too, which rises whenever a tool edits the file. */
    pdb->identity.age = u32_at(pdb->dbi_header, AGE_AT);
    pdb->machine = pe_instruction_set(u16_at(pdb->dbi_header, MACHINE_AT));
    pdb->names_stream = find_names_stream(info);
    return true;
}

void pdb_close(Pdb *pdb)
{
    for (size_t i = 0; i < pdb->units.count; i++)
        pdb_lines_free(pdb->units.items[i].lines);
    ARRAY_FREE(pdb->units);
    ARRAY_FREE(pdb->sections);
    ARRAY_FREE(pdb->id_names);
    map_free(&pdb->name_by_id);
    arena_free(&pdb->arena);
    msf_close(&pdb->msf);
    *pdb = (Pdb){0};
}

static uint32_t find_part(const Pdb *pdb, DbiPart part, uint64_t *offset)
{
    static const uint8_t size_at[] = {24, 28, 32, 36, 40, 52, 48};
    *offset = DBI_HEADER_BYTES;
    for (DbiPart before = 0; before < part; before++)
        *offset += u32_at(pdb->dbi_header, size_at[before]);
    return u32_at(pdb->dbi_header, size_at[part]);
}

static Cursor view_part(Pdb *pdb, DbiPart part)
{
    uint64_t offset = 0;
    uint32_t size = find_part(pdb, part, &offset);
    return msf_view(&pdb->msf, STREAM_DBI, offset, size);
}

/* Returns the size of the image, if its sections were laid out at this alignment. */
static uint64_t lay_out_sections(Pdb *pdb, uint64_t alignment)
{
    enum { ENTRY_BYTES = 20, EXECUTES = 4, ABSOLUTE = 0x200 };
    Cursor map = cursor_from(view_part(pdb, PART_SECTION_MAP), 4);
    uint64_t rva = alignment;
    pdb->sections.count = 0;
    while (cursor_left(&map) >= ENTRY_BYTES) {
        Cursor entry = cursor_part(&map, ENTRY_BYTES);
        uint32_t size = u32_at(entry, 16);
        if (u16_at(entry, 0) & ABSOLUTE || rva + size > UINT32_MAX)
            break;
        ARRAY_PUSH(pdb->sections, (Section){"", (uint32_t)rva, size, u16_at(entry, 0) & EXECUTES});
        rva += (size + alignment - 1) / alignment * alignment;
    }
    return rva;
}

/* NGen writes no section headers, only sizes. The image's size shows how they were aligned. */
static bool read_sections(Pdb *pdb, uint32_t image_size, Error *error)
{
    enum { REWRITTEN_ADDRESSES = 4, SECTION_HEADERS = 5, LARGEST_ALIGNMENT = 65536 };
    Cursor streams = view_part(pdb, PART_STREAM_NUMBERS);
    bool lists_them = cursor_left(&streams) >= 2 * (SECTION_HEADERS + 1);
    if (lists_them && msf_size(&pdb->msf, u16_at(streams, 2 * REWRITTEN_ADDRESSES)))
        return error_set(error, "its image was rearranged after linking (OMAP), which clrlens "
                                "does not follow");
    if (lists_them)
        pe_read_sections(msf_whole(&pdb->msf, u16_at(streams, 2 * SECTION_HEADERS)),
                         &pdb->sections);
    if (pdb->sections.count)
        return true;
    pdb->sections_assumed = !image_size;
    for (uint64_t alignment = PAGE_BYTES; alignment <= LARGEST_ALIGNMENT; alignment *= 2)
        if ((lay_out_sections(pdb, alignment) == image_size || !image_size) && pdb->sections.count)
            return true;
    return error_set(error,
                     "it has no section headers, and its sections do not add up to the image");
}

static bool read_units(Pdb *pdb)
{
    enum { NAMES_AT = 64 };
    Cursor entries = view_part(pdb, PART_UNITS);
    while (cursor_left(&entries) && pdb->units.count < NO_STREAM) {
        Cursor fields = cursor_part(&entries, NAMES_AT);
        const char *name = cursor_string(&entries);
        cursor_string(&entries); /* its library */
        cursor_take(&entries, MIN(-entries.pos % 4, cursor_left(&entries)));
        ARRAY_PUSH(pdb->units, (PdbUnit){name, u16_at(fields, 34), u32_at(fields, 36),
                                         u32_at(fields, 40), u32_at(fields, 44), NULL});
    }
    return !entries.failed;
}

static bool is_procedure(unsigned kind)
{
    return kind == 0x110F || kind == 0x1110 || kind == 0x1146 || kind == 0x1147;
}

/* The latest symbol of each procedure of one unit, by the procedure's address. Few units have
 * separated code, so it is filled only when it is asked. */
typedef struct {
    Map latest;
    size_t indexed;
} Parents;

/* Cold code that was moved away from a procedure follows it in the unit, and shares its record. */
static void add_separated(const Pdb *pdb, RawSymbol symbol, Cursor record, Parents *parents,
                          RawSymbols *out)
{
    symbol.rva = pdb_rva(pdb, u16_at(record, 28), u32_at(record, 20));
    symbol.size = u32_at(record, 12);
    if (symbol.rva == NO_ID)
        return;
    for (; parents->indexed < out->count; parents->indexed++)
        if (!out->items[parents->indexed].chunk)
            map_put(&parents->latest, out->items[parents->indexed].rva, (uint32_t)parents->indexed);
    uint32_t *latest =
        map_slot(&parents->latest, pdb_rva(pdb, u16_at(record, 30), u32_at(record, 24)));
    symbol.chunk = 1;
    if (*latest < out->count) {
        symbol.record = out->items[*latest].record;
        symbol.chunk = (uint8_t)MIN(out->items[*latest].chunk + 1, UINT8_MAX);
        *latest = (uint32_t)out->count;
    }
    ARRAY_PUSH(*out, symbol);
}

static void add_procedure(const Pdb *pdb, RawSymbol symbol, Cursor record, RawSymbols *out)
{
    symbol.rva = pdb_rva(pdb, u16_at(record, 36), u32_at(record, 32));
    symbol.size = u32_at(record, 16);
    if (symbol.rva != NO_ID)
        ARRAY_PUSH(*out, symbol);
}

/* Every unit is scanned, since any of them may hold a static twin of a folded function. */
static bool scan_unit(Pdb *pdb, uint16_t index, Text *buffer, RawSymbols *out)
{
    const PdbUnit *unit = &pdb->units.items[index];
    if (unit->stream == NO_STREAM || !unit->symbol_bytes)
        return true;
    Cursor records = msf_copy(&pdb->msf, unit->stream, 0, unit->symbol_bytes, buffer);
    Parents parents = {.indexed = out->count};
    cursor_u32(&records); /* signature */
    while (cursor_left(&records) >= 4) {
        RawSymbol symbol = {.record = (uint32_t)records.pos, .unit = index};
        Cursor record = cursor_part(&records, 2U + u16_at(records, symbol.record));
        unsigned kind = u16_at(record, 2);
        if (is_procedure(kind))
            add_procedure(pdb, symbol, record, out);
        else if (kind == S_SEPARATED_CODE)
            add_separated(pdb, symbol, record, &parents, out);
        else
            continue;
        uint32_t end = u32_at(record, 8);
        cursor_take(&records, end > records.pos ? end - records.pos : 0);
    }
    map_free(&parents.latest);
    return !records.failed;
}

/* The end of the piece of an object file that holds the address. Padding lies between them. */
static uint32_t contribution_left(Cursor contributions, uint32_t segment, uint32_t offset)
{
    const size_t entry_bytes = u32_at(contributions, 0) == 0xEFFE0000 + 20140516 ? 32 : 28;
    Cursor entries = cursor_from(contributions, 4);
    size_t low = 0;
    for (size_t high = cursor_left(&entries) / entry_bytes; low < high;) {
        size_t middle = low + (high - low) / 2;
        Cursor entry = cursor_from(entries, middle * entry_bytes);
        if (map_pair(u16_at(entry, 0), u32_at(entry, 4)) <= map_pair(segment, offset))
            low = middle + 1;
        else
            high = middle;
    }
    Cursor entry = cursor_from(entries, (low - (low > 0)) * entry_bytes);
    uint32_t within = offset - u32_at(entry, 4);
    return u16_at(entry, 0) == segment && within < u32_at(entry, 8) ? u32_at(entry, 8) - within : 0;
}

static uint32_t public_stream(const Pdb *pdb)
{
    return u16_at(pdb->dbi_header, 20);
}

static bool scan_publics(Pdb *pdb, Text *buffer, RawSymbols *out)
{
    uint32_t size = msf_size(&pdb->msf, public_stream(pdb));
    for (uint32_t start = 0; size - start >= 4 && work_report(start, size) != WORK_DISCARDED;) {
        Cursor chunk = msf_copy(&pdb->msf, public_stream(pdb), start,
                                MIN(size - start, (uint32_t)CHUNK_BYTES), buffer);
        while (cursor_left(&chunk) >= 4 && cursor_left(&chunk) >= 2U + u16_at(chunk, chunk.pos)) {
            uint32_t at = start + (uint32_t)chunk.pos;
            Cursor record = cursor_part(&chunk, 2U + u16_at(chunk, chunk.pos));
            uint32_t segment = u16_at(record, 12);
            uint32_t rva =
                u16_at(record, 2) == S_PUBLIC ? pdb_rva(pdb, segment, u32_at(record, 8)) : NO_ID;
            if (rva != NO_ID && pdb->sections.items[segment - 1].is_code)
                ARRAY_PUSH(*out, (RawSymbol){rva, .record = at, .is_public = true});
        }
        if (!chunk.pos)
            return false;
        start += (uint32_t)chunk.pos;
    }
    return true;
}

static uint32_t limit_of(void *context, const RawSymbol *symbol)
{
    Pdb *pdb = context;
    const Section *section = native_section_at(&pdb->sections, symbol->rva);
    if (!pdb->contributions.data && !pdb->contributions.failed)
        pdb->contributions = view_part(pdb, PART_CONTRIBUTIONS);
    return section ? contribution_left(pdb->contributions,
                                       (uint32_t)(section - pdb->sections.items) + 1,
                                       symbol->rva - section->rva)
                   : 0;
}

static const char *name_of(void *context, const RawSymbol *symbol)
{
    Pdb *pdb = context;
    const PdbUnit *unit = symbol->is_public ? NULL : &pdb->units.items[symbol->unit];
    Cursor record = msf_record(&pdb->msf, unit ? unit->stream : public_stream(pdb), symbol->record);
    const char *name = !unit                             ? string_at(record, PUBLIC_NAME_AT)
                       : is_procedure(u16_at(record, 2)) ? string_at(record, PROCEDURE_NAME_AT)
                                                         : "";
    return *name ? name : arena_printf(&pdb->arena, "[function at 0x%x]", symbol->rva);
}

bool pdb_index(Pdb *pdb, uint32_t image_size, SymbolTable *table, Error *error)
{
    table->name_of = name_of;
    table->limit_of = limit_of;
    table->context = pdb;
    if (!read_sections(pdb, image_size, error))
        return false;
    if (!read_units(pdb))
        return error_set(error, "its list of object files is damaged");
    Text buffer = {0};
    bool ok = true;
    for (size_t i = 0;
         ok && i < pdb->units.count && work_report(i, pdb->units.count) != WORK_DISCARDED; i++)
        ok = scan_unit(pdb, (uint16_t)i, &buffer, &table->symbols) ||
             error_set(error, "the symbols of its object file %zu are damaged", i + 1);
    ok = ok && (scan_publics(pdb, &buffer, &table->symbols) ||
                error_set(error, "its public symbols are damaged"));
    text_free(&buffer);
    return ok && (work_state() != WORK_DISCARDED || error_set(error, "it was not read"));
}

/* A function has a record for each step of its prologue. */
bool pdb_frame_size(Pdb *pdb, uint32_t rva, uint32_t size, uint32_t *bytes)
{
    enum { FRAME_DATA = 9, RECORD_BYTES = 32 };
    Cursor all = msf_whole(&pdb->msf, u16_at(view_part(pdb, PART_STREAM_NUMBERS), 2 * FRAME_DATA));
    Cursor records = cursor_from(all, cursor_left(&all) % RECORD_BYTES);
    size_t count = cursor_left(&records) / RECORD_BYTES;
    size_t first = 0;
    for (size_t high = count; first < high;) {
        size_t middle = first + (high - first) / 2;
        if (u32_at(records, middle * RECORD_BYTES) < rva)
            first = middle + 1;
        else
            high = middle;
    }
    size_t at = first;
    for (*bytes = 0; at < count && u32_at(records, at * RECORD_BYTES) - rva < size; at++) {
        Cursor record = cursor_from(records, at * RECORD_BYTES);
        *bytes = MAX(*bytes, u32_at(record, 8) + u16_at(record, 26));
    }
    return at > first;
}
