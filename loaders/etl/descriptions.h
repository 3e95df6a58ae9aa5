/* What a trace says about its own events. Windows asks the machine that recorded it; here there are
 * only the manifests that EventSources log, the event information that merging adds, and the schema
 * that each TraceLogging event carries. */
#pragma once

#include "loaders/clr/fields.h"
#include "loaders/etl/record.h"
#include "model/core/names.h"

enum { MANIFEST_EVENT = 65534 };

typedef struct {
    NameId name;
    const Field *fields;
} Description;

typedef struct {
    uint8_t guid[GUID_SIZE];
    NameId name;
    bool has_manifest;
    Text manifest; /* the chunks so far */
    unsigned chunks;
} DescribedProvider;

/* Set `names`; the rest starts zeroed. */
typedef struct {
    Names *names;
    Arena arena;
    ARRAY(DescribedProvider) providers;
    ARRAY(Description) events;
    Map provider_by_guid, event_by_id;
} Descriptions;

/* Finds or adds. Valid until the next call that takes a GUID. */
DescribedProvider *descriptions_provider(Descriptions *descriptions, const uint8_t *guid);
void descriptions_add(Descriptions *descriptions, const uint8_t *guid, uint32_t id,
                      unsigned version, Description description);
/* NULL when there is none. Another version's has the name, and no fields. */
const Description *descriptions_find(const Descriptions *descriptions, const uint8_t *guid,
                                     uint32_t id, unsigned version);
void descriptions_free(Descriptions *descriptions);

void descriptions_read_event_info(Descriptions *descriptions, Cursor payload);
void manifest_read_chunk(Descriptions *descriptions, const EtlRecord *record);

/* Each is empty when the event is not a TraceLogging one. */
Slice descriptions_tracelogging_provider(const EtlRecord *record);
Slice descriptions_tracelogging_name(const EtlRecord *record);
const Field *descriptions_tracelogging_fields(const EtlRecord *record, Arena *arena);

/* The type for one of Windows' TDH_INTYPE numbers; 0, which ends decoding, when we have none. */
FieldType descriptions_field_type(unsigned in_type);
