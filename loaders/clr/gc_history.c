#include "loaders/clr/gc_history.h"

#include <math.h>

#include "model/core/sort.h"
#include "model/trace/user_code.h"

enum { TYPE_BACKGROUND = 1, TYPE_FOREGROUND = 2 };
enum { MECHANISM_CONCURRENT = 1, MECHANISM_COMPACTING = 2 };

/* A pause, from one thread's request to stop the others until it has restarted them. */
typedef struct {
    int64_t from, stopped, to; /* while it is open, `to` is its latest event */
    bool has_start, has_end;
    bool is_over;          /* no later event is its own */
    uint32_t after_number; /* of the last collection when it was asked for */
    uint32_t first, count; /* the collections that start in it */
    uint32_t background;   /* the one that was running meanwhile, or NO_ID */
} Suspension;

/* Of one process. Each index may be NO_ID. */
typedef struct {
    const GcHistory *history;
    const Decoded *decoded;
    GcLog *log;
    uint32_t process;
    size_t first_collection;
    ARRAY(Suspension) suspensions;
    ARRAY(GcSizes) totals; /* over the heaps, for each of the process's collections */
    Map open_by_thread;
    uint32_t holding; /* the suspension that has the threads stopped */
    uint32_t blocking, background, ended;
    /* Under server GC, a background collection's thread writes its history after its end. */
    uint32_t awaited, awaited_thread;
    const GcEvent *trigger;
} GcReplay;

static Collection *collection_at(const GcReplay *replay, uint32_t index)
{
    return index == NO_ID ? NULL : &replay->log->collections.items[index];
}

static Suspension *holding(const GcReplay *replay)
{
    return replay->holding == NO_ID ? NULL : &replay->suspensions.items[replay->holding];
}

static uint32_t add_suspension(GcReplay *replay, int64_t time, bool has_start)
{
    ARRAY_PUSH(replay->suspensions,
               (Suspension){time, time, time, has_start, .background = replay->background});
    return (uint32_t)replay->suspensions.count - 1;
}

static void on_suspending(GcReplay *replay, const GcEvent *event)
{
    uint32_t *open = map_slot(&replay->open_by_thread, event->thread);
    bool takes_over = !holding(replay) || *open == replay->holding;
    *open = add_suspension(replay, event->time, true);
    replay->suspensions.items[*open].after_number = event->number;
    replay->holding = takes_over ? *open : replay->holding;
}

static void on_suspension_step(GcReplay *replay, const GcEvent *event)
{
    uint32_t index = map_get(&replay->open_by_thread, event->thread);
    if (index == NO_ID || replay->suspensions.items[index].is_over)
        return;
    Suspension *own = &replay->suspensions.items[index];
    if (event->kind == GC_EVENT_RESTARTED) {
        own->to = event->time;
        own->has_end = true;
        replay->holding = replay->holding == index ? NO_ID : replay->holding;
    } else if (!own->count) {
        own->stopped = own->to = event->time;
        own->background = replay->background;
        replay->holding = index;
    }
}

/* Where collections are missing, the pause before the gap may have got the end of one that is
 * missing, and the pause after it the start. */
static void close_gap(GcReplay *replay, const Collection *collection, uint32_t next_number)
{
    for (size_t i = replay->suspensions.count; i-- > 0;) {
        Suspension *own = &replay->suspensions.items[i];
        if (!own->count)
            continue;
        bool ends_in_it = collection->kind != GC_BACKGROUND && collection->end != TIME_NEVER;
        own->to = ends_in_it ? collection->end : collection->start;
        own->has_end = false;
        own->is_over = true;
        break;
    }
    Suspension *current = holding(replay);
    if (current && (current->count || current->after_number + 1 != next_number)) {
        current->is_over = true;
        replay->holding = NO_ID;
    }
}

static void on_start(GcReplay *replay, const GcEvent *event)
{
    uint32_t index = (uint32_t)replay->log->collections.count;
    const Collection *last =
        index > replay->first_collection ? collection_at(replay, index - 1) : NULL;
    /* The .NET Framework 4.5.2 writes each start in two versions. */
    if (last && last->number == event->number)
        return;
    if (last && last->number + 1 != event->number)
        close_gap(replay, last, event->number);
    if (!holding(replay) ||
        (holding(replay)->count && holding(replay)->first + holding(replay)->count != index))
        replay->holding = add_suspension(replay, event->time, false);
    Suspension *pause = holding(replay);
    Collection own = {
        replay->process,
        event->number,
        event->generation,
        event->reason,
        event->type == TYPE_BACKGROUND   ? GC_BACKGROUND
        : event->type == TYPE_FOREGROUND ? GC_FOREGROUND
                                         : GC_BLOCKING,
        event->time,
        TIME_NEVER,
        .thread = NO_ID,
        .promoted = NAN,
        .pinned_objects = NAN,
        .allocated = NAN,
    };
    for (size_t i = 0; i < GENERATION_COUNT; i++)
        own.before[i] = own.after[i] = NAN;
    if (replay->trigger) {
        own.thread = replay->trigger->thread;
        own.stack = stack_resolver_stack(replay->decoded->stacks, replay->trigger->stack,
                                         replay->process, replay->trigger->time);
    } else if (pause->count && last) {
        own.thread = last->thread;
        own.stack = last->stack;
    }
    replay->trigger = NULL;
    pause->first = index - pause->count++;
    pause->to = event->time;
    replay->blocking = own.kind == GC_BACKGROUND ? NO_ID : index;
    replay->awaited = own.kind == GC_BACKGROUND ? NO_ID : replay->awaited;
    replay->background = own.kind == GC_BACKGROUND ? index : replay->background;
    ARRAY_PUSH(replay->log->collections, own);
    ARRAY_PUSH(replay->totals, (GcSizes){0});
}

static void on_end(GcReplay *replay, const GcEvent *event)
{
    uint32_t *running[] = {&replay->blocking, &replay->background};
    replay->ended = NO_ID;
    for (size_t i = 0; i < COUNT_OF(running); i++) {
        Collection *own = collection_at(replay, *running[i]);
        if (!own || own->number != event->number)
            continue;
        own->end = event->time;
        replay->ended = *running[i];
        *running[i] = NO_ID;
        Suspension *pause = holding(replay);
        if (!pause || !pause->count || replay->ended < pause->first) {
            replay->awaited = own->kind == GC_BACKGROUND && !own->heaps ? replay->ended : NO_ID;
            replay->awaited_thread = event->thread;
            continue;
        }
        pause->to = event->time;
        if (own->kind == GC_BACKGROUND && !own->heaps)
            own->kind = GC_BLOCKED_BACKGROUND;
        if (!pause->has_start)
            replay->holding = NO_ID; /* its restart is not known by its thread */
    }
}

static void on_history(GcReplay *replay, const GcEvent *event)
{
    uint32_t index = replay->awaited != NO_ID && replay->awaited_thread == event->thread
                         ? replay->awaited
                     : replay->blocking != NO_ID ? replay->blocking
                                                 : replay->background;
    Collection *own = collection_at(replay, index);
    if (!own)
        return;
    if (event->kind == GC_EVENT_ALL_HEAPS) {
        own->heaps = event->heaps;
        own->compacted = event->mechanisms & MECHANISM_COMPACTING;
        if (own->kind == GC_BACKGROUND && !(event->mechanisms & MECHANISM_CONCURRENT))
            own->kind = GC_BLOCKED_BACKGROUND;
        return;
    }
    const GcSizes *heap = &replay->history->sizes.items[event->sizes];
    GcSizes *total = &replay->totals.items[index - replay->first_collection];
    for (size_t i = 0; i < GENERATION_COUNT; i++) {
        own->before[i] = total->before[i] += heap->before[i];
        total->objects_before[i] += heap->objects_before[i];
        total->objects_after[i] += heap->objects_after[i];
    }
}

static void on_sizes(GcReplay *replay, const GcEvent *event)
{
    Collection *own = collection_at(replay, replay->ended);
    const GcSizes *sizes = &replay->history->sizes.items[event->sizes];
    replay->ended = NO_ID;
    if (!own)
        return;
    memcpy(own->after, sizes->after, sizeof own->after);
    /* A background collection can report more than the heap holds. */
    own->promoted = own->kind == GC_BACKGROUND ? NAN : sizes->promoted;
    own->pinned_objects = sizes->pinned_objects;
}

/* As PerfView does: of two collections in a pause, a background one gets only the suspending. */
static uint32_t share_out(GcReplay *replay, const Suspension *pause)
{
    uint32_t first = pause->count ? pause->first : pause->background;
    uint32_t largest = first;
    int64_t most = 0;
    for (uint32_t i = 0; first != NO_ID && i < MAX(pause->count, 1U); i++) {
        Collection *own = collection_at(replay, first + i);
        int64_t to = i + 1 >= pause->count        ? pause->to
                     : own->kind == GC_BACKGROUND ? MAX(pause->stopped, own->start * (i > 0))
                                                  : own[1].start;
        int64_t part = MAX(to - (i ? own->start : pause->from), 0);
        own->paused += part;
        own->suspending += i ? 0 : MAX(pause->stopped - pause->from, 0);
        largest = part > most ? first + i : largest;
        most = MAX(most, part);
    }
    return largest;
}

static int by_stop(const void *context, uint32_t a, uint32_t b)
{
    const Suspension *suspensions = context;
    return COMPARE(suspensions[a].stopped, suspensions[b].stopped);
}

static void publish_pauses(GcReplay *replay)
{
    uint32_t *order = sort_new_ids(replay->suspensions.count, by_stop, replay->suspensions.items);
    int64_t free_from = INT64_MIN;
    for (size_t i = 0; i < replay->suspensions.count; i++) {
        Suspension *own = &replay->suspensions.items[order[i]];
        /* A thread can ask for a pause while another's still lasts. */
        own->from = MAX(own->from, free_from);
        free_from = own->to = MAX(own->to, own->from);
        ARRAY_PUSH(replay->log->pauses,
                   (GcPause){own->from, own->to, replay->process, share_out(replay, own),
                             .partial = !own->has_start || !own->has_end});
    }
    free(order);
}

static double growth(const double *from, const double *to)
{
    return fmax(to[GEN_0] - from[GEN_0], 0) + fmax(to[GEN_LARGE] - from[GEN_LARGE], 0) +
           fmax(to[GEN_PINNED] - from[GEN_PINNED], 0);
}

/* What the parts of the heap that take new objects have gained since they were last measured. */
static void find_allocations(GcReplay *replay)
{
    static const double empty[GENERATION_COUNT];
    Collection *own = replay->log->collections.items + replay->first_collection;
    const double *last = empty;
    uint32_t running = NO_ID;
    for (uint32_t i = 0; i < replay->totals.count; i++) {
        const GcSizes *sizes = &replay->totals.items[i];
        double meanwhile = 0;
        if (running != NO_ID && own[running].end <= own[i].start) {
            meanwhile = growth(last, replay->totals.items[running].objects_after);
            last = replay->totals.items[running].objects_after;
            running = NO_ID;
        }
        bool follows = i ? own[i - 1].number + 1 == own[i].number && !isnan(own[i - 1].before[0])
                         : own[i].number == 1;
        if (follows && !isnan(own[i].before[0]))
            own[i].allocated = meanwhile + growth(last, sizes->objects_before);
        running = own[i].kind == GC_BACKGROUND ? i : running;
        last = own[i].kind == GC_BACKGROUND ? sizes->objects_before : sizes->objects_after;
    }
}

static void apply(GcReplay *replay, const GcEvent *event)
{
    static void (*const handlers[])(GcReplay *, const GcEvent *) = {
        [GC_EVENT_START] = on_start,
        [GC_EVENT_END] = on_end,
        [GC_EVENT_SIZES] = on_sizes,
        [GC_EVENT_SUSPENDING] = on_suspending,
        [GC_EVENT_SUSPENDED] = on_suspension_step,
        [GC_EVENT_RESTARTED] = on_suspension_step,
        [GC_EVENT_ONE_HEAP] = on_history,
        [GC_EVENT_ALL_HEAPS] = on_history,
    };
    if (event->kind == GC_EVENT_TRIGGER)
        replay->trigger = event;
    else
        handlers[event->kind](replay, event);
}

static void name_triggers(Trace *trace)
{
    const StackNode *nodes = trace->stacks.nodes.items;
    StackId *innermost = user_code_innermost(trace);
    for (size_t i = 0; i < trace->gc.collections.count; i++) {
        Collection *own = &trace->gc.collections.items[i];
        own->trigger = user_code_method(trace, innermost, own->stack);
        for (StackId node = own->stack; node && own->trigger == NO_ID; node = nodes[node].caller)
            if (trace_method_of(trace, nodes[node].version)->kind == METHOD_MANAGED)
                own->trigger = trace->versions.items[nodes[node].version].method;
    }
    free(innermost);
}

static int64_t time_of_event(const void *events, uint32_t id)
{
    return ((const GcEvent *)events)[id].time;
}

static int64_t process_of_event(const void *events, uint32_t id)
{
    return ((const GcEvent *)events)[id].process;
}

void gc_history_replay(const GcHistory *history, const Decoded *decoded)
{
    const GcEvent *events = history->events.items;
    uint32_t *order = sort_unsorted_ids(history->events.count);
    sort_ids_by_key(order, history->events.count, time_of_event, events);
    sort_ids_by_key(order, history->events.count, process_of_event, events);
    GcLog *log = &decoded->trace->gc;
    for (size_t at = 0; at < history->events.count;) {
        GcReplay replay = {history,
                           decoded,
                           log,
                           events[order[at]].process,
                           log->collections.count,
                           .holding = NO_ID,
                           .blocking = NO_ID,
                           .background = NO_ID,
                           .ended = NO_ID,
                           .awaited = NO_ID};
        for (; at < history->events.count && events[order[at]].process == replay.process; at++)
            apply(&replay, &events[order[at]]);
        publish_pauses(&replay);
        if (replay.totals.count)
            find_allocations(&replay);
        /* ETW can ask for a rundown and go on. */
        Process *process = &decoded->trace->processes.items[replay.process];
        if (process->watched_to < events[order[at - 1]].time)
            process->watched_to = 0;
        ARRAY_FREE(replay.suspensions);
        ARRAY_FREE(replay.totals);
        map_free(&replay.open_by_thread);
    }
    free(order);
    if (log->collections.count)
        name_triggers(decoded->trace);
}
