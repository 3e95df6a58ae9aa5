/* Collects the runtime's profile events, and the events that name their types and methods. */
#pragma once

#include "loaders/clr/runtime_events.h"
#include "loaders/format.h"

typedef struct {
    uint32_t id, process, size;
    size_t start;
} KeptEvent;

/* Most traces hold no profile, so payloads are only kept, and read at the end if one came. */
typedef struct {
    Text payloads;
    ARRAY(KeptEvent) events;
    bool has_profile;
} ProfileEvents;

bool pgo_events_wanted(RuntimeProvider provider, uint32_t id);
void pgo_events_add(ProfileEvents *events, const RuntimeEventHeader *header, Cursor payload);
/* Gives the input a profile if any came. Call it once the trace has its facts and its quality. */
void pgo_events_publish(const ProfileEvents *events, const RuntimeEvents *runtime,
                        const Loading *loading);
void pgo_events_free(ProfileEvents *events);
