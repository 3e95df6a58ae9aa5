/* Rules on the garbage collector. Its time goes to the code that allocates, or that asks for it. */
#include <math.h>

#include "model/findings/rules.h"
#include "model/runtime/gc_groups.h"

enum { LARGE_OBJECT_BYTES = 85000, REASON_LARGE_ALLOCATION = 4, FEWEST_COLLECTIONS = 3 };
/* The usual limit of a healthy service. */
#define NOTABLE_PAUSE_SHARE 0.05
#define NOTABLE_GROWTH_BYTES 50e6

typedef enum { FOR_SMALL_OBJECTS, FOR_LARGE_OBJECTS, ON_REQUEST } Occasion;

typedef struct {
    size_t count, full;
    double paused, cost;
    MethodId trigger; /* of most of the paused time; or NO_ID */
} Collected;

static Occasion occasion_of(const Collection *collection)
{
    return gc_is_induced(collection)                       ? ON_REQUEST
           : collection->reason == REASON_LARGE_ALLOCATION ? FOR_LARGE_OBJECTS
                                                           : FOR_SMALL_OBJECTS;
}

/* The cost has the collector's CPU time outside pauses too. */
static Collected collected_on(Examination *exam, Occasion occasion)
{
    Collected sum = {.trigger = NO_ID};
    double *by_stack = xcalloc(exam->trace->stacks.nodes.count, sizeof *by_stack);
    double background = 0;
    for (size_t i = 0; i < exam->gc.collections.count; i++) {
        const Collection *collection =
            &exam->trace->gc.collections.items[exam->gc.collections.items[i]];
        if (occasion_of(collection) != occasion)
            continue;
        sum.count++;
        sum.full += collection->generation == GEN_2;
        sum.paused += (double)collection->paused;
        background += collection->kind == GC_BACKGROUND;
        by_stack[collection->stack] += (double)collection->paused;
    }
    SiteCosts triggers = sites_of_stacks(&exam->sites, by_stack);
    sum.trigger = triggers.count ? triggers.items[0].method : NO_ID;
    /* A pause stalls every request that is open, as a lock does every thread that waits. */
    double stalled = exam->diagnosis->of_requests ? exam->diagnosis->time.ns[PART_GC] : 0;
    sum.cost = sum.paused * (exam->gc.paused > 0 ? fmax(stalled / exam->gc.paused, 1) : 1);
    if (background > 0 && !isnan(exam->cpu.ns_per_weight))
        sum.cost += exam->cpu.in_background_gc * exam->cpu.ns_per_weight * background /
                    (double)exam->gc.background;
    ARRAY_FREE(triggers);
    free(by_stack);
    return sum;
}

/* A pause stops every thread, so it counts against the time of the recording too. */
static bool is_notable(const Examination *exam, const Collected *collected, double cost)
{
    return collected->count &&
           (rule_is_notable(exam, cost) ||
            (collected->paused >= NOTABLE_PAUSE_SHARE * exam->diagnosis->elapsed &&
             collected->paused >= 100e6));
}

static const char *describe_pauses(Examination *exam, const Collected *collected)
{
    return arena_printf(exam->arena, "%s paused the program for %s, which is %s of the trace.",
                        show_counted((double)collected->count, "GC").text,
                        show_duration(collected->paused).text,
                        show_share(collected->paused / exam->diagnosis->elapsed).text);
}

static void blame_allocator(Examination *exam, Occasion occasion,
                            bool (*keeps)(const SampleCursor *))
{
    Collected collected = collected_on(exam, occasion);
    if (!collected.count)
        return;
    double bytes = 0;
    SiteCosts sites = rule_sites(exam, MEASURE_ALLOC, keeps, &bytes);
    const SiteCost *site = sites.count ? &sites.items[0] : NULL;
    const char *caused = occasion == FOR_LARGE_OBJECTS
                             ? show_counted((double)collected.full, "full GC").text
                             : show_counted((double)collected.count, "GC").text;
    caused = arena_strdup(exam->arena, caused);
    TraceFinding *finding = NULL;
    double allocating =
        site ? rule_runtime_time(exam, site->center, site->weight * GC_MOST_NS_FOR_A_BYTE) : 0;
    if (site && is_notable(exam, &collected, collected.cost + allocating)) {
        double cost = collected.cost + allocating;
        rule_take_runtime_time(exam, site->center, allocating);
        FindingSite where = {site->method,
                             .measure = trace_events_measure(exam->trace, MEASURE_ALLOC)};
        const char *type =
            2 * site->label_weight > site->weight
                ? arena_printf(exam->arena, " %s %s",
                               site->label_weight < 0.9 * site->weight ? "mostly of" : "of",
                               rule_short_type(exam, site->label))
                : "";
        finding = 2 * site->weight >= bytes
                      ? rule_report(exam, where, cost, "allocates %s%s, and causes %s",
                                    show_bytes(site->weight).text, type, caused)
                      : rule_report(exam, where, cost,
                                    "is the top allocator, with %s of the %s that cause %s",
                                    show_bytes(site->weight).text, show_bytes(bytes).text, caused);
    } else if (!site && is_notable(exam, &collected, collected.cost)) {
        finding = rule_report(exam, (FindingSite){.method = collected.trigger}, collected.cost,
                              collected.trigger == NO_ID ? "Allocations cause %s"
                                                         : "triggers most of the %s",
                              caused);
        finding->evidence = (EvidenceQuery){.command = "gc"};
    }
    if (finding)
        finding->detail = describe_pauses(exam, &collected);
    ARRAY_FREE(sites);
}

static bool is_large(const SampleCursor *allocation)
{
    return allocation->detail == TICK_OF_LARGE_OBJECTS || allocation->detail >= LARGE_OBJECT_BYTES;
}

static bool is_small(const SampleCursor *allocation)
{
    return !is_large(allocation);
}

void rules_gc_pressure(Examination *exam)
{
    blame_allocator(exam, FOR_SMALL_OBJECTS, is_small);
}

void rules_large_objects(Examination *exam)
{
    blame_allocator(exam, FOR_LARGE_OBJECTS, is_large);
}

void rules_induced_collections(Examination *exam)
{
    Collected collected = collected_on(exam, ON_REQUEST);
    /* One that a tool asks for, as for a heap dump, has no managed stack. */
    if (collected.trigger == NO_ID || !is_notable(exam, &collected, collected.cost))
        return;
    TraceFinding *finding =
        rule_report(exam, (FindingSite){.method = collected.trigger}, collected.cost,
                    "forces %s with GC.Collect", show_counted((double)collected.count, "GC").text);
    finding->detail = describe_pauses(exam, &collected);
    finding->evidence = (EvidenceQuery){.command = "gc"};
}

/* Only a full collection shows what is alive. */
typedef struct {
    double from, to, span;
    size_t count; /* of the collections; 0 when the growth is too small or too brief */
} HeapGrowth;

/* Over the last collections of that generation or above, each of which left more than the one
 * before. */
static HeapGrowth last_growth(const Examination *exam, unsigned generation)
{
    const Collection *first = NULL;
    const Collection *last = NULL;
    size_t count = 0;
    for (size_t i = 0; exam->gc.processes == 1 && i < exam->gc.collections.count; i++) {
        const Collection *collection =
            &exam->trace->gc.collections.items[exam->gc.collections.items[i]];
        double size = gc_heap_size(collection->after);
        /* A background collection ends after those that start during it. */
        if (collection->generation < generation || isnan(size) ||
            (generation < GEN_2 && collection->kind == GC_BACKGROUND))
            continue;
        if (last && size <= gc_heap_size(last->after))
            count = 0;
        first = count++ ? first : collection;
        last = collection;
    }
    if (count < FEWEST_COLLECTIONS)
        return (HeapGrowth){0};
    HeapGrowth growth = {gc_heap_size(first->after), gc_heap_size(last->after),
                         (double)(last->start - first->start), count};
    return growth.to - growth.from >= NOTABLE_GROWTH_BYTES &&
                   3 * growth.span >= exam->diagnosis->elapsed
               ? growth
               : (HeapGrowth){0};
}

void rules_growing_heap(Examination *exam)
{
    HeapGrowth growth = last_growth(exam, GEN_2);
    const char *proof = arena_printf(exam->arena, "across %zu full GCs", growth.count);
    if (!growth.count || growth.to < 2 * growth.from) {
        /* A large heap has few full GCs. A program that starts up is meant to fill its heap. */
        growth = last_growth(exam, GEN_0);
        double kept = (growth.to - growth.from) / (exam->gc.allocation_rate * growth.span / 1e9);
        if (!growth.count || !(kept >= 0.5) ||
            scope_evidence(exam->scope, exam->trace).from_startup)
            return;
        proof =
            arena_printf(exam->arena, "and kept %.0f%% of what was allocated", 100 * fmin(kept, 1));
    }
    rule_report(exam, (FindingSite){.method = NO_ID}, NAN, "The heap grew from %s to %s in %s, %s",
                show_bytes(growth.from).text, show_bytes(growth.to).text,
                show_duration(growth.span).text, proof)
        ->evidence = (EvidenceQuery){.command = "gc"};
}
