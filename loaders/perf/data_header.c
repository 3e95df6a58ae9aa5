#include "loaders/perf/data_header.h"

#include "model/core/text.h"

enum { FILE_HEADER_BYTES = 104, SECTION_BYTES = 16, SHORTEST_ATTRIBUTES = 64, WORD = 8 };
enum {
    FEATURE_BUILD_IDS = 2,
    FEATURE_HOST,
    FEATURE_RELEASE,
    FEATURE_EVENTS = 12,
    FEATURE_FOLDER = 24,
    FEATURE_COMPRESSED = 27
};

/* An offset and a size. */
static Cursor take_section(Cursor *place, Slice file)
{
    Cursor rest = cursor_at(file, cursor_u64(place));
    return cursor_part(&rest, cursor_u64(place));
}

static Slice take_string(Cursor *from)
{
    Cursor room = cursor_part(from, cursor_u32(from));
    return cursor_utf8(&room);
}

/* For a file that has lost the names at its end. */
static const char *name_by_number(const struct perf_event_attr *event, Arena *arena)
{
    if (event->type == PERF_TYPE_HARDWARE && (uint32_t)event->config == PERF_COUNT_HW_CPU_CYCLES)
        return "cycles";
    if (event->type == PERF_TYPE_SOFTWARE && event->config <= PERF_COUNT_SW_PAGE_FAULTS)
        return (const char *const[]){"cpu-clock", "task-clock", "page-faults"}[event->config];
    return arena_printf(arena, "event-%u-%llx", event->type, (unsigned long long)event->config);
}

static bool read_events(DataHeader *header, Cursor list, uint64_t size_of_each, Slice file)
{
    size_t ids_left = file.len / WORD; /* damage could make every list span the file */
    while (size_of_each >= SHORTEST_ATTRIBUTES + SECTION_BYTES &&
           cursor_left(&list) >= size_of_each) {
        RecordedEvent event = {0};
        Slice attributes = cursor_slice(&list, size_of_each - SECTION_BYTES);
        memcpy(&event.attributes, attributes.data, MIN(attributes.len, sizeof event.attributes));
        event.name = name_by_number(&event.attributes, &header->arena);
        for (Cursor ids = take_section(&list, file); cursor_left(&ids) >= WORD && ids_left;
             ids_left--)
            map_put(&header->event_by_id, cursor_u64(&ids), (uint32_t)header->events.count);
        ARRAY_PUSH(header->events, event);
    }
    return header->events.count > 0;
}

static void name_events(DataHeader *header, Cursor descriptions)
{
    uint32_t count = cursor_u32(&descriptions);
    uint32_t attribute_bytes = cursor_u32(&descriptions);
    for (size_t i = 0; i < count && i < header->events.count; i++) {
        cursor_take(&descriptions, attribute_bytes);
        uint64_t ids = cursor_u32(&descriptions);
        Slice name = take_string(&descriptions);
        cursor_take(&descriptions, ids * WORD);
        if (name.len)
            header->events.items[i].name = arena_copy(&header->arena, name.data, name.len);
    }
}

/* A section for each bit that is set follows the records. */
static void read_features(DataHeader *header, uint64_t bits, Cursor table, Slice file)
{
    for (unsigned bit = 0; bit < 64; bit++) {
        if (!(bits >> bit & 1))
            continue;
        Cursor section = take_section(&table, file);
        header->is_cut |= section.failed || table.failed;
        if (bit == FEATURE_BUILD_IDS)
            header->build_ids = section;
        else if (bit == FEATURE_HOST)
            header->host = take_string(&section);
        else if (bit == FEATURE_RELEASE)
            header->kernel_release = take_string(&section);
        else if (bit == FEATURE_EVENTS)
            name_events(header, section);
    }
}

bool data_header_read(DataHeader *header, Slice file, Error *error)
{
    *header = (DataHeader){.host = {"", 0}, .kernel_release = {"", 0}};
    Cursor fields = cursor_at(file, strlen(PERF_DATA_MAGIC));
    if (cursor_u64(&fields) < FILE_HEADER_BYTES && !fields.failed)
        return error_set(
            error,
            "perf wrote this to a pipe, in a form that clrlens does not read; " PERF_USE_SCRIPT);
    uint64_t size_of_event = cursor_u64(&fields);
    Cursor events = take_section(&fields, file);
    header->records_at = cursor_u64(&fields);
    uint64_t size = cursor_u64(&fields);
    cursor_take(&fields, SECTION_BYTES); /* unused */
    uint64_t features = cursor_u64(&fields);
    Cursor rest = cursor_at(file, header->records_at);
    if (fields.failed || rest.failed || !read_events(header, events, size_of_event, file))
        return error_set(error, "byte 8: the header is cut or damaged; copy or record it again");
    if (features >> FEATURE_COMPRESSED & 1 || features >> FEATURE_FOLDER & 1)
        return error_set(
            error,
            "it was recorded with -z or --threads, which clrlens does not read; " PERF_USE_SCRIPT);
    /* perf writes the size as it ends. */
    header->is_cut = !size || size > cursor_left(&rest);
    header->records = cursor_part(&rest, header->is_cut ? cursor_left(&rest) : size);
    if (!header->is_cut)
        read_features(header, features, rest, file);
    return true;
}

void data_header_free(DataHeader *header)
{
    ARRAY_FREE(header->events);
    map_free(&header->event_by_id);
    arena_free(&header->arena);
}

uint64_t data_header_time_of(const DataHeader *header, const PerfRecord *record)
{
    const uint64_t after_time =
        PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER;
    const struct perf_event_attr *event = &header->events.items[0].attributes;
    Cursor last = cursor_from(record->body, record->body.size - WORD);
    uint32_t own = event->sample_type & PERF_SAMPLE_IDENTIFIER
                       ? map_get(&header->event_by_id, cursor_u64(&last))
                       : NO_ID;
    event = own == NO_ID ? event : &header->events.items[own].attributes;
    if (!event->sample_id_all || !(event->sample_type & PERF_SAMPLE_TIME))
        return 0;
    size_t words = 1 + (size_t)__builtin_popcountll(event->sample_type & after_time);
    Cursor time = cursor_from(record->body, record->body.size - words * WORD);
    return cursor_u64(&time);
}
