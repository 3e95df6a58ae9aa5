/* The kinds of event in a trace: what each means to us, and what it is called. */
#pragma once

#include "loaders/clr/decoder.h"
#include "loaders/etl/descriptions.h"

typedef enum {
    FROM_KERNEL,
    FROM_RUNTIME,
    FROM_IDENTITY,    /* the PDB identities that merging adds */
    FROM_EVENT_INFO,  /* the event descriptions that merging adds */
    FROM_APPLICATION, /* an EventSource or a TraceLogging provider, so it may mark intervals */
    FROM_OTHER,
} EventSource;

/* Events that look alike. Several layouts can be one kind, as the versions of an event are. */
typedef struct {
    uint64_t count;
    uint8_t guid[GUID_SIZE];
    uint16_t id;
    uint8_t version, opcode;
    HeaderKind header;
    EventSource source;
    bool is_of_runtime, is_text;
    NameId provider, name; /* complete only after catalog_publish */
    uint32_t kind;         /* the same */
} Layout;

enum { REMEMBERED_KERNEL_EVENTS = 32 << 8 };

typedef struct {
    Trace *trace;
    Descriptions descriptions;
    ARRAY(Layout) layouts;
    Map layout_by_key;
    uint32_t kernel_layouts[REMEMBERED_KERNEL_EVENTS]; /* plus 1 */
} Catalog;

NEVER_NULL Catalog *catalog_new(Trace *trace);
void catalog_free(Catalog *catalog); /* accepts NULL */

uint32_t catalog_find_or_add(Catalog *catalog, const EtlRecord *record);

static inline uint32_t catalog_layout_of(Catalog *catalog, const EtlRecord *record)
{
    uint32_t known = record->header == HEADER_KERNEL && record->id < REMEMBERED_KERNEL_EVENTS
                         ? catalog->kernel_layouts[record->id]
                         : 0;
    return known ? known - 1 : catalog_find_or_add(catalog, record);
}

/* Names the layouts, now that every description is known, and gives the trace its event kinds. */
void catalog_publish(Catalog *catalog);
/* As far as it is known by now. Only a TraceLogging event needs its record. */
EventType catalog_type_of(Catalog *catalog, const Layout *layout, const EtlRecord *record);
void catalog_decode(const Catalog *catalog, const Layout *layout, const EtlRecord *record,
                    Arena *arena, EventFields *out);
bool layout_is_of_benchmark(const Layout *layout);
