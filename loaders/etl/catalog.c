#include "loaders/etl/catalog.h"

#include "loaders/etl/kernel_events.h"

typedef struct {
    uint8_t guid[GUID_SIZE];
    const char *name;
    EventSource source;
} KnownProvider;

static const KnownProvider known_providers[] = {
    {GUID_OF(0xb72d0890, 0x7a18, 0x5b01, 0x3bbd89af5f3b954f), "BenchmarkDotNet.EngineEventSource",
     FROM_APPLICATION},
    {GUID_OF(0xe13c0d23, 0xccbc, 0x4e12, 0x931bd9cc2eee27e4), RUNTIME_PROVIDER, FROM_RUNTIME},
    {GUID_OF(0xa669021c, 0xc450, 0x4609, 0xa0355af59af4df18), RUNDOWN_PROVIDER, FROM_RUNTIME},
    {GUID_OF(0x763fd754, 0x7086, 0x4dfe, 0x95ebc01a46faf4ca),
     "Microsoft-Windows-DotNETRuntimePrivate", FROM_OTHER},
    {GUID_OF(0xb3e675d7, 0x2554, 0x4f18, 0x830b2762732560de), "KernelTraceControl", FROM_IDENTITY},
    {GUID_OF(0xbbccf6c1, 0x6cd1, 0x48c4, 0x80ff839482e37671), "KernelTraceControl-Metadata",
     FROM_EVENT_INFO},
    {GUID_OF(0x9b79ee91, 0xb5fd, 0x41c0, 0xa2434248e266e9d0), "KernelTraceControl-SysConfig",
     FROM_OTHER},
};

/* For a trace that lacks BenchmarkDotNet's manifest. */
static const EventSchema benchmark_events[] = {
    {1, "BenchmarkStart", "benchmarkName:s "},
    {2, "BenchmarkStop", "benchmarkName:s "},
    {15, "WorkloadActualStart", "totalOperations:i8 "},
    {16, "WorkloadActualStop", "totalOperations:i8 "},
};

Catalog *catalog_new(Trace *trace)
{
    Catalog *catalog = xcalloc(1, sizeof *catalog);
    catalog->trace = trace;
    catalog->descriptions.names = trace->names;
    return catalog;
}

void catalog_free(Catalog *catalog)
{
    if (!catalog)
        return;
    descriptions_free(&catalog->descriptions);
    ARRAY_FREE(catalog->layouts);
    map_free(&catalog->layout_by_key);
    free(catalog);
}

bool layout_is_of_benchmark(const Layout *layout)
{
    return memcmp(layout->guid, known_providers[0].guid, GUID_SIZE) == 0;
}

/* An EventSource's GUID is a hash of its name, which its version digit shows. */
static bool is_hash_of_name(const uint8_t *guid)
{
    return guid[7] >> 4 == 5;
}

static Layout new_layout(Catalog *catalog, const EtlRecord *record, Slice own_name)
{
    Names *names = catalog->trace->names;
    Layout layout = {.id = record->id,
                     .version = record->version,
                     .opcode = record->opcode,
                     .header = record->header,
                     .is_text = record->is_text,
                     .source = record->header == HEADER_KERNEL ? FROM_KERNEL : FROM_OTHER};
    if (!record->guid)
        return layout;
    memcpy(layout.guid, record->guid, GUID_SIZE);
    layout.name = names_intern(names, own_name);
    DescribedProvider *described = descriptions_provider(&catalog->descriptions, record->guid);
    if (!described->name)
        described->name = names_intern(names, descriptions_tracelogging_provider(record));
    if (record->header == HEADER_MODERN &&
        (own_name.len || described->has_manifest || is_hash_of_name(record->guid)))
        layout.source = FROM_APPLICATION;
    for (size_t i = 0; i < COUNT_OF(known_providers); i++) {
        if (memcmp(known_providers[i].guid, record->guid, GUID_SIZE) == 0) {
            layout.source = known_providers[i].source;
            layout.provider = names_intern(names, slice_of(known_providers[i].name));
        }
    }
    /* The runtime of .NET 2.0 used classic headers, with other ids. */
    layout.is_of_runtime = layout.source == FROM_RUNTIME && record->header == HEADER_MODERN;
    return layout;
}

uint32_t catalog_find_or_add(Catalog *catalog, const EtlRecord *record)
{
    bool is_kernel = record->header == HEADER_KERNEL;
    uint64_t key = map_pair(record->header << 1 | record->is_text, record->id);
    Slice own_name = record->items.len ? descriptions_tracelogging_name(record) : (Slice){"", 0};
    if (record->guid)
        key =
            map_hash_bytes(record->guid, GUID_SIZE,
                           key | (uint64_t)record->version << 16 | (uint64_t)record->opcode << 24);
    if (own_name.len) {
        Cursor schema = record_item(record, ITEM_SCHEMA);
        key = map_hash_bytes(schema.data, schema.size, key);
    }
    uint32_t *index = map_slot(&catalog->layout_by_key, key);
    if (*index == NO_ID) {
        *index = (uint32_t)catalog->layouts.count;
        Layout layout = new_layout(catalog, record, own_name);
        ARRAY_PUSH(catalog->layouts, layout);
    }
    if (is_kernel && record->id < REMEMBERED_KERNEL_EVENTS)
        catalog->kernel_layouts[record->id] = *index + 1;
    return *index;
}

static const EventSchema *built_in_schema(const Catalog *catalog, const Layout *layout,
                                          unsigned version)
{
    static const EventSchema text = {0, "String", "Message:s "};
    static const EventSchema manifest = {
        MANIFEST_EVENT, "ManifestData", "Format:u1 Major:u1 Minor:u1 Magic:u1 Chunks:u2 Chunk:u2 "};
    if (layout->source == FROM_KERNEL)
        return kernel_event_schema(layout->id, version);
    if (layout->source == FROM_IDENTITY)
        return kernel_identity_schema(layout->id);
    static const EventSchema event_info = {32, "EventInfo", "ProviderGuid:g EventGuid:g Id:u2 "};
    if (layout->source == FROM_EVENT_INFO && layout->id == event_info.id)
        return &event_info;
    if (layout->is_text || layout->id == MANIFEST_EVENT)
        return layout->is_text ? &text : &manifest;
    for (size_t i = 0; layout_is_of_benchmark(layout) && i < COUNT_OF(benchmark_events); i++)
        if (benchmark_events[i].id == layout->id)
            return &benchmark_events[i];
    return layout->is_of_runtime
               ? schema_find(trace_text(catalog->trace, layout->provider), layout->id, "")
               : NULL;
}

static const Description *description_of(const Catalog *catalog, const Layout *layout)
{
    return layout->header == HEADER_MODERN ? descriptions_find(&catalog->descriptions, layout->guid,
                                                               layout->id, layout->version)
                                           : NULL;
}

static NameId provider_name(Catalog *catalog, const Layout *layout, Text *scratch)
{
    text_clear(scratch);
    if (layout->provider)
        return layout->provider;
    if (layout->header == HEADER_KERNEL || layout->header == HEADER_MESSAGE) {
        text_add(scratch, layout->header == HEADER_KERNEL ? KERNEL_PROVIDER : "WPP");
    } else {
        NameId described = descriptions_provider(&catalog->descriptions, layout->guid)->name;
        Cursor guid = cursor_on(layout->guid, GUID_SIZE);
        if (described)
            return described;
        fields_add_guid(&guid, scratch);
    }
    return names_intern(catalog->trace->names, text_slice(scratch));
}

static NameId event_name(const Catalog *catalog, const Layout *layout, Text *scratch)
{
    const EventSchema *schema = built_in_schema(catalog, layout, 0);
    const Description *description = description_of(catalog, layout);
    text_clear(scratch);
    if (layout->name)
        return layout->name;
    if (layout->source == FROM_KERNEL)
        kernel_event_name(layout->id, scratch);
    else if (schema)
        text_add(scratch, schema->name);
    else if (description)
        return description->name;
    return names_intern(catalog->trace->names, text_slice(scratch));
}

void catalog_publish(Catalog *catalog)
{
    Trace *trace = catalog->trace;
    Names *identities = names_new();
    Text scratch = {0};
    for (size_t i = 0; i < catalog->layouts.count; i++) {
        Layout *layout = &catalog->layouts.items[i];
        layout->provider = provider_name(catalog, layout, &scratch);
        layout->name = event_name(catalog, layout, &scratch);
        const uint32_t identity[] = {layout->provider, layout->id, layout->name};
        layout->kind =
            names_intern(identities, (Slice){(const char *)identity, sizeof identity}) - 1;
        if (layout->kind == trace->event_kinds.count)
            ARRAY_PUSH(trace->event_kinds,
                       (EventKind){layout->provider, layout->name, layout->id, 0});
        trace->event_kinds.items[layout->kind].count += layout->count;
        trace->event_count += layout->count;
    }
    text_free(&scratch);
    names_free(identities);
}

static const Field *fields_of(const Catalog *catalog, const Layout *layout, const EtlRecord *record,
                              Arena *arena)
{
    const EventSchema *schema = built_in_schema(catalog, layout, record->version);
    const Description *description = description_of(catalog, layout);
    return descriptions_tracelogging_name(record).len
               ? descriptions_tracelogging_fields(record, arena)
           : schema      ? schema_fields(schema, arena)
           : description ? description->fields
                         : NULL;
}

EventType catalog_type_of(Catalog *catalog, const Layout *layout, const EtlRecord *record)
{
    Text scratch = {0};
    EventType type = {provider_name(catalog, layout, &scratch), .id = layout->id, layout->version,
                      fields_of(catalog, layout, record, &catalog->descriptions.arena)};
    type.name = event_name(catalog, layout, &scratch);
    text_free(&scratch);
    return type;
}

void catalog_decode(const Catalog *catalog, const Layout *layout, const EtlRecord *record,
                    Arena *arena, EventFields *out)
{
    fields_decode(fields_of(catalog, layout, record, arena), record->payload, record->pointer_size,
                  arena, out);
}
