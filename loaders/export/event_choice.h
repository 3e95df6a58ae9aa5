/* Samples of different events measure different things, so one event is chosen. */
#pragma once

#include "loaders/export/export.h"

typedef struct {
    NameId name; /* in the export's texts */
    size_t samples;
} EventTally;

/* A zeroed choice is empty. */
typedef struct {
    ARRAY(EventTally) events;
    Map by_name;
} EventChoice;

void event_choice_count(EventChoice *choice, NameId event);
/* Returns the first event of the highest rank, where a rank above 0 means that it measures CPU
 * time. Sets the sampler, says in notes what was left out, and frees the choice. */
NameId event_choice_settle(EventChoice *choice, Export *export, int (*rank)(Slice event));
