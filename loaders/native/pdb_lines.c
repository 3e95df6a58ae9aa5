/* The source lines and inline sites of a PDB. */
#include <strings.h>

#include "loaders/native/pdb.h"

enum { PART_LINES = 0xF2, PART_FILES = 0xF4, PART_INLINEES = 0xF6 };
enum { PART_IMPORTS = 0xF7, PART_EXPORTS = 0xF8 };
enum { S_INLINE_SITE = 0x114D, S_INLINE_SITE_2 = 0x115D };

typedef struct {
    uint32_t rva, size;
    uint32_t offset, length; /* within the unit's line data */
} LineBlock;

struct UnitLines {
    Cursor data, files, imports, exports;
    ARRAY(LineBlock) blocks;
    Map inlinees; /* from an id to the offset of its file and first line */
};

void pdb_lines_free(UnitLines *lines)
{
    if (!lines)
        return;
    ARRAY_FREE(lines->blocks);
    map_free(&lines->inlinees);
    free(lines);
}

static void index_inlinees(UnitLines *lines, Cursor part, uint32_t offset)
{
    bool lists_files = cursor_u32(&part) == 1;
    while (cursor_left(&part) >= 12) {
        uint32_t id = cursor_u32(&part);
        map_put(&lines->inlinees, id, offset + (uint32_t)part.pos);
        cursor_u64(&part);
        cursor_take(&part, lists_files ? 4ULL * cursor_u32(&part) : 0);
    }
}

static const UnitLines *lines_of(Pdb *pdb, PdbUnit *unit)
{
    if (unit->lines)
        return unit->lines;
    UnitLines *lines = unit->lines = xcalloc(1, sizeof *lines);
    Cursor parts = lines->data =
        msf_view(&pdb->msf, unit->stream, (uint64_t)unit->symbol_bytes + unit->old_line_bytes,
                 unit->line_bytes);
    while (cursor_left(&parts) >= 8) {
        uint32_t kind = cursor_u32(&parts);
        uint32_t length = cursor_u32(&parts);
        uint32_t offset = (uint32_t)parts.pos;
        Cursor part = cursor_part(&parts, length);
        cursor_take(&parts, -length % 4);
        uint32_t rva = kind == PART_LINES ? pdb_rva(pdb, u16_at(part, 4), u32_at(part, 0)) : NO_ID;
        if (rva != NO_ID)
            ARRAY_PUSH(lines->blocks, (LineBlock){rva, u32_at(part, 8), offset, length});
        else if (kind == PART_INLINEES)
            index_inlinees(lines, part, offset);
        else if (kind == PART_FILES)
            lines->files = part;
        else if (kind == PART_IMPORTS || kind == PART_EXPORTS)
            *(kind == PART_IMPORTS ? &lines->imports : &lines->exports) = part;
    }
    return lines;
}

static void set_line(Pdb *pdb, const UnitLines *lines, uint32_t file, uint32_t line,
                     SourceFrame *frame)
{
    enum { HIDDEN = 0xFEEFEE, NEVER_STEPPED_INTO = 0xF00F00 };
    Cursor entry = cursor_from(lines->files, file);
    const char *path = pdb_string(pdb, cursor_u32(&entry));
    unsigned checksum_bytes = cursor_u16(&entry) & 0xFFU;
    Slice checksum = cursor_slice(&entry, checksum_bytes);
    if (entry.failed || !*path || !line || line == HIDDEN || line == NEVER_STEPPED_INTO)
        return;
    frame->file = (SourceFile){path, checksum};
    frame->line = line;
}

/* Of two rows at one offset, the last covers the code. */
static void find_line(Pdb *pdb, const UnitLines *lines, uint32_t rva, SourceFrame *frame)
{
    const LineBlock *block = NULL;
    for (size_t i = 0; !block && i < lines->blocks.count; i++)
        if (rva - lines->blocks.items[i].rva < lines->blocks.items[i].size)
            block = &lines->blocks.items[i];
    if (!block)
        return;
    Cursor all = cursor_from(lines->data, block->offset);
    Cursor files = cursor_from(cursor_part(&all, block->length), 12);
    uint32_t nearest = 0;
    uint32_t file = 0;
    uint32_t line = 0;
    while (cursor_left(&files) >= 12) {
        Cursor header = cursor_part(&files, 12);
        Cursor rows = cursor_part(&files, u32_at(header, 8) - 12);
        for (uint32_t left = u32_at(header, 4); left && cursor_left(&rows) >= 8; left--) {
            uint32_t offset = cursor_u32(&rows);
            uint32_t number = cursor_u32(&rows) & 0xFFFFFF;
            if (offset >= nearest && offset <= rva - block->rva) {
                nearest = offset;
                file = u32_at(header, 0);
                line = number;
            }
        }
    }
    set_line(pdb, lines, file, line, frame);
}

/* An id with its top bit set is one that another unit exports. */
static uint32_t global_id(Pdb *pdb, const UnitLines *lines, uint32_t id)
{
    if (!(id >> 31))
        return id;
    Cursor imports = lines->imports;
    for (uint32_t skipped = id >> 20 & 0x7FF; skipped; skipped--) {
        cursor_u32(&imports);
        cursor_take(&imports, 4ULL * cursor_u32(&imports));
    }
    const char *exporter = pdb_string(pdb, cursor_u32(&imports));
    Cursor ids = cursor_part(&imports, 4ULL * cursor_u32(&imports));
    uint32_t local = u32_at(ids, 4ULL * (id & 0xFFFFF));
    for (size_t i = 0; local && i < pdb->units.count; i++) {
        if (strcasecmp(pdb->units.items[i].name, exporter) != 0)
            continue;
        for (Cursor pairs = lines_of(pdb, &pdb->units.items[i])->exports; cursor_left(&pairs);) {
            uint32_t exported = cursor_u32(&pairs);
            uint32_t global = cursor_u32(&pairs);
            if (exported == local)
                return global;
        }
    }
    return 0;
}

static uint32_t signed_operand(uint32_t value)
{
    return value & 1 ? -(value >> 1) : value >> 1;
}

typedef struct {
    uint32_t offset, file, line;
} LineRow;

/* Runs a site's annotations until a range holds `wanted`, an offset within that chunk of the
 * procedure. `row` starts as the inlined function's first line, and ends as that range's. */
static bool site_covers(Cursor annotations, uint32_t chunk, uint32_t wanted, LineRow *row)
{
    enum {
        END,
        SET_OFFSET,
        SET_CHUNK,
        ADVANCE,
        LENGTH,
        SET_FILE,
        LINE,
        BOTH = 11,
        LENGTH_AND_ADVANCE
    };
    LineRow now = *row;
    bool in_chunk = chunk == 0;
    bool is_open = false; /* a range of that chunk has begun */
    for (uint32_t code; (code = cursor_compressed(&annotations)) != END;) {
        uint32_t value = cursor_compressed(&annotations);
        if (code == SET_FILE)
            now.file = value;
        if (code == LINE || code == BOTH)
            now.line += signed_operand(code == BOTH ? value >> 4 : value);
        if (code == SET_OFFSET)
            now.offset = value;
        if (code == SET_CHUNK) {
            in_chunk = value == chunk;
            now.offset = 0;
            is_open = false;
        }
        if (code == ADVANCE || code == BOTH || code == LENGTH_AND_ADVANCE) {
            now.offset += code == ADVANCE ? value
                          : code == BOTH  ? value & 15
                                          : cursor_compressed(&annotations);
            if (is_open && wanted >= row->offset && wanted < now.offset)
                return true;
            *row = now;
            is_open = in_chunk;
        }
        if (code == LENGTH || code == LENGTH_AND_ADVANCE) {
            if (is_open && wanted - row->offset < value)
                return true;
            now.offset += code == LENGTH ? value : 0;
            is_open = false;
        }
    }
    return false;
}

void pdb_locate(Pdb *pdb, const RawSymbol *procedure, uint32_t rva, SourceFrames *frames)
{
    PdbUnit *unit = &pdb->units.items[procedure->unit];
    const UnitLines *lines = lines_of(pdb, unit);
    find_line(pdb, lines, rva, &ARRAY_LAST(*frames));
    uint64_t end = u32_at(msf_record(&pdb->msf, unit->stream, procedure->record), 8);
    Cursor records = msf_view(&pdb->msf, unit->stream, procedure->record, end - procedure->record);
    while (cursor_left(&records) >= 4) {
        Cursor record = cursor_part(&records, 2U + u16_at(records, records.pos));
        unsigned kind = u16_at(record, 2);
        if (kind != S_INLINE_SITE && kind != S_INLINE_SITE_2)
            continue;
        uint32_t id = u32_at(record, 12);
        Cursor start = cursor_from(lines->data, map_get(&lines->inlinees, id));
        LineRow row = {.file = u32_at(start, 0), .line = u32_at(start, 4)};
        size_t site_end = u32_at(record, 8) - procedure->record;
        if (!site_covers(cursor_from(record, kind == S_INLINE_SITE ? 16 : 20), procedure->chunk,
                         rva - procedure->rva, &row)) {
            cursor_take(&records, site_end > records.pos ? site_end - records.pos : 0);
            continue;
        }
        SourceFrame frame = {.function = pdb_function_name(pdb, global_id(pdb, lines, id))};
        if (!start.failed)
            set_line(pdb, lines, row.file, row.line, &frame);
        ARRAY_PUSH(*frames, frame);
        /* Only what lies within this site can be inlined deeper. */
        records.size = MAX(MIN(records.size, site_end), records.pos);
    }
}
