/* The text that the runtime writes under DOTNET_WritePGOData. */
#include <string.h>

#include "loaders/pgo/content.h"
#include "loaders/pgo/pgo.h"
#include "model/core/unicode.h"
#include "model/method_name.h"
#include "model/profile_names.h"

#define START_MARK "*** START PGO Data"
#define END_MARK "*** END PGO Data"

enum { DEEPEST_TYPE = 64 };

typedef struct {
    Profile *profile;
    Slice rest, line; /* what is left of the file, and of its current line */
    size_t line_number;
    const char *expected; /* after a failure */
    Slice last_handle;
    int64_t last_handle_value;
    Text text;
} Dump;

/* Blank lines are passed over. False at the end of the file. */
static bool next_line(Dump *dump)
{
    dump->line = slice_of("");
    while (dump->rest.len && !dump->line.len) {
        const char *end = memchr(dump->rest.data, '\n', dump->rest.len);
        size_t len = end ? (size_t)(end - dump->rest.data) : dump->rest.len;
        dump->line = slice_trim(slice_until(dump->rest, len));
        dump->rest = slice_from(dump->rest, len + 1);
        dump->line_number++;
    }
    return dump->line.len > 0;
}

static bool take(Dump *dump, const char *word)
{
    if (!slice_starts(dump->line, word))
        return false;
    dump->line = slice_trim(slice_from(dump->line, strlen(word)));
    return true;
}

/* Decimal, or hexadecimal after 0x. A negative number wraps. */
static bool take_number(Dump *dump, const char *label, uint32_t *number)
{
    static const char digits[] = "0123456789abcdef";
    if (!take(dump, label))
        return false;
    bool negative = take(dump, "-");
    unsigned base = take(dump, "0x") ? 16 : 10;
    uint64_t value = 0;
    size_t len = 0;
    for (; len < dump->line.len && value <= UINT32_MAX; len++) {
        char c = dump->line.data[len];
        const char *digit = memchr(digits, c >= 'A' ? c | ' ' : c, base);
        if (!digit)
            break;
        value = value * base + (uint64_t)(digit - digits);
    }
    dump->line = slice_trim(slice_from(dump->line, len));
    *number = (uint32_t)(negative ? -value : value);
    return len > 0 && value <= UINT32_MAX;
}

/* From Box`1[[System.String, Assembly]], Assembly to Box`1[System.String]. Stops at the bracket
 * that closes an argument. */
static void add_qualified_type(Text *out, Slice *text, int depth)
{
    bool in_name = true;
    for (bool in_array = false; text->len; *text = slice_from(*text, 1)) {
        char c = text->data[0];
        if (c == ']' && !in_array)
            return;
        in_name &= c != ',' || in_array;
        if (!in_name)
            continue;
        if (slice_starts(*text, "[[") && depth < DEEPEST_TYPE) {
            do {
                text_add_char(out, text->data[0]);
                *text = slice_from(*text, 2);
                add_qualified_type(out, text, depth + 1);
                *text = slice_from(*text, 1);
            } while (slice_starts(*text, ",["));
            text_add_char(out, ']');
            continue;
        }
        in_array = c == '[' || (in_array && c != ']');
        *text = slice_from(*text, c == '\\' && text->len > 1);
        text_add_char(out, text->data[0]);
    }
}

static void note_framework_version(Profile *profile, Slice handle)
{
    static const char mark[] = "System.Private.CoreLib, Version=";
    Slice version = slice_from(handle, slice_find(handle, mark) + strlen(mark));
    size_t major = slice_find(version, ".");
    if (major < version.len && major < 4)
        profile->runtime =
            (ProfileFact){arena_printf(&profile->arena, ".NET %.*s.0", (int)major, version.data),
                          "its CoreLib types"};
}

static int64_t handle_value(Dump *dump, bool is_method)
{
    Slice type = dump->line;
    if (slice_is(type, "NULL") || slice_is(type, "UNKNOWN") || slice_is(type, "unknown"))
        return slice_is(type, "NULL") ? SLOT_EMPTY : SLOT_UNKNOWN;
    if (type.len == dump->last_handle.len && !memcmp(type.data, dump->last_handle.data, type.len))
        return dump->last_handle_value;
    dump->last_handle = type;
    if (!dump->profile->runtime.text)
        note_framework_version(dump->profile, type);
    Slice member = slice_until(type, is_method ? slice_find(type, "|@|") : 0);
    type = slice_from(type, is_method ? member.len + strlen("|@|") : 0);
    text_clear(&dump->text);
    add_qualified_type(&dump->text, &type, 0);
    text_add(&dump->text, is_method ? "::" : "");
    text_add_slice(&dump->text, member);
    return dump->last_handle_value = names_intern(dump->profile->names, text_slice(&dump->text));
}

static bool read_value(Dump *dump, RecordContent content)
{
    next_line(dump);
    if (content == HOLDS_TYPES || content == HOLDS_METHODS) {
        bool is_method = content == HOLDS_METHODS;
        dump->expected = is_method ? "MethodHandle:" : "TypeHandle:";
        if (!take(dump, dump->expected) || !dump->line.len)
            return false;
        profile_add_value(dump->profile, handle_value(dump, is_method));
        return true;
    }
    uint32_t low = 0;
    uint32_t high = 0;
    dump->expected = content == HOLDS_64 ? "the two halves of a count" : "a count";
    if (!take_number(dump, "", &low) || (content == HOLDS_64 && !take_number(dump, "", &high)))
        return false;
    profile_add_value(dump->profile, (int64_t)((uint64_t)high << 32 | low));
    return !dump->line.len;
}

static bool read_record(Dump *dump)
{
    uint32_t kind = 0;
    uint32_t offset = 0;
    uint32_t count = 0;
    uint32_t other = 0;
    dump->expected = "a Schema line";
    while (next_line(dump) && slice_is(dump->line, "None"))
        continue;
    if (!take(dump, "Schema") || !take_number(dump, "InstrumentationKind", &kind) ||
        !take_number(dump, "ILOffset", &offset) || !take_number(dump, "Count", &count) ||
        !take_number(dump, "Other", &other) || dump->line.len)
        return false;
    profile_add_record(dump->profile, kind, (int32_t)offset, (int32_t)other);
    for (; count && record_content(kind) != HOLDS_NOTHING; count--)
        if (!read_value(dump, record_content(kind)))
            return false;
    return true;
}

/* The dot before the member. A member that implements an interface explicitly holds dots itself;
 * generic arguments, nesting or a second "System." give most of those away. */
static size_t end_of_type(Slice name)
{
    size_t dot = name.len;
    size_t depth = 0;
    for (size_t at = 0; at < name.len; at++) {
        char c = name.data[at];
        depth += (size_t)(c == '[' || c == '<') - (size_t)(depth && (c == ']' || c == '>'));
        if (c != '.' || depth || at == 0 || name.data[at - 1] == '.')
            continue;
        dot = at;
        if (name.data[at - 1] == ']' || memchr(name.data, '+', at) ||
            slice_starts(slice_from(name, at), ".System.") ||
            slice_starts(slice_from(name, at), ".global::"))
            break;
    }
    return dot;
}

/* The current line starts with @@@. */
static bool read_method(Dump *dump)
{
    Names *names = dump->profile->names;
    ProfileMethod method = {.has_hashes = true};
    uint32_t records = 0;
    dump->expected = "a method's header, which starts with @@@";
    if (!take(dump, "@@@") || !take_number(dump, "codehash", &method.code_hash) ||
        !take_number(dump, "methodhash", &method.method_hash) ||
        !take_number(dump, "ilSize", &method.il_size) || !take_number(dump, "records", &records))
        return false;
    dump->expected = "MethodName:";
    if (!next_line(dump) || !take(dump, dump->expected))
        return false;
    size_t dot = end_of_type(dump->line);
    method.type = names_intern(names, slice_until(dump->line, dot < dump->line.len ? dot : 0));
    method.member = names_intern(names, slice_from(dump->line, dot < dump->line.len ? dot + 1 : 0));
    dump->expected = "Signature:";
    if (!next_line(dump) || !take(dump, dump->expected))
        return false;
    text_clear(&dump->text);
    profile_plain_signature(&dump->text, dump->line);
    method.signature = names_intern(names, text_slice(&dump->text));
    profile_add_method(dump->profile, method);
    for (; records; records--) {
        if (!read_record(dump)) {
            profile_drop_last_method(dump->profile);
            return false;
        }
    }
    return true;
}

static bool read_dump(Dump *dump, Input *input, Error *error)
{
    const char *start = dump->rest.data;
    const char *whole_until = start;
    bool ended = false;
    for (size_t dumps = 0; next_line(dump); whole_until = dump->rest.data) {
        if (slice_starts(dump->line, START_MARK) && dumps++)
            return error_set(error, "line %zu: a second dump starts here; give each its own file",
                             dump->line_number);
        ended |= slice_starts(dump->line, END_MARK);
        if (ended || slice_starts(dump->line, START_MARK) || slice_is(dump->line, "None") ||
            read_method(dump))
            continue;
        if (slice_trim(dump->rest).len || slice_starts(dump->line, END_MARK))
            return error_set(error,
                             "line %zu: expected %s; write the dump again, and do not edit it",
                             dump->line_number, dump->expected);
        break;
    }
    if (!ended)
        input->quality = (Quality){.truncated = true,
                                   .whole_bytes = (uint64_t)(whole_until - start),
                                   .cut_reason = "the END line is missing"};
    profile_finish(dump->profile);
    return true;
}

/* A dump that went through a Windows editor or shell may be UTF-16, which is put in `decoded`. */
static Slice as_utf8(Slice bytes, Text *decoded)
{
    bool big_endian = slice_starts(bytes, "\xFE\xFF");
    if (!big_endian && !slice_starts(bytes, "\xFF\xFE"))
        return slice_from(bytes, slice_starts(bytes, "\xEF\xBB\xBF") ? 3 : 0);
    utf8_add_utf16(decoded, (const uint8_t *)bytes.data + 2, bytes.len / 2 - 1, big_endian);
    return text_slice(decoded);
}

static bool load(const Loading *loading, Error *error)
{
    Dump dump = {.profile = loading->input->profile = profile_new(loading->names, FORM_TEXT)};
    loading->input->format_detail = "PGO text dump";
    Text file = {0};
    Text decoded = {0};
    bool ok = profile_read_content(loading, &file, error);
    if (ok) {
        dump.rest = as_utf8(text_slice(&file), &decoded);
        ok = read_dump(&dump, loading->input, error);
    }
    text_free(&file);
    text_free(&decoded);
    text_free(&dump.text);
    return ok;
}

static bool recognise(Slice head)
{
    enum { ENOUGH = 256 };
    Text decoded = {0};
    bool found = slice_starts(slice_trim(as_utf8(slice_until(head, ENOUGH), &decoded)), START_MARK);
    text_free(&decoded);
    return found;
}

const Format pgo_text_format = {"pgo-text", recognise, load};
