/* The subject's stacks as a gzipped pprof profile. */
#include <math.h>
#include <string.h>

#define ZLIB_CONST
#include <zlib.h>

#include "model/cost/call_tree.h"
#include "model/cost/pprof_fields.h"
#include "views/output/output.h"

static void add_varint(Text *out, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        text_add_char(out, (char)(value | 0x80));
    text_add_char(out, (char)value);
}

static void add_number(Text *out, unsigned field, uint64_t value)
{
    add_varint(out, field << 3);
    add_varint(out, value);
}

/* Empties `message`. */
static void add_message(Text *out, unsigned field, Text *message)
{
    add_varint(out, field << 3 | WIRE_BYTES);
    add_varint(out, message->len);
    text_add_slice(out, text_slice(message));
    text_clear(message);
}

static void add_frames(Text *profile, const Centers *centers, Names *strings)
{
    Text message = {0};
    Text line = {0};
    add_number(&message, ENTRY_ID, 1);
    add_number(&message, MAPPING_HAS_FUNCTIONS, 1);
    add_message(profile, PROFILE_MAPPING, &message);
    for (size_t i = 0; i < centers->list.count; i++) {
        add_number(&message, ENTRY_ID, i + 1);
        add_number(&message, FUNCTION_NAME,
                   names_intern(strings, slice_of(centers->list.items[i].name)));
        add_number(&message, FUNCTION_FILE,
                   names_intern(strings, slice_of(centers->list.items[i].module)));
        add_message(profile, PROFILE_FUNCTION, &message);
        add_number(&message, ENTRY_ID, i + 1);
        add_number(&message, LOCATION_MAPPING, 1);
        add_number(&line, LINE_FUNCTION, i + 1);
        add_message(&message, LOCATION_LINE, &line);
        add_message(profile, PROFILE_LOCATION, &message);
    }
    text_free(&message);
    text_free(&line);
}

static void add_samples(Text *profile, const CallTree *tree, Names *strings)
{
    /* Values are whole numbers, so time goes as nanoseconds. */
    Unit unit = tree->sides[SIDE_SUBJECT].measure->unit;
    bool is_time = unit == UNIT_MS;
    Text message = {0};
    Text locations = {0};
    IdList path = {0};
    add_number(&message, TYPE_NAME,
               names_intern(strings, slice_of(is_time               ? "time"
                                              : unit == UNIT_BYTE   ? "alloc_space"
                                              : unit == UNIT_SAMPLE ? "samples"
                                                                    : unit_name(unit))));
    add_number(&message, TYPE_UNIT,
               names_intern(strings, slice_of(is_time             ? "nanoseconds"
                                              : unit == UNIT_BYTE ? "bytes"
                                                                  : "count")));
    add_message(profile, PROFILE_SAMPLE_TYPE, &message);
    for (CallId call = ROOT_CALL; stacks_next_path(tree, &call, &path);) {
        for (size_t i = 0; i < path.count; i++)
            add_varint(&locations, path.items[i] + 1U);
        add_message(&message, SAMPLE_LOCATIONS, &locations);
        add_number(&message, SAMPLE_VALUES,
                   (uint64_t)llround(tree->calls.items[call].cost.self[SIDE_SUBJECT] *
                                     (is_time ? 1e6 : 1)));
        add_message(profile, PROFILE_SAMPLE, &message);
    }
    text_free(&message);
    text_free(&locations);
    ARRAY_FREE(path);
}

static void write_gzipped(Slice bytes, FILE *out)
{
    enum { GZIP_WRAPPER = 16, MEMORY_LEVEL = 8 };
    unsigned char packed[1 << 15];
    z_stream stream = {0};
    if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, MAX_WBITS + GZIP_WRAPPER,
                     MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
        alloc_fail();
    for (int result = Z_OK; result == Z_OK;) {
        uInt offered = (uInt)MIN(bytes.len, sizeof packed);
        stream.next_in = (const Bytef *)bytes.data;
        stream.avail_in = offered;
        stream.next_out = packed;
        stream.avail_out = sizeof packed;
        result = deflate(&stream, offered == bytes.len ? Z_FINISH : Z_NO_FLUSH);
        bytes = slice_from(bytes, offered - stream.avail_in);
        fwrite(packed, 1, sizeof packed - stream.avail_out, out);
    }
    deflateEnd(&stream);
}

void pprof_write(const Outline *outline, FILE *out)
{
    const CallTree *tree = outline->page->call_tree;
    Names *strings = names_new();
    Text profile = {0};
    Text string = {0};
    add_samples(&profile, tree, strings);
    add_frames(&profile, &tree->centers, strings);
    for (NameId id = 0; id < names_count(strings); id++) {
        display_add(&string, names_slice(strings, id), CHARSET_UTF8);
        add_message(&profile, PROFILE_STRING, &string);
    }
    write_gzipped(text_slice(&profile), out);
    text_free(&profile);
    text_free(&string);
    names_free(strings);
}
