#include "model/trace/placement.h"

#include <string.h>

#include "model/trace/frame_roles.h"

/* A stay is a thread's samples in a row that are typed External and have the same addresses. One
 * can be short by chance, as when the thread waits for a processor. */
enum { SHORT_STAY = 2, LONG_STAY = 10 };
enum { FEWEST_FOR_ONE_ADDRESS = 20, REMEMBERED_PLACES = 1 << 12 };
/* In the column of charged stacks, until the length of the stay is known. */
#define STAY_GOES_ON UINT32_MAX

/* An address at which samples end. */
typedef struct {
    VersionId version;
    size_t samples, in_stays, in_long_stays;
    size_t entered; /* short stays that did not follow a sample at the same place */
    bool blocks, follows_native_call;
} Site;

typedef struct {
    size_t last; /* index of the thread's latest sample */
    StackId stack;
    NameId addresses;
    uint32_t length; /* of the stay that it is in; 0 outside one */
    bool entered, came_from_nearby;
    StackId known; /* of the nearest sample whose place is known */
} ThreadWalk;

typedef struct {
    Trace *trace;
    Samples *samples;
    uint8_t *roles; /* by stack */
    bool in_order;  /* single samples, with their times and addresses */
    ThreadWalk *threads;
    ARRAY(Site) sites;
    Map site_by_address;
    uint32_t *site_by_addresses; /* plus 1 */
    size_t managed, briefly_external;
    bool types_are_true;
} Placer;

/* The role of each stack's innermost frame. What a wait calls to block or to poll is part of it. */
static uint8_t *leaf_roles(const Trace *trace)
{
    const StackNode *nodes = trace->stacks.nodes.items;
    uint8_t *by_stack = xcalloc(trace->stacks.nodes.count, 1);
    uint8_t *by_method = xcalloc(trace->methods.count, 1);
    for (size_t stack = 1; stack < trace->stacks.nodes.count; stack++) {
        MethodId method = trace->versions.items[nodes[stack].version].method;
        if (!by_method[method])
            by_method[method] = (uint8_t)frame_role(trace, &trace->methods.items[method]);
        uint8_t own = by_method[method];
        uint8_t caller = by_stack[nodes[stack].caller];
        bool joins_caller =
            caller == FRAME_SPIN ||
            (caller == FRAME_WAIT && (own == FRAME_GC_POLL || own == FRAME_PINVOKE ||
                                      trace->methods.items[method].kind == METHOD_UNRESOLVED));
        by_stack[stack] = joins_caller ? caller : own;
    }
    free(by_method);
    return by_stack;
}

static uint32_t find_site(Placer *placer, NameId addresses, StackId stack)
{
    const Stacks *stacks = &placer->trace->stacks;
    Slice recorded = names_slice(stacks->addresses, addresses);
    uint64_t address = recorded.len ? stack_address_at(recorded, 0, stacks->address_size) : 0;
    uint32_t *site = map_slot(&placer->site_by_address, address);
    if (*site == NO_ID) {
        *site = (uint32_t)placer->sites.count;
        ARRAY_PUSH(placer->sites, (Site){.version = stacks->nodes.items[stack].version});
    }
    return *site;
}

static inline Site *site_of(Placer *placer, NameId addresses, StackId stack)
{
    uint32_t *known = &placer->site_by_addresses[addresses];
    if (!*known)
        *known = find_site(placer, addresses, stack) + 1;
    return &placer->sites.items[*known - 1];
}

/* Where every sample is typed External, a tight loop is often caught at one address many times in a
 * row. But it comes from and goes to other addresses of its method. */
static void end_stay(Placer *placer, ThreadWalk *thread, bool goes_nearby)
{
    if (!thread->length)
        return;
    uint32_t length = thread->came_from_nearby && goes_nearby ? 1 : thread->length;
    Site *site = site_of(placer, thread->addresses, thread->stack);
    site->in_stays += length > SHORT_STAY ? length : 0;
    site->in_long_stays += length >= LONG_STAY ? length : 0;
    site->entered += length <= SHORT_STAY && thread->entered;
    placer->briefly_external += length <= SHORT_STAY && placer->roles[thread->stack] != FRAME_WAIT;
    placer->samples->charged[thread->last] = length;
}

static void measure_stays(Placer *placer)
{
    Samples *samples = placer->samples;
    FOR_EACH_SAMPLE (sample, samples) {
        ThreadWalk *thread = &placer->threads[sample.thread];
        NameId addresses = samples->addresses[sample.index];
        bool external = sample.state == SAMPLE_EXTERNAL;
        site_of(placer, addresses, sample.stack)->samples++;
        placer->managed += !external;
        samples->charged[sample.index] = external ? STAY_GOES_ON : 0;
        if (external && thread->length && addresses == thread->addresses) {
            thread->length += thread->length < STAY_GOES_ON - 1;
        } else {
            bool nearby = external && thread->length && sample.stack == thread->stack;
            end_stay(placer, thread, nearby);
            thread->came_from_nearby = nearby;
            thread->entered = addresses != thread->addresses;
            thread->length = external;
        }
        thread->last = sample.index;
        thread->stack = sample.stack;
        thread->addresses = addresses;
    }
    for (size_t i = 0; i < placer->trace->threads.count; i++)
        end_stay(placer, &placer->threads[i], false);
    /* .NET 9.0.4, 10.0.0 and older runtimes on Windows type nearly every sample External. */
    placer->types_are_true = 10 * placer->managed > placer->briefly_external;
}

/* Up to .NET 8, the helpers that poll have no frame. A method of the core library that calls one
 * has all its samples at that call, while a method that runs is caught at many addresses. */
static void find_hidden_polls(Placer *placer)
{
    const Trace *trace = placer->trace;
    size_t *by_version = xcalloc(trace->versions.count, sizeof *by_version);
    bool addresses_vary = false;
    for (size_t i = 0; i < placer->sites.count; i++) {
        const Site *site = &placer->sites.items[i];
        addresses_vary |= by_version[site->version] && trace->versions.items[site->version].size;
        by_version[site->version] += site->samples;
    }
    for (size_t i = 0; addresses_vary && i < placer->sites.count; i++) {
        Site *site = &placer->sites.items[i];
        site->follows_native_call |=
            site->samples >= FEWEST_FOR_ONE_ADDRESS &&
            10 * site->samples >= 9 * by_version[site->version] &&
            strcmp(trace_text(trace, trace_method_of(trace, site->version)->module),
                   "System.Private.CoreLib") == 0;
    }
    free(by_version);
}

static void judge_sites(Placer *placer)
{
    for (size_t i = 0; i < placer->sites.count; i++) {
        Site *site = &placer->sites.items[i];
        size_t staying = placer->types_are_true ? site->in_stays : site->in_long_stays;
        site->blocks = staying >= LONG_STAY && 2 * staying >= site->samples;
        /* One such stay can be the compilation of what it calls. */
        site->follows_native_call = placer->types_are_true && site->entered > 1;
    }
    find_hidden_polls(placer);
}

static Placement placement_of(const Placer *placer, FrameRole role, bool external, const Site *site,
                              uint32_t stay)
{
    /* A thread that was outside managed code when the sampler began is where it seems to be. */
    bool was_outside = external && placer->types_are_true;
    if (role == FRAME_WAIT || role == FRAME_SPIN)
        return PLACED_IN_WAIT;
    if (role == FRAME_GC_POLL)
        return PLACED_AT_POLL;
    if (role == FRAME_SHORT_CALL && !was_outside)
        return PLACED_AT_RETURN;
    if (!site)
        return PLACED_RIGHT;
    if (site->blocks || stay >= LONG_STAY)
        return PLACED_OUTSIDE;
    if (role == FRAME_PINVOKE)
        return external ? PLACED_RIGHT : PLACED_AT_RETURN;
    /* Unless it only waited for a processor, at the place where the last sample stopped it. */
    return site->follows_native_call && !(was_outside && 2 * site->entered > site->samples)
               ? PLACED_AT_RETURN
               : PLACED_RIGHT;
}

/* From the last sample to the first. One of unknown place is left with the next known stack. */
static bool place_samples(Placer *placer)
{
    Samples *samples = placer->samples;
    bool any_unknown = false;
    memset(placer->threads, 0, placer->trace->threads.count * sizeof *placer->threads);
    for (SampleCursor sample = {.index = samples->count - 1}; samples_read(samples, &sample);
         sample.index--) {
        ThreadWalk *thread = &placer->threads[sample.thread];
        const Site *site = NULL;
        if (placer->in_order) {
            site = site_of(placer, samples->addresses[sample.index], sample.stack);
            if (samples->charged[sample.index] != STAY_GOES_ON)
                thread->length = samples->charged[sample.index];
        }
        Placement placement = placement_of(placer, (FrameRole)placer->roles[sample.stack],
                                           sample.state == SAMPLE_EXTERNAL, site, thread->length);
        samples_place(samples, sample.index, placement);
        samples->charged[sample.index] =
            placement_is_unknown(placement) ? thread->known : sample.stack;
        thread->known = placement == PLACED_RIGHT ? sample.stack : thread->known;
        any_unknown |= placement_is_unknown(placement);
    }
    return any_unknown;
}

static StackId shared_callers(const StackNode *nodes, StackId a, StackId b)
{
    while (a != b) {
        if (a > b)
            a = nodes[a].caller;
        else
            b = nodes[b].caller;
    }
    return a;
}

/* A frame is trusted if the thread's samples of known place, before and after, have it too. The
 * outermost frame is the thread's own. */
static StackId stack_of_unknown(Trace *trace, const SampleCursor *sample, StackId before,
                                StackId after)
{
    const StackNode *nodes = trace->stacks.nodes.items;
    StackId callers = nodes[sample->stack].caller;
    StackId trusted = shared_callers(nodes, callers, before ? before : after);
    trusted = after ? shared_callers(nodes, trusted, after) : trusted;
    for (StackId at = trusted ? EMPTY_STACK : callers; at; at = nodes[at].caller)
        trusted = at;
    uint32_t process = trace->threads.items[sample->thread].process;
    return stacks_push(&trace->stacks, trusted,
                       trace_marker_frame(trace, process, MARKER_UNKNOWN_PLACE));
}

static void charge_unknown_samples(Placer *placer)
{
    typedef struct {
        StackId stack, before, after, charged;
    } Place;
    Samples *samples = placer->samples;
    Place *places = xcalloc(REMEMBERED_PLACES, sizeof *places);
    memset(placer->threads, 0, placer->trace->threads.count * sizeof *placer->threads);
    FOR_EACH_SAMPLE (sample, samples) {
        StackId *known = &placer->threads[sample.thread].known;
        *known = sample.placement == PLACED_RIGHT ? sample.stack : *known;
        if (!placement_is_unknown(sample.placement))
            continue;
        StackId before = placer->in_order ? *known : EMPTY_STACK;
        StackId after = placer->in_order ? sample.charged : EMPTY_STACK;
        Place *place = &places[(sample.stack * 31U + before * 17U + after) % REMEMBERED_PLACES];
        if (place->stack != sample.stack || place->before != before || place->after != after)
            *place = (Place){sample.stack, before, after,
                             stack_of_unknown(placer->trace, &sample, before, after)};
        samples->charged[sample.index] = place->charged;
    }
    free(places);
}

static void judge_measure(Trace *trace, Measure *measure)
{
    Samples *samples = &measure->samples;
    Placer placer = {trace, samples, leaf_roles(trace), .in_order = samples->addresses != NULL,
                     .threads = xcalloc(trace->threads.count, sizeof(ThreadWalk))};
    samples->charged = column_grow(NULL, 0, samples->capacity * sizeof *samples->charged);
    if (placer.in_order) {
        placer.site_by_addresses = xcalloc(names_count(trace->stacks.addresses), sizeof(uint32_t));
        measure_stays(&placer);
        judge_sites(&placer);
    }
    if (place_samples(&placer))
        charge_unknown_samples(&placer);
    free(placer.roles);
    free(placer.threads);
    free(placer.site_by_addresses);
    ARRAY_FREE(placer.sites);
    map_free(&placer.site_by_address);
}

void placement_judge(Trace *trace)
{
    for (size_t i = 0; i < trace->measures.count; i++) {
        Measure *measure = trace->measures.items[i];
        if (measure->samples.count && measure_counts_waits(measure))
            judge_measure(trace, measure);
    }
}
