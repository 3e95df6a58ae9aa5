/* The list of garbage collections. */
#pragma once

#include "model/runtime/gc_figures.h"
#include "model/runtime/gc_groups.h"
#include "views/runtime/shared.h"

typedef struct {
    const Input *input; /* NULL for a baseline that was not given */
    const Trace *trace;
    Scope scope;
    GcFigures figures;
} GcSide;

typedef struct {
    GcSide subject, base;
    GcGroups groups;
} GcState;

static inline const GcState *gc_state(const Page *page)
{
    return page->state;
}

extern const Option OPTION_GC_GROUP, OPTION_GC_WITHIN, OPTION_GC_PAUSES;
GcGrouping gc_grouping(const Page *page);

void gc_summarise(Page *page); /* the facts, the headline and the timeline */
void gc_show_rows(Page *page); /* collections, or pauses */
void gc_show_groups(Page *page);
