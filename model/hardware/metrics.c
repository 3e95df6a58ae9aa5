#include "model/hardware/metrics.h"

#include <math.h>
#include <string.h>
#include <strings.h>

#define NEEDS(role) (1U << (role))
#define SLOT_CATEGORIES                                                                            \
    (NEEDS(ROLE_RETIRING) | NEEDS(ROLE_BAD_SPECULATION) | NEEDS(ROLE_FRONTEND_BOUND) |             \
     NEEDS(ROLE_BACKEND_BOUND))
#define NARROW_CORE                                                                                \
    (NEEDS(ROLE_CYCLES) | NEEDS(ROLE_UOPS_ISSUED) | NEEDS(ROLE_UOPS_RETIRED) |                     \
     NEEDS(ROLE_UOPS_NOT_DELIVERED) | NEEDS(ROLE_RECOVERY_CYCLES))

/* Samples land a little apart, so a share may miss 0 or 1 by this much. */
#define SHARE_TOLERANCE 0.05

enum { NARROW_CORE_WIDTH = 4, LEVEL_USER = 1, LEVEL_KERNEL = 2 };

/* The names are perf's, Windows' and Intel's. */
static const struct {
    const char *key, *names;
} roles[] = {
    [ROLE_CYCLES] = {"cycles", "cpu-cycles cpu_cycles TotalCycles UnhaltedCoreCycles "
                               "UnhaltedCoreCyclesFixed cpu_clk_unhalted.thread "
                               "cpu_clk_unhalted.thread_p"},
    [ROLE_INSTRUCTIONS] = {"instructions", "InstructionRetired InstructionsRetired "
                                           "InstructionsRetiredFixed inst_retired inst_retired.any "
                                           "inst_retired.any_p"},
    [ROLE_BRANCHES] = {"branches",
                       "branch-instructions BranchInstructions BranchInstructionRetired "
                       "br_inst_retired.all_branches"},
    [ROLE_BRANCH_MISSES] = {"branch_misses",
                            "branch-misses BranchMispredictions "
                            "BranchMispredictsRetired br_misp_retired.all_branches"},
    [ROLE_CACHE_REFERENCES] = {"cache_references",
                               "cache-references LLCReference longest_lat_cache.reference"},
    [ROLE_CACHE_MISSES] = {"cache_misses",
                           "cache-misses LLCMisses CacheMisses longest_lat_cache.miss"},
    [ROLE_L1D_LOADS] = {"l1d_loads", "L1-dcache-loads DcacheAccesses"},
    [ROLE_L1D_MISSES] = {"l1d_misses", "L1-dcache-load-misses DcacheMisses"},
    [ROLE_L1I_MISSES] = {"l1i_misses", "L1-icache-load-misses IcacheMisses"},
    [ROLE_DTLB_MISSES] = {"dtlb_misses", "dTLB-load-misses"},
    [ROLE_ITLB_MISSES] = {"itlb_misses", "iTLB-load-misses"},
    [ROLE_SLOTS] = {"slots", "topdown.slots topdown.slots_p"},
    [ROLE_RETIRING] = {"retiring_slots", "topdown-retiring uops_retired.slots"},
    [ROLE_BAD_SPECULATION] = {"bad_speculation_slots", "topdown-bad-spec topdown.bad_spec_slots"},
    [ROLE_FRONTEND_BOUND] = {"frontend_bound_slots", "topdown-fe-bound"},
    [ROLE_BACKEND_BOUND] = {"backend_bound_slots", "topdown-be-bound topdown.backend_bound_slots"},
    [ROLE_UOPS_ISSUED] = {"uops_issued", "uops_issued.any"},
    [ROLE_UOPS_RETIRED] = {"uops_retired", "uops_retired.retire_slots"},
    [ROLE_UOPS_NOT_DELIVERED] = {"uops_not_delivered", "idq_uops_not_delivered.core"},
    [ROLE_RECOVERY_CYCLES] = {"recovery_cycles", "int_misc.recovery_cycles"},
};

static const struct {
    CounterRole part, whole;
    double scale; /* 0 for a share */
} ratios[] = {
    [METRIC_IPC] = {ROLE_INSTRUCTIONS, ROLE_CYCLES, 1},
    [METRIC_CACHE_MISS_RATE] = {ROLE_CACHE_MISSES, ROLE_CACHE_REFERENCES, 0},
    [METRIC_BRANCH_MISS_RATE] = {ROLE_BRANCH_MISSES, ROLE_BRANCHES, 0},
    [METRIC_L1D_MISS_RATE] = {ROLE_L1D_MISSES, ROLE_L1D_LOADS, 0},
    [METRIC_CACHE_MPKI] = {ROLE_CACHE_MISSES, ROLE_INSTRUCTIONS, 1000},
    [METRIC_BRANCH_MPKI] = {ROLE_BRANCH_MISSES, ROLE_INSTRUCTIONS, 1000},
    [METRIC_L1D_MPKI] = {ROLE_L1D_MISSES, ROLE_INSTRUCTIONS, 1000},
    [METRIC_L1I_MPKI] = {ROLE_L1I_MISSES, ROLE_INSTRUCTIONS, 1000},
    [METRIC_DTLB_MPKI] = {ROLE_DTLB_MISSES, ROLE_INSTRUCTIONS, 1000},
    [METRIC_ITLB_MPKI] = {ROLE_ITLB_MISSES, ROLE_INSTRUCTIONS, 1000},
    [METRIC_RETIRING] = {ROLE_RETIRING, ROLE_SLOTS, 0},
    [METRIC_BAD_SPECULATION] = {ROLE_BAD_SPECULATION, ROLE_SLOTS, 0},
    [METRIC_FRONTEND_BOUND] = {ROLE_FRONTEND_BOUND, ROLE_SLOTS, 0},
    [METRIC_BACKEND_BOUND] = {ROLE_BACKEND_BOUND, ROLE_SLOTS, 0},
};

typedef struct {
    Slice unit, event;
    unsigned levels;
    bool is_altered; /* a term such as cmask makes it count something else */
} CounterName;

const char *counter_role_key(CounterRole role)
{
    return roles[role].key;
}

CounterRole counter_role_of_key(const char *key)
{
    CounterRole role = 0;
    while (role < ROLE_NONE && strcasecmp(roles[role].key, key) != 0)
        role++;
    return role;
}

static CounterRole role_of_event(Slice event)
{
    for (CounterRole role = 0; role < ROLE_NONE; role++) {
        for (Slice rest = slice_of(roles[role].names); rest.len;) {
            Slice name = slice_until(rest, slice_find(rest, " "));
            if (slice_equal_in_any_case(name, event) ||
                slice_equal_in_any_case(slice_of(roles[role].key), event))
                return role;
            rest = slice_from(rest, name.len + 1);
        }
    }
    return ROLE_NONE;
}

/* perf spells an event as cycles, cycles:u, cycles/period=9/u, cpu_core/cycles,period=9/u or
 * cpu_core/cycles:u/. */
static CounterName split_name(Slice text)
{
    CounterName name = {.unit = {"", 0}, .event = text};
    Slice modifiers = {"", 0};
    size_t open = slice_find(text, "/");
    size_t close = slice_find_last(text, '/');
    if (open < close) {
        Slice inside = slice_from(slice_until(text, close), open + 1);
        Slice first = slice_until(inside, slice_find(inside, ","));
        bool has_unit = first.len && slice_find(first, "=") == first.len;
        name.event = has_unit ? first : slice_until(text, open);
        name.unit = slice_until(text, has_unit && !slice_starts(text, "cpu/") ? open : 0);
        modifiers = slice_from(text, close + 1);
        static const char *const terms[] = {"cmask", "edge", "inv", "umask", "any="};
        for (size_t i = 0; i < COUNT_OF(terms); i++)
            name.is_altered |= slice_find(slice_from(inside, has_unit ? first.len : 0), terms[i]) <
                               inside.len - (has_unit ? first.len : 0);
    }
    size_t colon = slice_find(name.event, ":");
    modifiers = colon < name.event.len ? slice_from(name.event, colon) : modifiers;
    name.event.len = colon;
    name.levels = (slice_find(modifiers, "u") < modifiers.len ? LEVEL_USER : 0) |
                  (slice_find(modifiers, "k") < modifiers.len ? LEVEL_KERNEL : 0);
    name.levels = name.levels ? name.levels : LEVEL_USER | LEVEL_KERNEL;
    return name;
}

static CounterName name_of(const Trace *trace, uint32_t counter)
{
    return split_name(names_slice(trace->names, trace->hardware.counters.items[counter].name));
}

static CounterGroup *group_of(CounterPlan *plan, const CounterName *name)
{
    for (size_t i = 0; i < plan->count; i++)
        if (plan->items[i].levels == name->levels &&
            slice_equal_in_any_case(plan->items[i].unit, name->unit))
            return &plan->items[i];
    CounterGroup group = {name->unit, name->levels, {0}};
    for (CounterRole role = 0; role < ROLE_NONE; role++)
        group.counters[role] = NO_ID;
    ARRAY_PUSH(*plan, group);
    return &ARRAY_LAST(*plan);
}

CounterPlan counter_plan_of(const Trace *trace)
{
    CounterPlan plan = {0};
    for (uint32_t i = (uint32_t)trace->hardware.counters.count; i-- > 0;) {
        CounterName name = name_of(trace, i);
        CounterRole role = name.is_altered ? ROLE_NONE : role_of_event(name.event);
        if (role != ROLE_NONE)
            group_of(&plan, &name)->counters[role] = i;
    }
    return plan;
}

void counter_plan_assign(CounterPlan *plan, const Trace *trace, uint32_t counter, CounterRole role)
{
    CounterName name = name_of(trace, counter);
    CounterRole before = counter_plan_role(plan, counter);
    CounterGroup *group = group_of(plan, &name);
    if (before != ROLE_NONE)
        group->counters[before] = NO_ID;
    group->counters[role] = counter;
}

CounterRole counter_plan_role(const CounterPlan *plan, uint32_t counter)
{
    for (size_t i = 0; i < plan->count; i++)
        for (CounterRole role = 0; role < ROLE_NONE; role++)
            if (plan->items[i].counters[role] == counter)
                return role;
    return ROLE_NONE;
}

void counter_plan_free(CounterPlan *plan)
{
    ARRAY_FREE(*plan);
}

static unsigned roles_present(const CounterGroup *group, const CounterSum *sums)
{
    unsigned present = 0;
    for (CounterRole role = 0; role < ROLE_NONE; role++)
        if (group->counters[role] != NO_ID && !isnan(sums[group->counters[role]].events))
            present |= NEEDS(role);
    return present;
}

/* Adds up the kinds of core that have all the roles, at the widest privilege levels that any has.
 */
static bool gather(const CounterPlan *plan, unsigned needs, const CounterSum *sums,
                   CounterSum by_role[ROLE_NONE])
{
    static const unsigned preferred[] = {LEVEL_USER | LEVEL_KERNEL, LEVEL_USER, LEVEL_KERNEL};
    bool found = false;
    memset(by_role, 0, ROLE_NONE * sizeof *by_role);
    for (size_t level = 0; level < COUNT_OF(preferred) && !found; level++) {
        for (const CounterGroup *group = plan->items; group && group < ARRAY_END(*plan); group++) {
            if (group->levels != preferred[level] || (roles_present(group, sums) & needs) != needs)
                continue;
            found = true;
            for (CounterRole role = 0; role < ROLE_NONE; role++)
                if (needs & NEEDS(role))
                    hardware_sums_add(&by_role[role], &sums[group->counters[role]], 1);
        }
    }
    return found;
}

CounterSum counter_plan_total(const CounterPlan *plan, CounterRole role, const CounterSum *sums)
{
    CounterSum by_role[ROLE_NONE];
    return gather(plan, NEEDS(role), sums, by_role) ? by_role[role] : (CounterSum){.events = NAN};
}

static MetricReading divide(double part, CounterSum whole, double scale)
{
    if (whole.events <= 0 || whole.samples < FEWEST_SAMPLES_FOR_RATIO)
        return (MetricReading){NAN, READING_TOO_FEW};
    double ratio = part / whole.events;
    if (scale != 0)
        return (MetricReading){ratio * scale, READING_KNOWN};
    if (ratio < -SHARE_TOLERANCE || ratio > 1 + SHARE_TOLERANCE)
        return (MetricReading){NAN, READING_INCONSISTENT};
    return (MetricReading){MIN(MAX(ratio, 0), 1), READING_KNOWN};
}

/* Level 1 of Yasin's Top-Down method, for Intel cores from Sandy Bridge to Skylake. */
static MetricReading read_narrow_core(Metric metric, const CounterSum *by_role)
{
    CounterSum slots = by_role[ROLE_CYCLES];
    slots.events *= NARROW_CORE_WIDTH;
    double retiring = by_role[ROLE_UOPS_RETIRED].events;
    double frontend = by_role[ROLE_UOPS_NOT_DELIVERED].events;
    double wasted = by_role[ROLE_UOPS_ISSUED].events - retiring +
                    NARROW_CORE_WIDTH * by_role[ROLE_RECOVERY_CYCLES].events;
    const double parts[] = {retiring, wasted, frontend,
                            slots.events - retiring - wasted - frontend};
    return divide(parts[metric - METRIC_RETIRING], slots, 0);
}

MetricReading metric_read(const CounterPlan *plan, Metric metric, const CounterSum *sums)
{
    CounterSum by_role[ROLE_NONE];
    CounterRole part = ratios[metric].part;
    CounterRole whole = ratios[metric].whole;
    if (gather(plan, NEEDS(part) | NEEDS(whole), sums, by_role))
        return divide(by_role[part].events, by_role[whole], ratios[metric].scale);
    if (metric >= METRIC_RETIRING && gather(plan, SLOT_CATEGORIES, sums, by_role)) {
        for (CounterRole role = ROLE_RETIRING; role <= ROLE_BACKEND_BOUND; role++)
            hardware_sums_add(&by_role[ROLE_SLOTS], &by_role[role], 1);
        return divide(by_role[part].events, by_role[ROLE_SLOTS], 0);
    }
    if (metric >= METRIC_RETIRING && gather(plan, NARROW_CORE, sums, by_role))
        return read_narrow_core(metric, by_role);
    return (MetricReading){NAN, READING_ABSENT};
}

void metric_describe_lack(const CounterPlan *plan, Metric metric, const CounterSum *sums, Text *out)
{
    const CounterRole needed[] = {ratios[metric].part, ratios[metric].whole};
    size_t start = out->len;
    for (size_t i = 0; i < COUNT_OF(needed); i++)
        if (isnan(counter_plan_total(plan, needed[i], sums).events))
            text_printf(out, "%s%s", out->len > start ? " and " : "", roles[needed[i]].key);
    if (out->len == start)
        text_printf(out, "%s and %s with the same modifiers", roles[needed[0]].key,
                    roles[needed[1]].key);
}

Metric metric_largest_category(const CounterPlan *plan, const CounterSum *sums)
{
    Metric largest = METRIC_COUNT;
    double most = -1;
    for (Metric metric = METRIC_RETIRING; metric < METRIC_COUNT; metric++) {
        MetricReading reading = metric_read(plan, metric, sums);
        if (reading.state != READING_KNOWN)
            return METRIC_COUNT;
        largest = reading.value > most ? metric : largest;
        most = MAX(most, reading.value);
    }
    return largest;
}

/* perf's modifiers, as in branch-misses:u, may be left out where that leaves no doubt. */
static uint32_t counter_named(const Trace *trace, const char *name)
{
    uint32_t found = NO_ID;
    size_t modified = 0;
    size_t len = strlen(name);
    for (uint32_t i = 0; i < trace->hardware.counters.count; i++) {
        const char *own = trace_text(trace, trace->hardware.counters.items[i].name);
        if (strncasecmp(own, name, len) != 0 || !strchr(":/", own[len]))
            continue;
        if (!own[len])
            return i;
        found = i;
        modified++;
    }
    return modified == 1 ? found : NO_ID;
}

CounterSum counter_total(const Trace *trace, const Scope *scope, const char *name)
{
    CounterSum *sums = hardware_sum(trace, scope);
    CounterPlan plan = counter_plan_of(trace);
    CounterRole role = counter_role_of_key(name);
    CounterSum total =
        role == ROLE_NONE ? (CounterSum){.events = NAN} : counter_plan_total(&plan, role, sums);
    uint32_t counter = role == ROLE_NONE ? counter_named(trace, name) : NO_ID;
    if (counter != NO_ID)
        total = sums[counter];
    counter_plan_free(&plan);
    free(sums);
    return total;
}
