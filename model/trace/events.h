/* Events are counted while loading. Single events are read again when someone asks for them. */
#pragma once

#include "model/core/array.h"
#include "model/core/error.h"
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
    uint32_t kind;   /* index into the trace's event kinds */
    uint32_t thread; /* index into the trace's threads */
} Event;

typedef ARRAY(Event) EventList;

typedef struct {
    const char *name, *value;
} EventField;

typedef ARRAY(EventField) EventFields;

typedef struct {
    uint64_t address;
    VersionId version; /* NO_ID when unresolved */
    uint32_t image;    /* the native image that holds it, or NO_ID */
} EventFrame;

typedef ARRAY(EventFrame) EventFrames;

typedef struct EventReader EventReader;
struct EventReader {
    /* The events of every kind whose flag is set, in file order. Valid until the next call that
     * asks for other kinds. NULL on failure. */
    const EventList *(*list)(EventReader *self, const bool *wanted_kinds, Error *error);
    void (*fields)(EventReader *self, const Event *event, Arena *arena, EventFields *out);
    void (*stack)(EventReader *self, const Event *event, EventFrames *out); /* innermost first */
    void (*free)(EventReader *self);
};
