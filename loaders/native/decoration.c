#include "loaders/native/decoration.h"

#include <ctype.h>
#include <string.h>

enum { MOST_SCOPES = 16 };

/* _name, _name@8 and @name@8 are x86's C names; name@@8 is a __vectorcall. */
static void add_c_name(Text *out, Slice name, InstructionSet machine)
{
    size_t at = slice_find_last(name, '@');
    if (machine == MACHINE_X86 && (slice_starts(name, "_") || slice_starts(name, "@")) &&
        name.len > 1) {
        name = slice_from(name, 1);
        at -= at > 0;
    }
    if (at && at + 1 < name.len && isdigit((unsigned char)name.data[at + 1]))
        name.len = at - (name.data[at - 1] == '@');
    text_add_slice(out, name);
}

bool decoration_remove(Text *out, const char *symbol, InstructionSet machine)
{
    Slice rest = slice_of(symbol);
    if (!slice_starts(rest, "?")) {
        add_c_name(out, rest, machine);
        return true;
    }
    bool constructs = slice_starts(rest, "??0");
    bool destroys = slice_starts(rest, "??1");
    rest = slice_from(rest, constructs || destroys ? 3 : 1);
    Slice parts[MOST_SCOPES];
    size_t count = 0;
    for (; !slice_starts(rest, "@"); rest = slice_from(rest, parts[count++].len + 1)) {
        if (!rest.len || count == MOST_SCOPES || strchr("?0123456789", rest.data[0]))
            return false;
        parts[count] = slice_until(rest, slice_find(rest, "@"));
    }
    for (size_t i = count; i-- > 0;)
        text_printf(out, "%.*s%s", (int)parts[i].len, parts[i].data, i ? "::" : "");
    if (count && (constructs || destroys))
        text_printf(out, "::%s%.*s", destroys ? "~" : "", (int)parts[0].len, parts[0].data);
    return count > 0;
}

/* A class that is never deleted as an array has one deleting destructor for both uses. */
bool decoration_alias_of(Text *out, const char *symbol)
{
    if (!slice_starts(slice_of(symbol), "??_E"))
        return false;
    text_printf(out, "??_G%s", symbol + strlen("??_E"));
    return true;
}
