#include "model/method/stable_name.h"

#include <ctype.h>
#include <string.h>

#include "model/core/array.h"
#include "model/native/il2cpp.h"

static size_t run_of(Slice text, const char *characters)
{
    size_t len = 0;
    while (len < text.len && text.data[len] && strchr(characters, text.data[len]))
        len++;
    return len;
}

/* The length of the changing part that starts here, or 0. */
static size_t changing_part(Slice rest)
{
    static const struct {
        const char *prefix, *digits;
        size_t least, most;
    } parts[] = {
        {"::h", "0123456789abcdef", 16, 16},
        {".llvm.", "0123456789", 1, 20},
        {".__uniq.", "0123456789", 1, 40},
        {".lto_priv.", "0123456789", 1, 9},
        {".constprop.", "0123456789", 1, 9},
        {".isra.", "0123456789", 1, 9},
        {".part.", "0123456789", 1, 9},
        {".cold.", "0123456789", 1, 9},
        {".cold", "", 0, 0},
    };
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (!slice_starts(rest, parts[i].prefix))
            continue;
        size_t digits = run_of(slice_from(rest, strlen(parts[i].prefix)), parts[i].digits);
        size_t len = strlen(parts[i].prefix) + digits;
        bool ends = len == rest.len || !isalnum((unsigned char)rest.data[len]);
        bool ends_symbol = len == rest.len || rest.data[len] == '.';
        if (digits >= parts[i].least && digits <= parts[i].most && (digits ? ends : ends_symbol))
            return len;
    }
    return 0;
}

bool stable_name_spell(Text *out, Slice symbol)
{
    size_t start = out->len;
    size_t whole = symbol.len;
    symbol.len = slice_find(symbol, " [clone ."); /* as a demangler spells those suffixes */
    size_t kept = 0;
    for (size_t at = 1; at < symbol.len; at++) {
        size_t skipped = symbol.data[at] == ':' || symbol.data[at] == '.'
                             ? changing_part(slice_from(symbol, at))
                             : 0;
        if (!skipped)
            continue;
        il2cpp_without_hashes(out, slice_from(slice_until(symbol, at), kept));
        kept = at + skipped;
        at = kept - 1;
    }
    il2cpp_without_hashes(out, slice_from(symbol, kept));
    return out->len - start != whole;
}
