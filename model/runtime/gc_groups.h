/* Collections added up by what caused them, or by what they collected. */
#pragma once

#include "model/runtime/gc_figures.h"

typedef enum { GC_BY_TRIGGER, GC_BY_REASON, GC_BY_GENERATION } GcGrouping;

typedef struct {
    uint64_t collections;
    int64_t paused, most; /* in all, and for one collection */
    double share;         /* of the time */
} GcGroupCost;

typedef struct {
    const char *name;
    GcGroupCost now, base;
} GcGroup;

/* A zeroed value is empty. */
typedef struct {
    Names *names;
    ARRAY(GcGroup) list;
} GcGroups;

const Method *gc_trigger(const Trace *trace, const Collection *collection); /* may be NULL */
/* Each result may lie in `scratch`. */
const char *gc_describe_reason(const Collection *collection, Text *scratch);
const char *gc_group_name(const Trace *trace, const Collection *collection, GcGrouping by,
                          Text *scratch);
void gc_groups_add(GcGroups *groups, const Trace *trace, const GcFigures *figures, GcGrouping by,
                   bool as_base);
void gc_groups_free(GcGroups *groups);
