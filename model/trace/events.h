/* Events are counted while loading. Single events are read again when someone asks for them. */
#pragma once

#include "model/core/array.h"
#include "model/core/error.h"
#include "model/core/text.h"
#include "model/trace/code.h"

typedef struct {
    NameId provider;
    NameId name; /* 0 when neither the file nor we know it */
    uint32_t id;
    uint64_t count;
} EventKind;

typedef struct {
    int64_t time;
    uint64_t offset; /* the rest of these three belongs to the loader */
    uint32_t size;
    uint32_t layout;
    uint32_t stack;
    uint32_t kind;     /* index into the trace's event kinds */
    uint32_t thread;   /* index into the trace's threads */
    uint32_t activity; /* of the trace's activities; 0 for none */
} Event;

typedef struct {
    Event *items;
    size_t count, capacity;
    size_t holders;
} EventList;

/* The bytes around the payload that was asked for last. Starts zeroed; the caller frees them. */
typedef struct {
    uint64_t offset;
    Text bytes;
} PayloadWindow;

typedef enum {
    EVENT_VALUE_TEXT, /* ids and addresses too */
    EVENT_VALUE_NUMBER,
    EVENT_VALUE_FLAG,
    EVENT_VALUE_LIST,
    EVENT_VALUE_OBJECT,
} EventValueKind;

typedef struct EventField EventField;
struct EventField {
    const char *name, *value; /* the whole value as text; a number may be in hex */
    EventValueKind kind;
    double number;
    const char *meaning;     /* the name of an enumerated value, or NULL */
    const EventField *parts; /* of a list or an object */
    size_t part_count;
};

typedef ARRAY(EventField) EventFields;

typedef struct {
    uint64_t address;
    VersionId version; /* NO_ID when unresolved */
    uint32_t image;    /* the native image that holds it, or NO_ID */
} EventFrame;

typedef ARRAY(EventFrame) EventFrames;

typedef struct EventReader EventReader;
struct EventReader {
    /* The events of every kind whose flag is set, in file order, for the caller to release. NULL on
     * failure, and when the work is cancelled. */
    EventList *(*list)(EventReader *self, const bool *wanted_kinds, Error *error);
    void (*fields)(EventReader *self, const Event *event, Arena *arena, EventFields *out);
    void (*stack)(EventReader *self, const Event *event, EventFrames *out); /* innermost first */
    void (*free)(EventReader *self);
    /* `fields` in two steps, for a pass in file order; both may be NULL. Threads may call them at
     * once. Events of one layout and payload have the same fields. */
    Slice (*payload)(const EventReader *self, const Event *event, PayloadWindow *window);
    void (*decode)(const EventReader *self, const Event *event, Slice payload, Arena *arena,
                   EventFields *out);
};

NEVER_NULL EventList *event_list_new(void); /* with one holder */
NEVER_NULL EventList *event_list_hold(EventList *list);
void event_list_release(EventList *list); /* accepts NULL */

const EventField *event_field_named(const EventFields *fields,
                                    const char *name); /* in either case */
/* Appends an activity id as the path that it holds, such as /1/16/1, or else as a GUID. */
void event_describe_activity(const uint8_t *id, Text *out);
