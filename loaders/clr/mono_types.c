#include "loaders/clr/mono_types.h"

/* No real type is this deep, and each level is looked up whole. */
enum { DEEPEST_NAMESPACE = 32 };

/* A "<" that starts a name, as in <>c, opens no arguments. */
static Slice without_arguments(Slice type)
{
    for (size_t at = 1; at < type.len; at++)
        if (type.data[at] == '<' && type.data[at - 1] != '.' && type.data[at - 1] != '<')
            return slice_until(type, at);
    return type;
}

static uint32_t *slot_of(MonoTypes *types, Slice name)
{
    if (!types->names)
        types->names = names_new();
    return map_slot(&types->known, names_intern(types->names, name));
}

void mono_types_add(MonoTypes *types, Slice type)
{
    *slot_of(types, without_arguments(type)) = 1;
}

Slice mono_types_mark_nesting(MonoTypes *types, Slice type)
{
    text_clear(&types->marked);
    text_add_slice(&types->marked, type);
    Slice path = without_arguments(type);
    bool nested = false;
    int depth = 0;
    for (size_t at = 0; at < path.len && depth < DEEPEST_NAMESPACE; at++) {
        /* The compiler's own types are nested, and may have dots in their brackets. */
        if (path.data[at] == '<')
            break;
        if (path.data[at] != '.')
            continue;
        depth++;
        nested = nested || slice_starts(slice_from(path, at), ".<") ||
                 *slot_of(types, slice_until(path, at)) != NO_ID;
        if (nested)
            types->marked.data[at] = '+';
    }
    return text_slice(&types->marked);
}

void mono_types_free(MonoTypes *types)
{
    names_free(types->names);
    map_free(&types->known);
    text_free(&types->marked);
}
