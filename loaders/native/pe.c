#include "loaders/native/pe.h"

enum { HEAD_BYTES = 64 * 1024, PE_OFFSET_AT = 0x3C, PE_SIGNATURE = 0x4550, PE32_PLUS = 0x20B };
enum { EXPORTS = 0, UNWIND = 3, DEBUG = 6, CLI_HEADER = 14 };
enum { UNWIND_ENTRY_BYTES = 12, LONGEST_EXPORT = 4096 };

InstructionSet pe_instruction_set(unsigned code)
{
    return code == 0x14C ? MACHINE_X86 : code == 0x8664 ? MACHINE_X64 : MACHINE_OTHER;
}

void pe_read_sections(Cursor headers, Sections *out)
{
    enum { HOLDS_CODE = 0x20, EXECUTES = 0x20000000 };
    while (cursor_left(&headers) >= SECTION_HEADER_BYTES) {
        Cursor header = cursor_part(&headers, SECTION_HEADER_BYTES);
        Section section = {.rva = u32_at(header, 12),
                           .size = u32_at(header, 8) ? u32_at(header, 8) : u32_at(header, 16),
                           .is_code = u32_at(header, 36) & (HOLDS_CODE | EXECUTES)};
        Slice name = cursor_slice(&header, sizeof section.name - 1);
        memcpy(section.name, name.data, name.len);
        section.size = MIN(section.size, UINT32_MAX - section.rva);
        ARRAY_PUSH(*out, section);
    }
}

static bool read_headers(Pe *pe, Cursor head)
{
    Cursor coff = cursor_from(head, u32_at(head, PE_OFFSET_AT));
    if (!slice_is(cursor_slice(&head, 2), "MZ") || cursor_u32(&coff) != PE_SIGNATURE)
        return false;
    Cursor fields = cursor_part(&coff, 20);
    Cursor optional = cursor_part(&coff, u16_at(fields, 16));
    bool wide = u16_at(optional, 0) == PE32_PLUS;
    Cursor base = cursor_from(optional, wide ? 24 : 28);
    pe->machine = pe_instruction_set(u16_at(fields, 0));
    pe->timestamp = u32_at(fields, 4);
    pe->base = cursor_uint(&base, wide ? 8 : 4);
    pe->size = u32_at(optional, 56);
    pe->directories = cursor_from(optional, wide ? 112 : 96);
    pe->section_headers = cursor_part(&coff, u16_at(fields, 2) * SECTION_HEADER_BYTES);
    return !coff.failed && !pe->directories.failed;
}

bool pe_is_native(Slice head)
{
    Pe pe = {0};
    return read_headers(&pe, cursor_on(head.data, head.len)) &&
           !u32_at(pe.directories, 8 * CLI_HEADER);
}

/* How many bytes the file stores from `rva` on. */
static uint32_t find_stored(const Pe *pe, uint32_t rva, uint64_t *offset)
{
    for (size_t i = 0; i < pe->sections.count; i++) {
        Cursor header = cursor_from(pe->section_headers, i * SECTION_HEADER_BYTES);
        uint32_t within = rva - pe->sections.items[i].rva;
        uint32_t stored = MIN(u32_at(header, 16), pe->sections.items[i].size);
        *offset = (uint64_t)u32_at(header, 20) + within;
        if (rva >= pe->sections.items[i].rva && within < stored && *offset < pe->file->size)
            return (uint32_t)MIN((uint64_t)(stored - within), pe->file->size - *offset);
    }
    return 0;
}

bool pe_read(const Pe *pe, uint32_t rva, uint32_t size, Text *out)
{
    uint64_t offset = 0;
    text_clear(out);
    if (find_stored(pe, rva, &offset) < size ||
        !open_file_read(pe->file, offset, text_room(out, size), size))
        return false;
    text_truncate(out, size);
    return true;
}

static Cursor part_at(Pe *pe, uint32_t rva, uint64_t size)
{
    uint64_t offset = 0;
    return size && find_stored(pe, rva, &offset) >= size
               ? open_file_part(pe->file, offset, size, &pe->arena)
               : (Cursor){.failed = true};
}

static Cursor directory(Pe *pe, unsigned index)
{
    return part_at(pe, u32_at(pe->directories, 8 * index), u32_at(pe->directories, 8 * index + 4));
}

Cursor pe_debug_record(Pe *pe, uint32_t type, uint32_t longest)
{
    enum { ENTRY_BYTES = 28, MOST_ENTRIES = 64 };
    Cursor entries = directory(pe, DEBUG);
    for (int i = 0; i < MOST_ENTRIES && cursor_left(&entries) >= ENTRY_BYTES; i++) {
        Cursor entry = cursor_part(&entries, ENTRY_BYTES);
        if (u32_at(entry, 12) == type && u32_at(entry, 16) <= longest)
            return open_file_part(pe->file, u32_at(entry, 24), u32_at(entry, 16), &pe->arena);
    }
    return (Cursor){.failed = true};
}

static void read_pdb_identity(Pe *pe)
{
    enum { CODEVIEW = 2, LONGEST_RECORD = 4096 };
    Cursor record = pe_debug_record(pe, CODEVIEW, LONGEST_RECORD);
    bool is_rsds = slice_is(cursor_slice(&record, 4), "RSDS");
    Slice guid = cursor_slice(&record, GUID_BYTES);
    pe->pdb.age = cursor_u32(&record);
    const char *path = cursor_string(&record);
    memcpy(pe->pdb.guid, guid.data, guid.len);
    pe->pdb_path = is_rsds && *path ? path : NULL;
}

bool pe_open(Pe *pe, const OpenFile *file, Error *error)
{
    *pe = (Pe){.file = file};
    if (!read_headers(pe,
                      open_file_part(file, 0, MIN(file->size, (uint64_t)HEAD_BYTES), &pe->arena)))
        return error_set(error, "it has no whole PE header");
    pe_read_sections(pe->section_headers, &pe->sections);
    for (size_t i = 0; i < pe->sections.count; i++) {
        Cursor header = cursor_from(pe->section_headers, i * SECTION_HEADER_BYTES);
        if (u32_at(header, 16) && (uint64_t)u32_at(header, 20) + u32_at(header, 16) > file->size)
            return error_set(error, "it is cut short at byte %llu", (unsigned long long)file->size);
    }
    read_pdb_identity(pe);
    return true;
}

void pe_close(Pe *pe)
{
    ARRAY_FREE(pe->sections);
    ARRAY_FREE(pe->export_names);
    arena_free(&pe->arena);
    *pe = (Pe){0};
}

enum { CHAINED = 4 << 3 }; /* in the first byte of unwind data */

static size_t unwind_count(Pe *pe)
{
    if (!pe->unwind.data && !pe->unwind.failed && pe->machine == MACHINE_X64)
        pe->unwind = directory(pe, UNWIND);
    return cursor_left(&pe->unwind) / UNWIND_ENTRY_BYTES;
}

static uint64_t add_unwind_codes(Cursor codes)
{
    enum { PUSH, ALLOCATE_LARGE, ALLOCATE_SMALL };
    static const uint8_t operand_slots[16] = {[4] = 1, [5] = 2, [6] = 0, [7] = 2, [8] = 1, [9] = 2};
    uint64_t bytes = 0;
    while (cursor_left(&codes) >= 2) {
        unsigned code = cursor_u16(&codes) >> 8;
        unsigned operation = code & 15;
        unsigned detail = code >> 4;
        if (operation == PUSH || operation == ALLOCATE_SMALL)
            bytes += operation == PUSH ? 8 : detail * 8 + 8;
        else if (operation == ALLOCATE_LARGE)
            bytes += detail ? cursor_u32(&codes) : cursor_u16(&codes) * 8U;
        else
            cursor_take(&codes, 2U * operand_slots[operation]);
    }
    return bytes;
}

bool pe_stack_size(Pe *pe, uint32_t rva, uint32_t *bytes)
{
    enum { LONGEST_CHAIN = 32 };
    size_t low = 0;
    size_t count = unwind_count(pe);
    for (size_t high = count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (u32_at(pe->unwind, middle * UNWIND_ENTRY_BYTES + 4) <= rva)
            low = middle + 1;
        else
            high = middle;
    }
    /* A function that leaves the stack alone needs no entry. */
    bool more = low < count && u32_at(pe->unwind, low * UNWIND_ENTRY_BYTES) <= rva;
    uint32_t info = u32_at(pe->unwind, low * UNWIND_ENTRY_BYTES + 8);
    uint64_t total = 0;
    Text record = {0};
    for (int link = 0; more && link < LONGEST_CHAIN && pe_read(pe, info, 4, &record); link++) {
        bool chained = record.data[0] & CHAINED;
        uint32_t slots = (uint8_t)record.data[2];
        uint32_t padded = 2 * (slots + slots % 2);
        if (!pe_read(pe, info + 4, chained ? padded + UNWIND_ENTRY_BYTES : 2 * slots, &record))
            break;
        total += add_unwind_codes(cursor_on(record.data, 2 * slots));
        info = u32_at(cursor_on(record.data, record.len), padded + 8);
        more = chained;
    }
    text_free(&record);
    *bytes = (uint32_t)total;
    return !more && total <= UINT32_MAX;
}

static const char *name_of(void *context, const RawSymbol *symbol)
{
    Pe *pe = context;
    return symbol->record == NO_ID ? arena_printf(&pe->arena, "[function at 0x%x]", symbol->rva)
                                   : pe->export_names.items[symbol->record];
}

static void add_exports(Pe *pe, SymbolTable *table, Map *by_address)
{
    Cursor header = directory(pe, EXPORTS);
    uint64_t count = u32_at(header, 24);
    Cursor addresses = part_at(pe, u32_at(header, 28), 4ULL * u32_at(header, 20));
    Cursor names = part_at(pe, u32_at(header, 32), 4 * count);
    Cursor ordinals = part_at(pe, u32_at(header, 36), 2 * count);
    while (cursor_left(&names) && cursor_left(&ordinals)) {
        uint32_t rva = u32_at(addresses, 4ULL * cursor_u16(&ordinals));
        /* The names lie within the directory's own range. */
        const char *name = string_at(header, cursor_u32(&names) - u32_at(pe->directories, 0));
        if (!*name || strlen(name) > LONGEST_EXPORT)
            continue;
        map_put(by_address, rva, (uint32_t)table->symbols.count);
        ARRAY_PUSH(table->symbols,
                   (RawSymbol){rva, .record = (uint32_t)pe->export_names.count, .is_public = true});
        ARRAY_PUSH(pe->export_names, name);
    }
}

/* Microsoft's compiler starts a new entry wherever a function saves or restores more registers,
 * and chains it to an earlier one. */
static bool continues(Pe *pe, const RawSymbol *function, Cursor entry, Text *record)
{
    uint32_t info = u32_at(entry, 8);
    if (u32_at(entry, 0) != function->rva + function->size || !pe_read(pe, info, 4, record) ||
        !(record->data[0] & CHAINED))
        return false;
    uint32_t slots = (uint8_t)record->data[2];
    return pe_read(pe, info + 4 + 2 * (slots + slots % 2), 4, record) &&
           u32_at(cursor_on(record->data, 4), 0) - function->rva < function->size;
}

void pe_add_symbols(Pe *pe, SymbolTable *table)
{
    Map exported = {0};
    Text record = {0};
    uint32_t last = NO_ID;
    table->name_of = name_of;
    table->context = pe;
    add_exports(pe, table, &exported);
    for (size_t i = 0; i < unwind_count(pe); i++) {
        Cursor entry = cursor_from(pe->unwind, i * UNWIND_ENTRY_BYTES);
        uint32_t rva = u32_at(entry, 0);
        uint32_t end = u32_at(entry, 4);
        if (end <= rva)
            continue;
        if (last == NO_ID || !continues(pe, &table->symbols.items[last], entry, &record))
            last = map_get(&exported, rva);
        if (last == NO_ID) {
            last = (uint32_t)table->symbols.count;
            ARRAY_PUSH(table->symbols, (RawSymbol){rva, .record = NO_ID});
        }
        table->symbols.items[last].size = end - table->symbols.items[last].rva;
    }
    text_free(&record);
    map_free(&exported);
}
