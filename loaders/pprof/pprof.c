#include "loaders/pprof/pprof.h"

#include <math.h>

#include "loaders/export/numbered_stacks.h"
#include "loaders/export/units.h"
#include "loaders/io/cursor.h"
#include "model/cost/pprof_fields.h"

enum { LARGEST_MIB = 512, MOST_FRAMES = 1000 * 1000 };

typedef struct {
    uint64_t number;
    unsigned wire;
    uint64_t value;
    Cursor bytes; /* of a varint too, so that it reads as a packed list of one */
} ProtoField;

typedef struct {
    ARRAY(Cursor) messages;
    Map by_id;
} MessageTable;

typedef struct {
    NumberedStacks stacks;
    ARRAY(Slice) strings;
    ARRAY(Cursor) types;
    MessageTable mappings, locations, functions;
    IdList frames;       /* of the sample being read */
    IdList first_frames; /* location n has the frames from item n up to item n + 1 */
    uint64_t default_type;
} Pprof;

static bool next_field(Cursor *message, ProtoField *field)
{
    if (!cursor_left(message))
        return false;
    uint64_t tag = cursor_varint(message);
    *field = (ProtoField){.number = tag >> 3, .wire = tag & 7};
    Cursor start = *message;
    if (field->wire == WIRE_VARINT) {
        field->value = cursor_varint(message);
        field->bytes = cursor_part(&start, message->pos - start.pos);
    } else if (field->wire == WIRE_BYTES) {
        field->bytes = cursor_part(message, cursor_varint(message));
    } else {
        message->failed |= field->wire != WIRE_64 && field->wire != WIRE_32;
        cursor_take(message, field->wire == WIRE_64 ? 8 : 4);
    }
    return !message->failed;
}

static uint64_t value_of(Cursor message, unsigned number)
{
    uint64_t value = 0;
    for (ProtoField field; next_field(&message, &field);)
        value = field.number == number ? field.value : value;
    return value;
}

static bool is_value_type(Cursor message)
{
    size_t count = 0;
    for (ProtoField field; next_field(&message, &field); count++)
        if (field.wire != WIRE_VARINT || field.number != count + 1)
            return false;
    return !message.failed && count == TYPE_UNIT;
}

/* A protocol buffer has no mark. Its fields must be a profile's, up to the first sample type. */
static bool recognise(Slice head)
{
    Cursor profile = cursor_at(head, 0);
    for (ProtoField field; next_field(&profile, &field);) {
        bool is_message = field.number <= PROFILE_STRING || field.number == PROFILE_PERIOD_TYPE;
        if (!field.number || field.number > PROFILE_LAST_FIELD ||
            (field.number != PROFILE_COMMENT &&
             field.wire != (is_message ? WIRE_BYTES : WIRE_VARINT)))
            return false;
        if (field.number == PROFILE_SAMPLE_TYPE)
            return is_value_type(field.bytes);
    }
    return false;
}

static Slice string_of(const Pprof *pprof, Cursor message, unsigned number)
{
    uint64_t index = value_of(message, number);
    return index < pprof->strings.count ? pprof->strings.items[index] : slice_of("");
}

static void add_message(MessageTable *table, Cursor message)
{
    map_put(&table->by_id, value_of(message, ENTRY_ID), (uint32_t)table->messages.count);
    ARRAY_PUSH(table->messages, message);
}

static Cursor message_of(const MessageTable *table, uint64_t id)
{
    uint32_t index = map_get(&table->by_id, id);
    return index == NO_ID ? cursor_on("", 0) : table->messages.items[index];
}

static void free_table(MessageTable *table)
{
    ARRAY_FREE(table->messages);
    map_free(&table->by_id);
}

static bool index_profile(Pprof *pprof, Cursor profile, Error *error)
{
    size_t whole = 0;
    for (ProtoField field; next_field(&profile, &field); whole = profile.pos) {
        if (field.number == PROFILE_SAMPLE_TYPE)
            ARRAY_PUSH(pprof->types, field.bytes);
        else if (field.number == PROFILE_MAPPING)
            add_message(&pprof->mappings, field.bytes);
        else if (field.number == PROFILE_LOCATION)
            add_message(&pprof->locations, field.bytes);
        else if (field.number == PROFILE_FUNCTION)
            add_message(&pprof->functions, field.bytes);
        else if (field.number == PROFILE_STRING)
            ARRAY_PUSH(pprof->strings, cursor_slice(&field.bytes, cursor_left(&field.bytes)));
        else if (field.number == PROFILE_DEFAULT_TYPE)
            pprof->default_type = field.value;
    }
    /* The strings come last, so only they can show a cut between two fields. */
    bool ok = !profile.failed && pprof->strings.count && pprof->types.count;
    for (size_t i = 0; ok && i < pprof->functions.messages.count; i++)
        ok =
            MAX(value_of(pprof->functions.messages.items[i], FUNCTION_NAME),
                value_of(pprof->functions.messages.items[i], FUNCTION_FILE)) < pprof->strings.count;
    if (!ok)
        error_set(error, "byte %zu: the profile is cut or damaged; copy or export it again", whole);
    return ok;
}

/* Our own export has one nameless mapping, and gives a function's module as its file. */
static void name_locations(Pprof *pprof)
{
    bool is_ours = pprof->mappings.messages.count == 1 &&
                   !string_of(pprof, pprof->mappings.messages.items[0], MAPPING_FILE).len;
    uint32_t count = 0;
    for (size_t i = 0; i < pprof->locations.messages.count; i++) {
        Cursor location = pprof->locations.messages.items[i];
        Slice image =
            string_of(pprof, message_of(&pprof->mappings, value_of(location, LOCATION_MAPPING)),
                      MAPPING_FILE);
        ARRAY_PUSH(pprof->first_frames, count);
        for (ProtoField line; next_field(&location, &line);) {
            if (line.number != LOCATION_LINE)
                continue;
            Cursor function = message_of(&pprof->functions, value_of(line.bytes, LINE_FUNCTION));
            Slice name = string_of(pprof, function, FUNCTION_NAME);
            Slice module = is_ours ? string_of(pprof, function, FUNCTION_FILE) : image;
            numbered_stacks_name(&pprof->stacks, count++,
                                 slice_starts(name, "[") ? slice_of("") : module, name);
        }
        if (count == ARRAY_LAST(pprof->first_frames))
            numbered_stacks_name(&pprof->stacks, count++, image, slice_of("?"));
    }
    ARRAY_PUSH(pprof->first_frames, count);
}

/* As pprof does: the type that the profile names, or else the last. */
static size_t choose_type(Pprof *pprof)
{
    size_t chosen = pprof->types.count - 1;
    for (size_t i = 0; i < pprof->types.count; i++)
        if (pprof->default_type &&
            value_of(pprof->types.items[i], TYPE_NAME) == pprof->default_type)
            chosen = i;
    return chosen;
}

/* Gives what a value is multiplied by. */
static double describe_measure(Pprof *pprof, size_t chosen)
{
    Export *export = &pprof->stacks.export;
    Measure *measure = export->trace->ranked;
    Slice type = string_of(pprof, pprof->types.items[chosen], TYPE_NAME);
    Slice unit = string_of(pprof, pprof->types.items[chosen], TYPE_UNIT);
    double factor = 1;
    measure->unit = export_unit_named(slice_is(unit, "count") ? type : unit, &factor);
    if (slice_is(type, "cpu"))
        measure->kind = MEASURE_CPU;
    else if (!slice_is(type, "time") && export_unit_named(type, &(double){0}) == UNIT_UNKNOWN &&
             !slice_is(type, unit_name(UNIT_UNKNOWN)))
        measure->event = trace_text(export->trace, names_intern(export->trace->names, type));
    bool only_adds_counts = pprof->types.count == 2 && chosen == 1 &&
                            slice_is(string_of(pprof, pprof->types.items[0], TYPE_NAME), "samples");
    if (pprof->types.count > 1 && !only_adds_counts)
        EXPORT_NOTE(export, "export.other-events",
                    "only %.*s is read, of its %zu kinds of value; for another, run `pprof -proto "
                    "-sample_index=NAME`",
                    EXCERPT(type), pprof->types.count);
    return factor;
}

static bool add_sample(Pprof *pprof, Cursor sample, size_t chosen, double factor)
{
    NumberedSample added = {NAN, NAN, EMPTY_STACK};
    size_t values = 0;
    pprof->frames.count = 0;
    for (ProtoField field; next_field(&sample, &field);) {
        while (field.number == SAMPLE_VALUES && cursor_left(&field.bytes)) {
            double value = (double)(int64_t)cursor_varint(&field.bytes);
            added.weight = values++ == chosen ? value * factor : added.weight;
        }
        while (field.number == SAMPLE_LOCATIONS && cursor_left(&field.bytes)) {
            uint32_t index = map_get(&pprof->locations.by_id, cursor_varint(&field.bytes));
            if (index == NO_ID || pprof->frames.count > MOST_FRAMES)
                return false;
            for (uint32_t i = pprof->first_frames.items[index];
                 i < pprof->first_frames.items[index + 1]; i++)
                ARRAY_PUSH(pprof->frames, i);
        }
    }
    added.stack = export_text_stack(&pprof->stacks.export, EMPTY_STACK, &pprof->frames);
    ARRAY_PUSH(pprof->stacks.samples, added);
    return !sample.failed && values == pprof->types.count;
}

static bool read_profile(Pprof *pprof, Cursor profile, Error *error)
{
    if (!index_profile(pprof, profile, error))
        return false;
    name_locations(pprof);
    size_t chosen = choose_type(pprof);
    double factor = describe_measure(pprof, chosen);
    size_t start = 0;
    for (ProtoField field; next_field(&profile, &field); start = profile.pos)
        if (field.number == PROFILE_SAMPLE && !add_sample(pprof, field.bytes, chosen, factor))
            return error_set(error,
                             "byte %zu: the sample does not fit the profile's locations and types; "
                             "export it again",
                             start);
    return true;
}

static bool load(const Loading *loading, Error *error)
{
    Pprof pprof = {.stacks.export = export_begin(loading, "pprof")};
    pprof.stacks.export.read_frame = export_read_shown_frame;
    Slice bytes;
    bool ok = source_take_all(loading->source, LARGEST_MIB, &bytes, error) &&
              read_profile(&pprof, cursor_at(bytes, 0), error);
    ARRAY_FREE(pprof.strings);
    ARRAY_FREE(pprof.types);
    free_table(&pprof.mappings);
    free_table(&pprof.locations);
    free_table(&pprof.functions);
    ARRAY_FREE(pprof.frames);
    ARRAY_FREE(pprof.first_frames);
    return numbered_stacks_finish(&pprof.stacks, ok, error);
}

const Format pprof_format = {"pprof", recognise, load};
