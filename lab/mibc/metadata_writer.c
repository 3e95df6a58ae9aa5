#include "lab/mibc/metadata_writer.h"

#include "loaders/io/encoding.h"

enum { CODE_ADDRESS = 0x2000, FILE_ALIGNMENT = 0x200, CLI_HEADER_BYTES = 72 };
enum { MOST_ROWS = 0xFFFFFF, LARGEST_FILE = 1 << 30 };

void metadata_add_number(Text *out, uint64_t value, size_t bytes)
{
    for (; bytes; bytes--, value >>= 8)
        text_add_char(out, (char)value);
}

void metadata_add_compressed(Text *out, uint32_t value)
{
    int bytes = value < 0x80 ? 1 : value < 0x4000 ? 2 : 4;
    value |= bytes == 1 ? 0 : bytes == 2 ? 0x8000 : 0xC0000000;
    while (bytes-- > 0)
        text_add_char(out, (char)(value >> 8 * bytes));
}

static void align(Text *out, size_t unit)
{
    metadata_add_number(out, 0, -out->len % unit);
}

/* Where the entry's offset is kept. It is 0 for a new one, and the heap starts with an empty one.
 */
static uint32_t *heap_slot(MetadataHeap *heap, Slice entry)
{
    if (!heap->entries) {
        heap->entries = names_new();
        text_add_char(&heap->bytes, '\0');
    }
    NameId id = names_intern(heap->entries, entry);
    while (heap->offsets.count <= id)
        ARRAY_PUSH(heap->offsets, 0);
    return &heap->offsets.items[id];
}

static uint32_t heap_add(MetadataHeap *heap, Slice entry, bool is_counted)
{
    uint32_t *offset = heap_slot(heap, entry);
    if (*offset || !entry.len)
        return *offset;
    *offset = (uint32_t)heap->bytes.len;
    if (is_counted)
        metadata_add_compressed(&heap->bytes, (uint32_t)entry.len);
    text_add_slice(&heap->bytes, entry);
    metadata_add_number(&heap->bytes, 0, !is_counted);
    return *offset;
}

static void heap_free(MetadataHeap *heap)
{
    text_free(&heap->bytes);
    names_free(heap->entries);
    ARRAY_FREE(heap->offsets);
}

void metadata_writer_free(MetadataWriter *writer)
{
    MetadataHeap *heaps[] = {&writer->strings, &writer->blobs, &writer->user_strings,
                             &writer->rows};
    for (size_t i = 0; i < COUNT_OF(heaps); i++)
        heap_free(heaps[i]);
    for (size_t i = 0; i < TABLE_COUNT; i++)
        ARRAY_FREE(writer->cells[i]);
    text_free(&writer->code);
}

typedef struct {
    TableId table;
    uint32_t cells[MOST_COLUMNS];
} MetadataRow;

static Token add_row(MetadataWriter *writer, MetadataRow row)
{
    uint32_t *token = heap_slot(&writer->rows, (Slice){(const char *)&row, sizeof row});
    IdList *cells = &writer->cells[row.table];
    for (size_t i = 0; !*token && i < MOST_COLUMNS; i++)
        ARRAY_PUSH(*cells, row.cells[i]);
    if (!*token)
        *token = token_of(row.table, (uint32_t)(cells->count / MOST_COLUMNS));
    return *token;
}

static uint32_t cell_of_row(const MetadataWriter *writer, Token token, unsigned column)
{
    return writer->cells[token_table(token)].items[(token_row(token) - 1) * MOST_COLUMNS + column];
}

static uint32_t add_string(MetadataWriter *writer, Slice text)
{
    return heap_add(&writer->strings, text, false);
}

static uint32_t add_blob(MetadataWriter *writer, Slice bytes)
{
    return heap_add(&writer->blobs, bytes, true);
}

/* The compiler goes by the name alone. */
Token metadata_writer_assembly(MetadataWriter *writer, Slice name)
{
    return add_row(writer, (MetadataRow){TABLE_ASSEMBLY_REF,
                                         {[ASSEMBLY_REF_NAME] = add_string(writer, name)}});
}

Token metadata_writer_type(MetadataWriter *writer, Token scope, Slice space, Slice name)
{
    uint32_t space_offset = add_string(writer, space);
    return add_row(writer,
                   (MetadataRow){TABLE_TYPE_REF, {scope, add_string(writer, name), space_offset}});
}

Token metadata_writer_type_spec(MetadataWriter *writer, Slice signature)
{
    return add_row(writer, (MetadataRow){TABLE_TYPE_SPEC, {add_blob(writer, signature)}});
}

Token metadata_writer_member(MetadataWriter *writer, Token type, Slice name, Slice signature)
{
    return add_row(writer,
                   (MetadataRow){TABLE_MEMBER_REF,
                                 {type, add_string(writer, name), add_blob(writer, signature)}});
}

Token metadata_writer_method_spec(MetadataWriter *writer, Token member, Slice arguments)
{
    return add_row(writer, (MetadataRow){TABLE_METHOD_SPEC, {member, add_blob(writer, arguments)}});
}

Token metadata_writer_string(MetadataWriter *writer, Slice text)
{
    Text units = {0};
    encoding_convert(text, true, ENCODING_UTF8, ENCODING_UTF16_LE, &units);
    text_add_char(&units, 1); /* it may need more than 8 bits a character */
    uint32_t offset = heap_add(&writer->user_strings, text_slice(&units), true);
    text_free(&units);
    return token_of(USER_STRING, offset);
}

Token metadata_writer_add_method(MetadataWriter *writer, const char *name, Slice il)
{
    enum { PUBLIC_STATIC = 0x16, FAT_HEADER = 0x3003, MAX_STACK = 8 };
    static const char no_parameters[] = {0, 0, 1};
    Text *code = &writer->code;
    uint32_t address = CODE_ADDRESS + CLI_HEADER_BYTES + (uint32_t)code->len;
    metadata_add_number(code, FAT_HEADER, 2);
    metadata_add_number(code, MAX_STACK, 2);
    metadata_add_number(code, il.len, 4);
    metadata_add_number(code, 0, 4); /* locals */
    text_add_slice(code, il);
    align(code, 4);
    return add_row(writer,
                   (MetadataRow){TABLE_METHOD_DEF,
                                 {address, 0, PUBLIC_STATIC, add_string(writer, slice_of(name)),
                                  add_blob(writer, (Slice){no_parameters, sizeof no_parameters}),
                                  token_of(TABLE_PARAM, 1)}});
}

Token metadata_writer_assembly_of(const MetadataWriter *writer, Token type)
{
    while (token_table(type) == TABLE_TYPE_REF)
        type = cell_of_row(writer, type, TYPE_REF_SCOPE);
    return type;
}

Slice metadata_writer_assembly_name(const MetadataWriter *writer, Token assembly)
{
    return slice_of(text_str(&writer->strings.bytes) +
                    cell_of_row(writer, assembly, ASSEMBLY_REF_NAME));
}

uint64_t metadata_writer_name_key(const MetadataWriter *writer, Token type)
{
    uint64_t key = 0;
    for (; token_table(type) == TABLE_TYPE_REF; type = cell_of_row(writer, type, TYPE_REF_SCOPE)) {
        const uint32_t name[] = {cell_of_row(writer, type, TYPE_NAME),
                                 cell_of_row(writer, type, TYPE_NAMESPACE)};
        key = map_hash_bytes(name, sizeof name, key);
    }
    return key;
}

static bool add_tables(const MetadataWriter *writer, Text *out)
{
    enum { VERSION = 2, WIDE_HEAPS = 7 };
    uint32_t counts[TABLE_COUNT] = {0};
    uint64_t present = 0;
    for (unsigned table = 0; table < TABLE_COUNT; table++) {
        if (writer->cells[table].count / MOST_COLUMNS > MOST_ROWS)
            return false;
        counts[table] = (uint32_t)(writer->cells[table].count / MOST_COLUMNS);
        present |= (uint64_t)(writer->cells[table].count > 0) << table;
    }
    metadata_add_number(out, 0, 4);
    metadata_add_number(out, VERSION | WIDE_HEAPS << 16 | 1 << 24, 4);
    metadata_add_number(out, present, 8);
    metadata_add_number(out, 0, 8); /* sorted */
    for (unsigned table = 0; table < TABLE_COUNT; table++)
        metadata_add_number(out, counts[table], present >> table & 1 ? 4 : 0);
    for (unsigned table = 0; table < TABLE_COUNT; table++)
        for (size_t at = 0; at < writer->cells[table].count; at += MOST_COLUMNS)
            image_encode_row(counts, (TableId)table, &writer->cells[table].items[at], out);
    return true;
}

static bool add_metadata(MetadataWriter *writer, Text *out)
{
    static const char root[] = "BSJB\1\0\1\0\0\0\0\0\14\0\0\0v4.0.30319\0\0\0\0\5";
    enum { ROOT_BYTES = 108 }; /* with the list of streams */
    Text tables = {0};
    Text module_id = {0};
    bool ok = add_tables(writer, &tables) && writer->user_strings.bytes.len <= MOST_ROWS;
    /* It follows from the content, so that the same inputs give the same file. */
    metadata_add_number(&module_id, map_hash_bytes(writer->code.data, writer->code.len, 0), 8);
    metadata_add_number(&module_id, map_hash_bytes(tables.data, tables.len, 0), 8);
    const struct {
        const char *name;
        Text *bytes;
    } streams[] = {{"#~", &tables},
                   {"#Strings", &writer->strings.bytes},
                   {"#US", &writer->user_strings.bytes},
                   {"#GUID", &module_id},
                   {"#Blob", &writer->blobs.bytes}};
    text_append(out, root, sizeof root);
    for (size_t i = 0, offset = ROOT_BYTES; i < COUNT_OF(streams); i++) {
        align(streams[i].bytes, 4);
        metadata_add_number(out, offset, 4);
        metadata_add_number(out, streams[i].bytes->len, 4);
        text_append(out, streams[i].name, strlen(streams[i].name) + 1);
        align(out, 4);
        offset += streams[i].bytes->len;
    }
    for (size_t i = 0; i < COUNT_OF(streams); i++)
        text_add_slice(out, text_slice(streams[i].bytes));
    text_free(&tables);
    text_free(&module_id);
    return ok;
}

typedef struct {
    uint16_t at; /* in the file */
    uint8_t bytes;
    size_t value;
} HeaderField;

/* A PE32 library with one section. All that is not listed is 0. */
static void add_pe_headers(Text *out, size_t content)
{
    enum {
        PE = 0x80,
        OPTIONAL = PE + 24,
        OPTIONAL_BYTES = 224,
        SECTION = OPTIONAL + OPTIONAL_BYTES
    };
    size_t padded = content + -content % FILE_ALIGNMENT;
    const HeaderField fields[] = {
        {0, 2, 0x5A4D}, /* MZ */
        {0x3C, 4, PE},
        {PE, 4, 0x4550},
        {PE + 4, 2, 0x14C}, /* any machine */
        {PE + 6, 2, 1},     /* sections */
        {PE + 20, 2, OPTIONAL_BYTES},
        {PE + 22, 2, 0x2022}, /* a library */
        {OPTIONAL, 2, 0x10B}, /* PE32 */
        {OPTIONAL + 4, 4, padded},
        {OPTIONAL + 20, 4, CODE_ADDRESS},
        {OPTIONAL + 28, 4, 0x10000000},   /* base */
        {OPTIONAL + 32, 4, CODE_ADDRESS}, /* alignment in memory */
        {OPTIONAL + 36, 4, FILE_ALIGNMENT},
        {OPTIONAL + 40, 2, 4}, /* version of the system */
        {OPTIONAL + 48, 2, 4}, /* and of the subsystem */
        {OPTIONAL + 56, 4, CODE_ADDRESS + content + -content % CODE_ADDRESS},
        {OPTIONAL + 60, 4, FILE_ALIGNMENT}, /* size of the headers */
        {OPTIONAL + 68, 2, 3},              /* console */
        {OPTIONAL + 92, 4, 16},             /* directories */
        {OPTIONAL + 96 + 8 * DIRECTORY_CLI, 4, CODE_ADDRESS},
        {OPTIONAL + 100 + 8 * DIRECTORY_CLI, 4, CLI_HEADER_BYTES},
        {SECTION, 4, 0x7865742E}, /* .tex */
        {SECTION + 4, 1, 't'},
        {SECTION + 8, 4, content},
        {SECTION + 12, 4, CODE_ADDRESS},
        {SECTION + 16, 4, padded},
        {SECTION + 20, 4, FILE_ALIGNMENT},
        {SECTION + 36, 4, 0x60000020}, /* readable code */
    };
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        metadata_add_number(out, 0, fields[i].at - out->len);
        metadata_add_number(out, fields[i].value, fields[i].bytes);
    }
    align(out, FILE_ALIGNMENT);
}

bool metadata_writer_finish(MetadataWriter *writer, Text *out)
{
    enum { IL_ONLY = 1, RUNTIME_2_5 = 0x50002 };
    uint32_t name = add_string(writer, slice_of("profile.mibc"));
    add_row(writer, (MetadataRow){TABLE_MODULE, {0, name, [MODULE_ID] = 1}});
    add_row(writer, (MetadataRow){TABLE_ASSEMBLY, {[ASSEMBLY_NAME] = name}});
    add_row(writer, (MetadataRow){TABLE_TYPE_DEF,
                                  {0, add_string(writer, slice_of("<Module>")), 0, 0,
                                   token_of(TABLE_FIELD, 1), token_of(TABLE_METHOD_DEF, 1)}});
    Text metadata = {0};
    bool ok = add_metadata(writer, &metadata) && writer->code.len + metadata.len < LARGEST_FILE;
    size_t before_metadata = CLI_HEADER_BYTES + writer->code.len;
    add_pe_headers(out, before_metadata + metadata.len);
    const size_t cli_header[CLI_HEADER_BYTES / 4] = {
        CLI_HEADER_BYTES, RUNTIME_2_5, CODE_ADDRESS + before_metadata, metadata.len, IL_ONLY};
    for (size_t i = 0; i < COUNT_OF(cli_header); i++)
        metadata_add_number(out, cli_header[i], 4);
    text_add_slice(out, text_slice(&writer->code));
    text_add_slice(out, text_slice(&metadata));
    align(out, FILE_ALIGNMENT);
    text_free(&metadata);
    return ok;
}
