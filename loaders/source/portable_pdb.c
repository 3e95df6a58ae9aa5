#include "loaders/source/portable_pdb.h"

#define ZLIB_CONST
#include <zlib.h>

#include "loaders/clr/fields.h"
#include "loaders/native/pe.h"

enum { LARGEST_PDB = 512 << 20, LONGEST_PATH = 4096, BEST_DEFLATE_RATIO = 1032 };
enum { DOCUMENT_NAME, DOCUMENT_CHECKSUM = 2 };
enum { METHOD_DOCUMENT, METHOD_POINTS };
enum { CUSTOM_PARENT, CUSTOM_KIND, CUSTOM_VALUE };

bool portable_pdb_recognise(Slice head)
{
    return slice_starts(head, "BSJB");
}

/* The size that it unpacks to, then raw deflate. */
static bool unpack(Cursor packed, Text *out)
{
    uint32_t size = cursor_u32(&packed);
    Slice stream = cursor_slice(&packed, cursor_left(&packed));
    z_stream zlib = {.next_in = (const Bytef *)stream.data, .avail_in = (uInt)stream.len};
    text_clear(out);
    if (!size || size > LARGEST_PDB || size / BEST_DEFLATE_RATIO > stream.len ||
        inflateInit2(&zlib, -MAX_WBITS) != Z_OK)
        return false;
    zlib.next_out = (Bytef *)text_room(out, size);
    zlib.avail_out = size;
    bool ok = inflate(&zlib, Z_FINISH) == Z_STREAM_END && !zlib.avail_out;
    inflateEnd(&zlib);
    text_truncate(out, ok ? size : 0);
    return ok;
}

/* A name is a separator, and then the blobs that it joins. */
static const SourceFile *file_of(PortablePdb *pdb, uint32_t row)
{
    Token document = token_of(TABLE_DOCUMENT, row);
    if (row != token_row(document) || !image_has_row(&pdb->image, document))
        return NULL;
    SourceFile *file = &pdb->files[row - 1];
    if (file->path)
        return file;
    Text path = {0};
    Cursor name = image_blob(&pdb->image, document, DOCUMENT_NAME);
    char separator = (char)cursor_u8(&name);
    for (bool first = true; cursor_left(&name) && path.len < LONGEST_PATH; first = false) {
        Cursor part = cursor_at(pdb->image.blobs, cursor_compressed(&name));
        text_append(&path, &separator, separator && !first);
        text_add_slice(&path,
                       slice_until(cursor_slice(&part, cursor_compressed(&part)), LONGEST_PATH));
    }
    Cursor checksum = image_blob(&pdb->image, document, DOCUMENT_CHECKSUM);
    *file = (SourceFile){arena_strdup(&pdb->arena, text_str(&path)),
                         cursor_slice(&checksum, cursor_left(&checksum))};
    text_free(&path);
    return file;
}

/* The sign is in the lowest bit, and the rest is as wide as the encoding. */
static uint32_t read_signed(Cursor *blob)
{
    size_t start = blob->pos;
    uint32_t value = cursor_compressed(blob);
    size_t length = blob->pos - start;
    return (value >> 1) - ((value & 1) << (length == 1 ? 6 : length == 2 ? 13 : 28));
}

static bool read_points(PortablePdb *pdb, Token method)
{
    Cursor blob = image_blob(&pdb->image, method, METHOD_POINTS);
    if (!cursor_left(&blob))
        return true;
    cursor_compressed(&blob); /* the signature of its locals */
    uint32_t document = token_row(image_cell(&pdb->image, method, METHOD_DOCUMENT));
    SequencePoint point = {.file = file_of(pdb, document ? document : cursor_compressed(&blob))};
    uint32_t last_line = 0;
    while (cursor_left(&blob) && point.file) {
        uint32_t step = cursor_compressed(&blob);
        if (!step && pdb->points.count) {
            point.file = file_of(pdb, cursor_compressed(&blob));
            continue;
        }
        point.il_offset += step;
        uint32_t more_lines = cursor_compressed(&blob);
        bool is_hidden = !cursor_compressed(&blob) && !more_lines; /* it spans no column */
        if (!is_hidden) {
            last_line = last_line ? last_line + read_signed(&blob) : cursor_compressed(&blob);
            cursor_compressed(&blob); /* the column */
        }
        point.line = is_hidden ? 0 : last_line;
        point.end_line = point.line + more_lines;
        ARRAY_PUSH(pdb->points, point);
    }
    return !blob.failed && point.file;
}

static SequencePoints points_of(ManagedSymbols *base, uint32_t token)
{
    PortablePdb *pdb = (PortablePdb *)base;
    if (token != pdb->token) {
        pdb->token = token;
        pdb->points.count = 0;
        if (token_table(token) == TABLE_METHOD_DEF &&
            !read_points(pdb, token_of(TABLE_METHOD_DEBUG, token_row(token))))
            pdb->points.count = 0;
    }
    return (SequencePoints){pdb->points.items, pdb->points.count};
}

static bool read_embedded(const OpenFile *file, Text *out, Error *error)
{
    Pe pe;
    bool ok = pe_open(&pe, file, error);
    Cursor record = ok ? pe_debug_record(&pe, DEBUG_EMBEDDED_PDB, LARGEST_PDB) : (Cursor){0};
    if (ok && !record.size)
        ok = error_set(error, "%s", "");
    ok = ok && ((slice_is(cursor_slice(&record, 4), "MPDB") && unpack(record, out)) ||
                error_set(error, "the PDB that it embeds is damaged"));
    pe_close(&pe);
    return ok;
}

static bool read_bytes(const OpenFile *file, Text *out, Error *error)
{
    char magic[4] = "";
    Slice head = {magic, open_file_read(file, 0, magic, sizeof magic) ? sizeof magic : 0};
    if (slice_starts(head, "MZ"))
        return read_embedded(file, out, error);
    if (slice_is(head, "Micr"))
        return error_set(error, "it is a Windows PDB, and lines need DebugType portable");
    if (!portable_pdb_recognise(head))
        return error_set(error, "it is not a portable PDB");
    size_t size = (size_t)file->size;
    if (file->size > LARGEST_PDB || !open_file_read(file, 0, text_room(out, size), size))
        return error_set(error, "it is larger than 512 MB, or changed while it was read");
    text_truncate(out, size);
    return true;
}

PortablePdb *portable_pdb_read(const OpenFile *file, Error *error)
{
    PortablePdb *pdb = xcalloc(1, sizeof *pdb);
    pdb->base.points = points_of;
    bool ok = read_bytes(file, &pdb->bytes, error) &&
              ((image_open_metadata(&pdb->image, text_slice(&pdb->bytes)) &&
                pdb->image.pdb.len >= GUID_BYTES) ||
               error_set(error, "it is damaged or cut short"));
    if (!ok) {
        portable_pdb_free(pdb);
        return NULL;
    }
    Cursor id = cursor_at(pdb->image.pdb, 0);
    fields_add_guid(&id, &pdb->build);
    pdb->files = xcalloc(pdb->image.tables[TABLE_DOCUMENT].row_count + 1, sizeof *pdb->files);
    return pdb;
}

void portable_pdb_free(PortablePdb *pdb)
{
    if (!pdb)
        return;
    text_free(&pdb->build);
    text_free(&pdb->bytes);
    free(pdb->files);
    ARRAY_FREE(pdb->points);
    arena_free(&pdb->arena);
    free(pdb);
}

bool portable_pdb_source(PortablePdb *pdb, Slice checksum, Text *out)
{
    static const Slice embedded_source = {
        "\x1B\x57\x8A\x0E\x26\x69\x6E\x46\xB4\xAD\x8A\xB0\x46\x11\xF5\xFE", GUID_BYTES};
    const Image *image = &pdb->image;
    for (Token row = token_of(TABLE_CUSTOM_DEBUG, 1); image_has_row(image, row); row++) {
        Token parent = image_cell(image, row, CUSTOM_PARENT);
        size_t kind_at = (size_t)(image_cell(image, row, CUSTOM_KIND) - 1) * GUID_BYTES;
        if (token_table(parent) != TABLE_DOCUMENT ||
            !slice_equal(slice_until(slice_from(image->guids, kind_at), GUID_BYTES),
                         embedded_source))
            continue;
        Cursor stated = image_blob(image, parent, DOCUMENT_CHECKSUM);
        if (!checksum.len || !slice_equal(cursor_slice(&stated, cursor_left(&stated)), checksum))
            continue;
        Cursor value = image_blob(image, row, CUSTOM_VALUE);
        if (u32_at(value, 0))
            return unpack(value, out);
        cursor_u32(&value); /* a short file is not packed */
        text_clear(out);
        text_add_slice(out, cursor_slice(&value, cursor_left(&value)));
        return true;
    }
    return false;
}
