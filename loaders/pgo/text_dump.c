/* The text that the runtime writes under DOTNET_WritePGOData. */
#include <string.h>

#include "loaders/io/scan.h"
#include "loaders/io/text_table.h"
#include "loaders/pgo/content.h"
#include "loaders/pgo/pgo.h"
#include "model/pgo/names.h"

#define START_MARK "*** START PGO Data"
#define END_MARK "*** END PGO Data"

enum { DEEPEST_TYPE = 64 };

typedef struct {
    Profile *profile;
    Quality *quality;
    LineReader lines;
    Slice line;           /* what is left of the current one */
    const char *expected; /* after a failure */
    Text last_handle;     /* most slots repeat the one before */
    int64_t last_handle_value;
    NameId last_handle_line;
    Text text;
} ProfileDump;

/* False at the end of the file. */
static bool next_line(ProfileDump *dump)
{
    bool found = line_reader_next_filled(&dump->lines, &dump->line);
    dump->line = found ? slice_trim(dump->line) : slice_of("");
    return found;
}

static bool take(ProfileDump *dump, const char *word)
{
    bool found = slice_take_prefix(&dump->line, word);
    dump->line = slice_trim(dump->line);
    return found;
}

/* Decimal, or hexadecimal after 0x. A negative number wraps. */
static bool take_number(ProfileDump *dump, const char *label, uint32_t *number)
{
    if (!take(dump, label))
        return false;
    bool negative = take(dump, "-");
    Slice word = scan_word(&dump->line);
    uint64_t value = 0;
    bool ok = slice_starts(word, "0x") ? scan_hex(word, &value) : scan_whole(word, &value);
    dump->line = slice_trim(dump->line);
    *number = (uint32_t)(negative ? -value : value);
    return ok && value <= UINT32_MAX;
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

static int64_t handle_value(ProfileDump *dump, bool is_method)
{
    Slice type = dump->line;
    if (slice_is(type, "NULL") || slice_is(type, "UNKNOWN") || slice_is(type, "unknown"))
        return slice_is(type, "NULL") ? SLOT_EMPTY : SLOT_UNKNOWN;
    if (slice_equal(type, (Slice){dump->last_handle.data, dump->last_handle.len}))
        return dump->last_handle_value;
    text_clear(&dump->last_handle);
    text_add_slice(&dump->last_handle, type);
    dump->last_handle_line = names_intern(dump->profile->names, type);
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

static bool read_value(ProfileDump *dump, RecordContent content)
{
    next_line(dump);
    if (content == HOLDS_TYPES || content == HOLDS_METHODS) {
        bool is_method = content == HOLDS_METHODS;
        dump->expected = is_method ? "MethodHandle:" : "TypeHandle:";
        if (!take(dump, dump->expected) || !dump->line.len)
            return false;
        int64_t value = handle_value(dump, is_method);
        profile_add_handle(dump->profile, value, dump->last_handle_line);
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

static bool read_record(ProfileDump *dump)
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
static bool read_method(ProfileDump *dump)
{
    Names *names = dump->profile->names;
    ProfileMethod method = {.has_hashes = true, .has_code_hash = true};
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
        if (!read_record(dump) || dump->lines.unended) { /* a last number may lack digits */
            profile_drop_last_method(dump->profile);
            return false;
        }
    }
    return true;
}

/* Moves past the START line, which a few lines of title may precede. */
static bool find_start(LineReader *lines)
{
    Slice line;
    for (int n = 0; n <= MOST_TITLE_LINES && line_reader_next_filled(lines, &line) &&
                    !text_table_is_code_fence(line);
         n++)
        if (slice_starts(slice_trim(line), START_MARK))
            return true;
    return false;
}

static bool read_dump(ProfileDump *dump, Error *error)
{
    bool ended = false;
    uint64_t whole_bytes = 0;
    for (find_start(&dump->lines); next_line(dump); whole_bytes = dump->lines.taken) {
        if (slice_starts(dump->line, START_MARK))
            return line_error(error, dump->lines.number,
                              "a second dump starts here; give each its own file");
        ended |= slice_starts(dump->line, END_MARK);
        if (ended || slice_is(dump->line, "None") || read_method(dump))
            continue;
        uint64_t number = dump->lines.number;
        if (slice_starts(dump->line, END_MARK) || next_line(dump))
            return line_error(error, number,
                              "expected %s; write the dump again, and do not edit it",
                              dump->expected);
        break;
    }
    if (!ended)
        *dump->quality = (Quality){true, whole_bytes, .cut_reason = "the END line is missing"};
    profile_finish(dump->profile);
    return line_reader_check(&dump->lines, error);
}

static bool parse(void *context, Slice content, Error *error)
{
    ProfileDump *dump = context;
    dump->lines = line_reader_of_bytes(content);
    bool ok = read_dump(dump, error);
    line_reader_free(&dump->lines);
    return ok;
}

static bool load(const Loading *loading, Error *error)
{
    ProfileDump dump = {.profile = loading->input->profile = profile_new(loading->names, FORM_TEXT),
                        .quality = &loading->input->quality};
    loading->input->format_detail = "PGO text dump";
    bool ok = content_parse(loading, parse, &dump, error);
    text_free(&dump.last_handle);
    text_free(&dump.text);
    return ok;
}

static bool recognise(Slice head)
{
    LineReader lines = line_reader_of_bytes(head);
    bool found = find_start(&lines);
    line_reader_free(&lines);
    return found;
}

const Format pgo_text_format = {"pgo-text", recognise, load};
