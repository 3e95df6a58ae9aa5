/* The live objects of one process at one collection. Objects are columns, by index. */
#pragma once

#include "model/core/array.h"
#include "model/core/names.h"

/* A type that no event names is called this, and then its id. */
#define NAMELESS_TYPE "[type 0x"

/* Types that share a name are one. */
typedef struct {
    NameId name; /* as the runtime gives it */
    uint64_t count, bytes, references;
} HeapType;

/* Of two paths of one length, that from the earlier kind is shown. */
typedef enum {
    ROOT_STATIC,
    ROOT_STACK,
    ROOT_HANDLE,
    ROOT_PINNED,
    ROOT_FINALIZER,
    ROOT_OTHER
} RootKind;

typedef struct {
    uint32_t object;
    RootKind kind;
    NameId field; /* of a static */
} HeapRoot;

/* With this bit, the rest of a size is an index into `large_sizes`. */
#define LARGE_SIZE 0x80000000U

typedef struct HeapReach HeapReach;

typedef struct {
    uint32_t process;
    int64_t time;
    const char *gap; /* why it is incomplete; NULL when it is whole */
    uint64_t objects, bytes, references;
    uint64_t unnamed; /* objects whose type no event names */
    ARRAY(HeapType) types;

    /* The graph, which an incomplete dump lacks. Object n refers to the targets from
     * first_target[n] up to first_target[n + 1]. */
    IdList type_of, sizes, first_target, targets;
    ARRAY(uint64_t) large_sizes;
    ARRAY(HeapRoot) roots; /* strong ones only */

    HeapReach *reach; /* kept by the analysis once it has been asked for */
    void (*free_reach)(HeapReach *reach);
} HeapDump;

typedef ARRAY(HeapDump) HeapDumps;

static inline uint64_t heap_object_size(const HeapDump *dump, uint32_t object)
{
    uint32_t size = dump->sizes.items[object];
    return size & LARGE_SIZE ? dump->large_sizes.items[size & ~LARGE_SIZE] : size;
}

const char *root_kind_name(RootKind kind);
void heap_add_object(HeapDump *dump, uint32_t type, uint64_t size);
void heap_drop_graph(HeapDump *dump);
void heap_dumps_free(HeapDumps *dumps);
