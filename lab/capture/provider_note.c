#include "lab/capture/provider_note.h"

#include <inttypes.h>

#include "lab/files/encode.h"
#include "loaders/clr/schemas.h"
#include "loaders/io/encoding.h"
#include "loaders/nettrace/blocks.h"

enum { UNUSED_METADATA_ID = 0x7FFFFFFF, LONGEST_TEXT = 30000, V4_BLOCK_HEADER = 20 };

void provider_note_spell(const Providers *providers, Text *out)
{
    for (size_t i = 0; i < providers->list.count; i++) {
        const Provider *provider = &providers->list.items[i];
        text_printf(out, "%s%s:0x%" PRIX64 ":%u", i ? "," : "", provider->name, provider->keywords,
                    provider->level);
    }
}

static void encode_utf16(Text *out, Slice text)
{
    encoding_convert(text, true, ENCODING_UTF8, ENCODING_UTF16_LE, out);
    encode_uint(out, 0, 2);
}

static void encode_v6(Slice text, Text *out)
{
    Text row = {0};
    encode_varint(&row, UNUSED_METADATA_ID);
    encode_counted(&row, slice_of(ASKED_PROVIDERS));
    encode_varint(&row, 1);
    encode_counted(&row, text);
    encode_uint(&row, 0, 4); /* no fields, and no further items */
    encode_uint(out, (row.len + 4) | (uint32_t)BLOCK_METADATA << 24, 4);
    encode_uint(out, 0, 2);
    encode_uint(out, row.len, 2);
    text_add_slice(out, text_slice(&row));
    text_free(&row);
}

/* The stream's later blocks are aligned to 4 bytes of the file, so this one's length is a multiple
 * of 4. The slack goes into the row's time, a zero that is spelled with 1 to 4 bytes. */
static void encode_v4(Slice text, uint64_t offset, Text *out)
{
    enum { COMPRESSED_ROWS = 1 };
    static const char head[] = "\5\5\1\2\0\0\0\2\0\0\0\15\0\0\0MetadataBlock\6";
    Text payload = {0};
    Text rest = {0};
    encode_uint(&payload, UNUSED_METADATA_ID, 4);
    encode_utf16(&payload, slice_of(ASKED_PROVIDERS));
    encode_uint(&payload, 1, 4);
    encode_utf16(&payload, text);
    encode_uint(&payload, 0, 8); /* keywords */
    encode_uint(&payload, 0, 8); /* version and level */
    encode_uint(&payload, 0, 4); /* no fields */
    encode_counted(&rest, text_slice(&payload));

    size_t start = out->len;
    size_t padding = -(offset + sizeof head - 1 + 4) & 3;
    size_t body = V4_BLOCK_HEADER + 2 + rest.len;
    size_t slack = -(sizeof head - 1 + 4 + padding + body + 1) & 3;
    text_append(out, head, sizeof head - 1);
    encode_uint(out, body + slack, 4);
    encode_uint(out, 0, -(offset + out->len - start) & 3);
    encode_uint(out, V4_BLOCK_HEADER | COMPRESSED_ROWS << 16, 4);
    encode_uint(out, 0, 8); /* the first and the last time */
    encode_uint(out, 0, 8);
    encode_uint(out, HAS_PAYLOAD_SIZE, 1);
    encode_uint(out, 0x808080, slack);
    encode_uint(out, 0, 1);
    text_add_slice(out, text_slice(&rest));
    text_add_char(out, '\6');
    text_free(&payload);
    text_free(&rest);
}

void provider_note_encode(Slice text, unsigned version, uint64_t offset, Text *out)
{
    if (text.len > LONGEST_TEXT)
        return;
    if (version == 6)
        encode_v6(text, out);
    else
        encode_v4(text, offset, out);
}
