#pragma once

#include "model/trace/scope.h"
#include "views/page/options.h"
#include "views/page/page.h"

/* The events that have one value of a field. */
typedef struct {
    const char *name;
    uint64_t count;
    int64_t first, last;
    double *sums; /* for each chosen field; NAN where no event has a number */
} EventGroup;

typedef struct {
    const Trace *trace;
    const char **labels; /* Provider/Name, by kind */
    uint64_t *counts;    /* within the scope, by kind */
    uint64_t total;
    EventList *events;
    RowIds rows;                /* kinds, or events */
    ARRAY(const char *) chosen; /* the fields that have columns */
    ARRAY(EventGroup) groups;
} EventsState;

extern const Option OPTION_EVENT, OPTION_EVENT_FIELD, OPTION_EVENT_GROUP, OPTION_EVENT_WHERE;

#define NO_VALUE "[none]"

static inline const EventsState *events_state(const Page *page)
{
    return page->state;
}

static inline bool events_in_scope(const Scope *scope, const Event *event)
{
    return scope->threads[event->thread] && scope_has_time(scope, event->time);
}

const char *events_kind_name(const Trace *trace, const EventKind *kind, Text *scratch);
Cell events_provider_cell(const Trace *trace, const EventKind *kind);
/* The event's field, or else its "activity", "thread", "pid", "name" or "provider". False when it
 * has no such value. What the result points to lies in the arena. */
bool events_value_of(const EventsState *state, const Event *event, const char *name, Arena *arena,
                     EventField *out);
/* Adds NAME=VALUE for each, as the list shows them and as --filter sees them. */
void events_add_fields(const EventFields *fields, bool names_enums, Text *out);
/* Fills the rows with the events in scope that match --where and --filter. */
void events_choose(Page *page, const Scope *scope);
bool events_is_column(const char *key); /* one that every list of single events has */
void events_show_singly(Page *page, size_t kinds);
bool events_is_group_column(const char *key);
void events_show_groups(Page *page);
