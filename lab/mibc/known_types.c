#include "lab/mibc/known_types.h"

static NameId short_name(Names *names, Slice name)
{
    size_t plus = slice_find_last(name, '+');
    return names_intern(names, slice_from(name, plus < name.len ? plus + 1 : 0));
}

static NameId namespace_of(Names *names, Slice name)
{
    name = slice_until(name, MIN(slice_find(name, "+"), slice_find(name, "<")));
    size_t dot = slice_find_last(name, '.');
    return names_intern(names, slice_until(name, dot < name.len ? dot : 0));
}

static bool is_core(const KnownTypes *known, NameId assembly)
{
    return assembly != NO_ID && slice_is(names_slice(known->names, assembly), CORE_LIBRARY);
}

void known_types_add(KnownTypes *known, NameId assembly, NameId name)
{
    if (!assembly || !name || ++*map_slot(&known->seen, map_pair(assembly, name)))
        return;
    Slice text = names_slice(known->names, name);
    uint32_t *first = map_slot(&known->first_by_short_name, short_name(known->names, text));
    ARRAY_PUSH(known->types, (KnownType){assembly, name, *first});
    *first = (uint32_t)known->types.count - 1;
    /* Most of a namespace that the core library shares with others is its own. */
    uint32_t *home = map_slot(&known->assembly_by_namespace, namespace_of(known->names, text));
    if (*home == NO_ID || is_core(known, assembly))
        *home = assembly;
    else if (*home != assembly && !is_core(known, *home))
        *home = 0;
}

static bool guess_by_namespace(KnownTypes *known, TypeDefinition *type)
{
    NameId home = map_get(&known->assembly_by_namespace, namespace_of(known->names, type->name));
    if (!home || home == NO_ID)
        return false;
    type->assembly = names_slice(known->names, home);
    known->has_guessed = true;
    return true;
}

/* The only type of that name in the method's assembly, or else the only one at all. Many types
 * share the name of a nested one, so that must be of the method's assembly. */
static bool find(TypeFinder *base, TypeDefinition *type, bool is_of_signature)
{
    KnownTypes *known = (KnownTypes *)base;
    if (type->assembly.len)
        return true;
    bool may_be_nested = is_of_signature && !namespace_of(known->names, type->name);
    /* The core library refers to no other. */
    bool in_core = is_core(known, known->assembly);
    if (in_core && !may_be_nested) {
        type->assembly = slice_of(CORE_LIBRARY);
        return true;
    }
    const KnownType *found[2] = {NULL, NULL}; /* of other assemblies, and of its own */
    size_t counts[2] = {0, 0};
    for (uint32_t at = map_get(&known->first_by_short_name, short_name(known->names, type->name));
         at != NO_ID; at = known->types.items[at].next) {
        const KnownType *each = &known->types.items[at];
        if (may_be_nested || slice_equal(names_slice(known->names, each->name), type->name)) {
            found[each->assembly == known->assembly] = each;
            counts[each->assembly == known->assembly]++;
        }
    }
    bool is_own = counts[true] > 0;
    if (!may_be_nested && !counts[is_own])
        return guess_by_namespace(known, type);
    if (counts[is_own] != 1 || (may_be_nested && counts[false] && !(is_own && in_core)))
        return false;
    known->has_guessed |= may_be_nested;
    type->assembly = names_slice(known->names, found[is_own]->assembly);
    type->name = names_slice(known->names, found[is_own]->name);
    return true;
}

KnownTypes known_types_start(Names *names)
{
    return (KnownTypes){{find}, .names = names};
}

void known_types_free(KnownTypes *known)
{
    ARRAY_FREE(known->types);
    map_free(&known->first_by_short_name);
    map_free(&known->seen);
    map_free(&known->assembly_by_namespace);
}
