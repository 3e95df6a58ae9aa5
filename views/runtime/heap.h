/* The state of a heap page. */
#pragma once

#include "model/runtime/heap_reach.h"
#include "views/runtime/shared.h"

/* A side that lacks the type has it with a count of 0. */
typedef struct {
    HeapType now, base;
    uint32_t index;   /* among the dump's types, or NO_ID */
    bool is_unpaired; /* it has only an id, which means another type on the other side */
} TypeRow;

typedef struct {
    const Trace *trace;
    HeapDump *dump;
    const HeapDump *base; /* may be NULL */
    size_t number;        /* of the dump in its trace, from 1 */
    ARRAY(TypeRow) types;
} HeapState;

static inline const HeapState *heap_state(const Page *page)
{
    return page->state;
}

/* Appends a type's name as C# spells it, without namespaces. */
void heap_add_short_name(const HeapState *state, NameId name, Text *out);
/* "static Cache", or the kind alone. */
void heap_add_root(const HeapState *state, const HeapRoot *root, Text *out);
/* The root, then each type down to the object. */
void heap_add_path(const HeapState *state, const HeapPath *path, bool for_people, Text *out);
/* "+1,200", or "-2.6 MB". */
void heap_add_change(Text *out, double change, bool of_bytes);

void heap_show_types(Page *page);
void heap_show_roots(Page *page);
