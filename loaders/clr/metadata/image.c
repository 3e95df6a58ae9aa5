#include "loaders/clr/metadata/image.h"

#include "loaders/io/encoding.h"

enum { SECTION_BYTES = 40, UNUSED = 0xFF };

/* A column is a letter. 2 and 4 are numbers; s, g and b index the heaps; the others are in
 * `indexes`. Every table is listed, since each one's place follows from the sizes before it. */
static const char *const schemas[TABLE_COUNT] = {
    "2sggg",  "Rss", "4ssTfm",    "f",   "2sb", "m",         "422sbp", "p",    "22s",  "tT",
    "Psb",    "2Cb", "AKb",       "Mb",  "2Db", "24t",       "4f",     "b",    "te",   "e",
    "2sT",    "ty",  "y",         "2sb", "2mS", "tOO",       "s",      "b",    "2Fsu", "4f",
    "44",     "4",   "422224bss", "4",   "444", "22224bssb", "4a",     "444a", "4sb",  "44ssI",
    "44sI",   "tt",  "22Ws",      "Ob",  "nT",  "",          "",       "",     "bgbg", "db",
    "mivk44", "22s", "sb",        "ib",  "mm",  "Xgb",
};

static const struct {
    char letter;
    uint8_t tag_bits, table_count;
    uint8_t tables[27];
} indexes[] = {
    {'R', 2, 4, {0x00, 0x1A, 0x23, 0x01}},       /* ResolutionScope */
    {'P', 3, 5, {0x02, 0x01, 0x1A, 0x06, 0x1B}}, /* MemberRefParent */
    {'O', 1, 2, {0x06, 0x0A}},                   /* MethodDefOrRef */
    {'T', 2, 3, {0x02, 0x01, 0x1B}},             /* TypeDefOrRef */
    {'t', 0, 1, {0x02}},                         /* TypeDef */
    {'f', 0, 1, {0x04}},                         /* Field */
    {'m', 0, 1, {0x06}},                         /* MethodDef */
    {'p', 0, 1, {0x08}},                         /* Param */
    {'e', 0, 1, {0x14}},                         /* Event */
    {'y', 0, 1, {0x17}},                         /* Property */
    {'u', 0, 1, {0x1A}},                         /* ModuleRef */
    {'a', 0, 1, {0x23}},                         /* AssemblyRef */
    {'n', 0, 1, {0x2A}},                         /* GenericParam */
    {'C', 2, 3, {0x04, 0x08, 0x17}},             /* HasConstant */
    {'M', 1, 2, {0x04, 0x08}},                   /* HasFieldMarshal */
    {'D', 2, 3, {0x02, 0x06, 0x20}},             /* HasDeclSecurity */
    {'S', 1, 2, {0x14, 0x17}},                   /* HasSemantics */
    {'F', 1, 2, {0x04, 0x06}},                   /* MemberForwarded */
    {'I', 2, 3, {0x26, 0x23, 0x27}},             /* Implementation */
    {'W', 1, 2, {0x02, 0x06}},                   /* TypeOrMethodDef */
    {'K', 3, 4, {UNUSED, UNUSED, 0x06, 0x0A}},   /* CustomAttributeType */
    /* HasCustomAttribute */
    {'A', 5, 22, {0x06, 0x04, 0x01, 0x02, 0x08, 0x09, 0x0A, 0x00, 0x0E, 0x17, 0x14,
                  0x11, 0x1A, 0x1B, 0x20, 0x23, 0x26, 0x27, 0x28, 0x2A, 0x2C, 0x2B}},
    {'d', 0, 1, {0x30}}, /* Document */
    {'v', 0, 1, {0x33}}, /* LocalVariable */
    {'k', 0, 1, {0x34}}, /* LocalConstant */
    {'i', 0, 1, {0x35}}, /* ImportScope */
    /* HasCustomDebugInformation */
    {'X', 5, 27, {0x06, 0x04, 0x01, 0x02, 0x08, 0x09, 0x0A, 0x00, 0x0E,
                  0x17, 0x14, 0x11, 0x1A, 0x1B, 0x20, 0x23, 0x26, 0x27,
                  0x28, 0x2A, 0x2C, 0x2B, 0x30, 0x32, 0x33, 0x34, 0x35}},
};

static size_t index_named(char letter)
{
    size_t at = 0;
    while (at + 1 < COUNT_OF(indexes) && indexes[at].letter != letter)
        at++;
    return at;
}

static bool is_index(char letter)
{
    return letter > '9' && letter != 's' && letter != 'g' && letter != 'b';
}

Cursor image_at_address(const Image *image, uint32_t address)
{
    for (size_t at = 0; at < image->sections.len; at += SECTION_BYTES) {
        Cursor section = cursor_at(image->sections, at + 12);
        uint32_t start = cursor_u32(&section);
        uint32_t size = cursor_u32(&section);
        if (address >= start && address - start < size)
            return cursor_at(image->file, (uint64_t)cursor_u32(&section) + (address - start));
    }
    return (Cursor){.failed = true};
}

Cursor image_directory(const Image *image, PeDirectory directory)
{
    Cursor entry = cursor_at(image->directories, 8 * (uint64_t)directory);
    return image_take_range(image, &entry);
}

Cursor image_take_range(const Image *image, Cursor *entry)
{
    Cursor bytes = image_at_address(image, cursor_u32(entry));
    return cursor_part(&bytes, cursor_u32(entry));
}

Cursor image_cli_header(Image *image, Slice file)
{
    enum { PE_OFFSET_AT = 0x3C, PE_SIGNATURE = 0x4550, PE32_PLUS = 0x20B };
    *image = (Image){.file = file};
    Cursor pe = cursor_at(file, PE_OFFSET_AT);
    pe = cursor_at(file, cursor_u32(&pe));
    if (!slice_starts(file, "MZ") || cursor_u32(&pe) != PE_SIGNATURE)
        return (Cursor){.failed = true};
    image->machine = cursor_u16(&pe);
    unsigned section_count = cursor_u16(&pe);
    cursor_take(&pe, 12);
    unsigned optional_size = cursor_u16(&pe);
    cursor_u16(&pe); /* characteristics */
    Cursor optional = cursor_part(&pe, optional_size);
    image->sections = cursor_slice(&pe, section_count * SECTION_BYTES);
    cursor_take(&optional, cursor_u16(&optional) == PE32_PLUS ? 110U : 94U);
    image->directories = cursor_slice(&optional, cursor_left(&optional));
    Cursor entry = cursor_at(image->directories, 8 * (uint64_t)DIRECTORY_CLI);
    return image_at_address(image, cursor_u32(&entry));
}

static unsigned column_size(const uint32_t *row_counts, char letter, unsigned wide_heaps)
{
    if (letter <= '9')
        return (unsigned)(letter - '0');
    if (!is_index(letter))
        return wide_heaps & (letter == 's' ? 1 : letter == 'g' ? 2 : 4) ? 4 : 2;
    size_t index = index_named(letter);
    for (size_t i = 0; i < indexes[index].table_count; i++) {
        uint8_t table = indexes[index].tables[i];
        if (table != UNUSED && row_counts[table] >> (16 - indexes[index].tag_bits))
            return 4;
    }
    return 2;
}

static bool place_tables(Image *image, Cursor stream)
{
    enum { EXTRA_DATA = 0x40, PDB_TABLES_AT = 24 };
    cursor_take(&stream, 6);
    unsigned heap_flags = cursor_u8(&stream);
    cursor_u8(&stream);
    uint64_t present = cursor_u64(&stream);
    cursor_u64(&stream); /* sorted */
    /* A PDB also has indexes into its assembly's tables, so it says how long those are. */
    Cursor pdb = cursor_at(image->pdb, PDB_TABLES_AT);
    uint64_t in_assembly = cursor_u64(&pdb);
    uint32_t row_counts[64];
    for (unsigned id = 0; id < 64; id++) {
        uint32_t rows = present >> id & 1 ? cursor_u32(&stream) : 0;
        row_counts[id] = in_assembly >> id & 1 ? cursor_u32(&pdb) : rows;
        if (id < TABLE_COUNT)
            image->tables[id].row_count = rows;
    }
    cursor_take(&stream, heap_flags & EXTRA_DATA ? 4 : 0);
    for (unsigned id = 0; id < TABLE_COUNT; id++) {
        MetadataTable *table = &image->tables[id];
        for (size_t column = 0; schemas[id][column]; column++) {
            table->row_size += (uint8_t)column_size(row_counts, schemas[id][column], heap_flags);
            table->column_starts[column + 1] = table->row_size;
            table->column_indexes[column] = (uint8_t)index_named(schemas[id][column]);
        }
        table->rows = cursor_take(&stream, (uint64_t)table->row_count * table->row_size);
        stream.failed |= table->row_count > token_row(UINT32_MAX);
    }
    return !stream.failed;
}

bool image_open(Image *image, Slice file, Error *error)
{
    Cursor header = image_cli_header(image, file);
    cursor_take(&header, 8);
    Cursor root = image_at_address(image, cursor_u32(&header));
    Slice metadata = cursor_slice(&root, cursor_u32(&header));
    if (header.failed)
        return error_set(error, "byte 0: not a managed assembly");
    if (root.failed)
        return error_set(error, "byte %zu: the file ends before its metadata does", file.len);
    return image_open_metadata(image, metadata) ||
           error_set(error, "byte %zu: the metadata is damaged",
                     metadata.len ? (size_t)(metadata.data - file.data) : 0);
}

bool image_open_metadata(Image *image, Slice metadata)
{
    enum { METADATA_SIGNATURE = 0x424A5342 };
    Cursor root = cursor_at(metadata, 0);
    bool has_signature = cursor_u32(&root) == METADATA_SIGNATURE;
    cursor_take(&root, 8);
    cursor_take(&root, (uint64_t)cursor_u32(&root) + 2); /* version and flags */
    Slice tables = {"", 0};
    image->strings = image->user_strings = image->blobs = image->guids = image->pdb = tables;
    for (unsigned left = cursor_u16(&root); left && !root.failed; left--) {
        Cursor stream = cursor_at(metadata, cursor_u32(&root));
        Slice bytes = cursor_slice(&stream, cursor_u32(&root));
        Slice name = slice_from(metadata, root.pos);
        name.len = strnlen(name.data, name.len);
        cursor_take(&root, (name.len + 4) & ~(size_t)3);
        root.failed |= stream.failed;
        if (slice_is(name, "#~"))
            tables = bytes;
        else if (slice_is(name, "#Strings"))
            image->strings = bytes;
        else if (slice_is(name, "#US"))
            image->user_strings = bytes;
        else if (slice_is(name, "#GUID"))
            image->guids = bytes;
        else if (slice_is(name, "#Pdb"))
            image->pdb = bytes;
        else if (slice_is(name, "#Blob"))
            image->blobs = bytes;
    }
    return has_signature && !root.failed && place_tables(image, cursor_at(tables, 0));
}

Cursor image_debug_entry(const Image *image, DebugEntry type)
{
    for (Cursor entries = image_directory(image, DIRECTORY_DEBUG); cursor_left(&entries);) {
        cursor_take(&entries, 12); /* flags, time and version */
        uint32_t found = cursor_u32(&entries);
        uint32_t size = cursor_u32(&entries);
        cursor_u32(&entries); /* address */
        Cursor data = cursor_at(image->file, cursor_u32(&entries));
        data = cursor_part(&data, size);
        /* An R2R image names a PDB for its native code first. */
        Slice bytes = cursor_slice(&(Cursor){data.data, .size = data.size}, data.size);
        if (found == type && !data.failed &&
            (type != DEBUG_PDB_ID || slice_find(bytes, ".ni.pdb") == bytes.len))
            return data;
    }
    return (Cursor){.failed = true};
}

bool image_has_row(const Image *image, Token token)
{
    return token_table(token) < TABLE_COUNT &&
           token_row(token) - 1 < image->tables[token_table(token)].row_count;
}

uint32_t image_cell(const Image *image, Token token, unsigned column)
{
    if (!image_has_row(image, token))
        return 0;
    const MetadataTable *table = &image->tables[token_table(token)];
    const uint8_t *starts = &table->column_starts[column];
    if (starts[1] <= starts[0]) /* the token is of a table with fewer columns */
        return 0;
    const uint8_t *cell = table->rows + (size_t)(token_row(token) - 1) * table->row_size + *starts;
    uint32_t value = cell[0] | (uint32_t)cell[1] << 8;
    if (starts[1] - starts[0] == 4)
        value |= (uint32_t)cell[2] << 16 | (uint32_t)cell[3] << 24;
    if (!is_index(schemas[token_table(token)][column]))
        return value;
    size_t index = table->column_indexes[column];
    uint32_t tag = value & ((1U << indexes[index].tag_bits) - 1);
    return tag < indexes[index].table_count
               ? token_of((TableId)indexes[index].tables[tag], value >> indexes[index].tag_bits)
               : 0;
}

static uint32_t coded_index(char letter, Token token)
{
    size_t index = index_named(letter);
    for (uint32_t tag = 0; token && tag < indexes[index].table_count; tag++)
        if (indexes[index].tables[tag] == token_table(token))
            return token_row(token) << indexes[index].tag_bits | tag;
    return 0;
}

void image_encode_row(const uint32_t *counts, TableId table, const uint32_t *cells, Text *out)
{
    enum { ALL_HEAPS = 7 };
    for (const char *letter = schemas[table]; *letter; letter++, cells++) {
        uint32_t value = is_index(*letter) ? coded_index(*letter, *cells) : *cells;
        for (unsigned left = column_size(counts, *letter, ALL_HEAPS); left; left--, value >>= 8)
            text_add_char(out, (char)value);
    }
}

Slice image_string(const Image *image, Token token, unsigned column)
{
    Slice string = slice_from(image->strings, image_cell(image, token, column));
    string.len = strnlen(string.data, string.len);
    return string;
}

static Cursor counted_bytes(Slice heap, uint32_t offset)
{
    Cursor cursor = cursor_at(heap, offset);
    return cursor_part(&cursor, cursor_compressed(&cursor));
}

Cursor image_blob(const Image *image, Token token, unsigned column)
{
    return counted_bytes(image->blobs, image_cell(image, token, column));
}

void image_add_user_string(const Image *image, Token token, Text *out)
{
    Cursor string = counted_bytes(image->user_strings, token_row(token));
    if (token_table(token) == USER_STRING)
        encoding_add_utf16(out, cursor_slice(&string, cursor_left(&string) / 2 * 2));
}

Token image_type_of_method(const Image *image, Token method)
{
    Token after = token_of(TABLE_TYPE_DEF, 1);
    for (Token end = after + image->tables[TABLE_TYPE_DEF].row_count; after < end;) {
        Token middle = after + (end - after) / 2;
        if (image_cell(image, middle, TYPE_DEF_METHODS) <= method)
            after = middle + 1;
        else
            end = middle;
    }
    return after - 1;
}

static void read_clauses(Cursor *body, Arena *arena, MethodIl *il)
{
    enum { HANDLERS = 1, FAT = 0x40, FAT_CLAUSE = 24, SMALL_CLAUSE = 12 };
    cursor_take(body, -body->pos & 3);
    uint32_t header = cursor_u32(body);
    bool fat = header & FAT;
    size_t count = fat ? (header >> 8) / FAT_CLAUSE : (header >> 8 & 0xFF) / SMALL_CLAUSE;
    Cursor table = cursor_part(body, count * (fat ? FAT_CLAUSE : SMALL_CLAUSE));
    if (table.failed || !(header & HANDLERS))
        return;
    IlClause *clauses = arena_alloc(arena, count * sizeof *clauses);
    for (size_t i = 0; i < count; i++) {
        clauses[i].flags = (uint32_t)cursor_uint(&table, fat ? 4 : 2);
        clauses[i].try_offset = (uint32_t)cursor_uint(&table, fat ? 4 : 2);
        clauses[i].try_length = (uint32_t)cursor_uint(&table, fat ? 4 : 1);
        clauses[i].handler_offset = (uint32_t)cursor_uint(&table, fat ? 4 : 2);
        clauses[i].handler_length = (uint32_t)cursor_uint(&table, fat ? 4 : 1);
        clauses[i].filter_offset = cursor_u32(&table);
    }
    il->clauses = clauses;
    il->clause_count = (uint32_t)count;
}

/* The body that starts at the cursor; its clauses go to the arena. False when it is damaged. */
static bool read_method_body(Cursor body, Arena *arena, MethodIl *il)
{
    enum { TINY = 2, FAT = 3, MORE_SECTIONS = 8, TINY_MAX_STACK = 8 };
    uint32_t flags = cursor_u8(&body);
    *il = (MethodIl){.size = flags >> 2, .max_stack = TINY_MAX_STACK};
    if ((flags & 3) == FAT) {
        cursor_u8(&body);
        il->max_stack = cursor_u16(&body);
        il->size = cursor_u32(&body);
        cursor_u32(&body); /* locals */
    }
    il->code = cursor_take(&body, il->size);
    if ((flags & 3) == FAT && flags & MORE_SECTIONS)
        read_clauses(&body, arena, il);
    return !body.failed && (flags & 3) >= TINY;
}

bool image_method_body(const Image *image, Token method, Arena *arena, MethodIl *il)
{
    return read_method_body(image_at_address(image, image_cell(image, method, METHOD_DEF_RVA)),
                            arena, il);
}
