#include "model/findings/diagnosis.h"

#include <math.h>
#include <string.h>

#include "model/core/sort.h"
#include "model/findings/rules.h"
#include "model/trace/user_code.h"

#define PAUSE_BASIS "The cost counts a GC pause once for each request that it stalled"
#define GC_BASIS PAUSE_BASIS ", and CPU time in the allocator and in background GCs."

/* A rule may leave out what an earlier one has reported, so the general ones come last. */
static const FindingRule rules[] = {
    {"exceptions", "exceptions", rules_exceptions,
     .remedy = "Check for the case instead of throwing, as TryParse and TryGetValue do.",
     .basis = "The cost is the CPU time of throwing; the evidence counts the exceptions."},
    {"repeated-compilation", "jit", rules_repeated_compilation,
     .remedy = "Build the Regex, expression or serializer options once, and keep them in a static "
               "field."},
    {"large-objects", "gc", rules_large_objects,
     .remedy = "Only a gen 2 GC frees objects over 85 kB: use ArrayPool, or smaller buffers.",
     .basis = GC_BASIS},
    {"gc-pressure", "gc", rules_gc_pressure,
     .remedy = "Allocate less there: reuse buffers, use spans, and presize collections.",
     .basis = GC_BASIS},
    {"induced-collections", "gc", rules_induced_collections,
     .remedy = "Remove the call to GC.Collect, and let the GC decide when to run.",
     .basis = PAUSE_BASIS "."},
    {"growing-heap", "gc", rules_growing_heap,
     .remedy =
         "Take two dumps with `clrlens collect --profile gcdump`, and open both to see what grew."},
    {"stuck-thread", "lock", rules_stuck_threads,
     .remedy = "Take locks in the same order everywhere, and do not wait while holding one.",
     .basis = "The wait began before the recording, so it has lasted longer than its cost."},
    {"contended-lock", "lock", rules_contended_lock, .remedy = SHORTEN_THE_LOCK},
    {"sync-over-async", "blocked", rules_sync_over_async,
     .remedy = "Await the task, and make the callers async.",
     .basis = "The cost counts only the waits of thread pool threads."},
    {"blocked-thread", "blocked", rules_blocked_thread,
     .remedy = "Use the async form of the call, such as Task.Delay, WaitAsync or ReadAsync.",
     .basis = "The cost leaves out GC pauses, and threads that are idle by design."},
    {"sampled-wait", "blocked", rules_sampled_waits,
     .remedy = "Use the async form of the call, such as Task.Delay, WaitAsync or ReadAsync.",
     .basis = "The cost is from .NET's sampler, and leaves out threads that may be idle."},
    {"idle-awaits", "await", rules_idle_awaits,
     .remedy = "Await less often, or start several tasks and await them with Task.WhenAll.",
     .basis = "The cost is the time in which no thread ran before this method resumed."},
    {"slow-startup", "jit", rules_slow_startup,
     .remedy = "`clrlens coverage --group reason` says why they were not precompiled.",
     .basis = "The cost leaves out background compilation, which delays no caller."},
    {"hot-method", "work", rules_hot_method,
     .remedy = "Look in its lines and callees for work to cache, skip or do more cheaply.",
     .basis = "The cost leaves out your other methods that it calls, GC, JIT and exceptions."},
    {"hot-library", "work", rules_hot_library,
     .remedy = "Give it less to do: return or fetch fewer rows and fields, or cache the result.",
     .basis = "The cost is its CPU time with none of your methods on the stack."},
    {"hung-requests", "await", rules_hung_requests,
     .remedy = "Give its awaits a timeout. `--profile default,awaits` records which one it is.",
     .basis = "The cost is how long they had been open when the recording ended."},
    {"slow-calls", "await", rules_slow_calls,
     .remedy = "Speed up what it calls, cache the answers, or make the calls concurrently."},
    {"waiting-route", "await", rules_waiting_route,
     .remedy = "To time each await, record with `clrlens collect --profile default,awaits`."},
    {"starved-cpu", "blocked", rules_starved_cpu,
     .remedy = "Check the container's CPU limit, and look for other busy processes."},
    {"starved-pool", "blocked", rules_starved_pool,
     .remedy = "Move long work off the thread pool, or call ThreadPool.SetMinThreads."},
    {"slow-tail", "unknown", rules_slow_tail,
     .remedy = "Open a slow request, and compare it with the median one beside it.",
     .basis = "The cost is what those requests took beyond the median."},
};

static double elapsed_in(const Trace *trace, const Scope *scope)
{
    double elapsed = 0;
    for (size_t i = 0; trace->has_times && i < scope->ranges.count; i++)
        elapsed += fmax(0, (double)MIN(scope->ranges.items[i].to, trace->duration) -
                               (double)MAX(scope->ranges.items[i].from, 0));
    return elapsed;
}

static double event_time(const Examination *exam, MeasureKind kind, Topic topic,
                         bool (*keeps)(const SampleCursor *))
{
    const Measure *measure = trace_events_measure(exam->trace, kind);
    if (!measure->samples.count)
        return topic_recorded(exam->trace, topic) == RECORDED_YES ? 0 : NAN;
    CostProfile profile =
        cost_profile(exam->trace, measure, exam->scope, (ProfileRules){.keeps = keeps});
    double ns = profile.total_work * NS_PER_MS;
    cost_profile_free(&profile);
    return ns;
}

static bool is_on_the_pool(const SampleCursor *wait)
{
    return wait->detail != 0;
}

static bool is_in_foreground(const SampleCursor *compilation)
{
    return !compilation->detail;
}

/* Waits of the program's own threads are left out: most are for work that other threads do. */
static Account time_of_threads(const Examination *exam)
{
    const CpuUses *cpu = &exam->cpu;
    Account time = {.ns = {[PART_CHILD] = NAN, [PART_AWAIT] = NAN, [PART_OTHER] = NAN}};
    time.ns[PART_GC] = exam->gc.recorded == RECORDED_YES ? exam->gc.paused : NAN;
    time.ns[PART_LOCK] = event_time(exam, MEASURE_LOCK, TOPIC_LOCKS, NULL);
    time.ns[PART_WAIT] = event_time(exam, MEASURE_WAIT, TOPIC_WAITS, is_on_the_pool);
    time.ns[PART_JIT] = event_time(exam, MEASURE_JIT, TOPIC_JIT, is_in_foreground);
    double work = cpu->profile.total_work - cpu->in_pauses;
    for (size_t i = 0; !isnan(time.ns[PART_JIT]) && i < cpu->sites[USE_JIT].count; i++)
        work -= cpu->sites[USE_JIT].items[i].weight;
    time.ns[PART_CPU] = exam->diagnosis->has_samples ? work * cpu->ns_per_weight : NAN;
    for (TimePart part = 0; part < PART_COUNT; part++)
        time.total += isnan(time.ns[part]) ? 0 : time.ns[part];
    return time;
}

/* They are kept if something recorded holds them up, such as a lock. */
static void leave_out_connections(Examination *exam)
{
    const Requests *requests = &exam->requests;
    bool *lasts = requests_new_lasting_flags(requests);
    IdList lists[2] = {0};
    for (uint32_t i = 0; i < requests->list.count; i++)
        ARRAY_PUSH(lists[lasts[requests->list.items[i].route]], i);
    IdList *lasting = &lists[true];
    Account account = accounts_sum(&exam->accounts, lasting->items, lasting->count);
    double awaiting = account.ns[PART_OTHER] + fmax(account.ns[PART_AWAIT], 0);
    if (lasting->count && awaiting >= 0.9 * account.total) {
        Diagnosis *diagnosis = exam->diagnosis;
        uint32_t first = requests->list.items[lasting->items[0]].route;
        size_t routes = 0;
        for (size_t route = 0; route < requests->routes.count; route++)
            routes += lasts[route];
        diagnosis->connections = lasting->count;
        diagnosis->connections_route = arena_printf(
            exam->arena, "%s%s", requests->routes.items[first], routes > 1 ? " and others" : "");
        IdList all = exam->served;
        exam->served = lists[false];
        lists[false] = all;
    }
    ARRAY_FREE(lists[false]);
    ARRAY_FREE(lists[true]);
    free(lasts);
}

static void examine_requests(Examination *exam)
{
    exam->requests = requests_find(exam->trace, exam->scope, SERVED_REQUEST);
    for (uint32_t i = 0; i < exam->requests.list.count; i++)
        ARRAY_PUSH(exam->served, i);
    if (!exam->served.count)
        return;
    exam->owners = owners_new(&exam->requests);
    exam->accounts = accounts_new(&exam->owners);
    leave_out_connections(exam);
    exam->diagnosis->latency = latency_of(&exam->requests, &exam->served);
}

static bool queues_for_cpus(const Trace *trace, const Scope *scope)
{
    ThreadTimes all = {0};
    for (uint32_t i = 0; i < trace->threads.count; i++) {
        if (!scope->threads[i] || !trace->threads.items[i].readings.count)
            continue;
        ThreadTimes times = scope_thread_times(scope, trace, i);
        all.running += times.running;
        all.runnable += times.runnable;
    }
    /* No long queue forms unless, on average, at least one thread is ready to run. */
    bool is_busy = (double)(all.running + all.runnable) > elapsed_in(trace, scope);
    return is_busy && 2 * all.runnable > all.running;
}

/* Starting a recording takes the runtime up to a tenth of a second, and none of the user's code. */
static bool is_idle(const Examination *exam)
{
    const Diagnosis *diagnosis = exam->diagnosis;
    if (exam->served.count || diagnosis->cpu_is_rough || !(diagnosis->cpu >= 0))
        return false;
    double busy = fmax(diagnosis->cpu, diagnosis->time.total);
    return 50 * (busy - (exam->trace->own_sampler ? 100e6 : 0)) < diagnosis->elapsed &&
           !(50 * cpu_uses_below_own_code(&exam->cpu, &exam->sites) >= diagnosis->elapsed);
}

static int by_cost(const void *context, uint32_t a, uint32_t b)
{
    const TraceFinding *findings = context;
    int order = COMPARE(isnan(findings[b].cost) ? 0 : findings[b].cost,
                        isnan(findings[a].cost) ? 0 : findings[a].cost);
    return order ? order : COMPARE(findings[b].share, findings[a].share);
}

static void rank(Diagnosis *diagnosis)
{
    TraceFinding *found = diagnosis->findings.items;
    size_t count = diagnosis->findings.count;
    uint32_t *order = sort_new_ids(count, by_cost, found);
    diagnosis->findings.items = xmalloc(count, sizeof *found);
    diagnosis->findings.capacity = count;
    for (size_t i = 0; i < count; i++)
        diagnosis->findings.items[i] = found[order[i]];
    free(order);
    free(found);
}

Diagnosis diagnosis_of(const Input *input, const Scope *scope)
{
    const Trace *trace = input->trace;
    Diagnosis diagnosis = {.elapsed = elapsed_in(trace, scope),
                           .has_samples = trace->ranked->samples.count > 0};
    Examination exam = {trace, scope, &diagnosis, &diagnosis.arena, .gc = gc_figures(trace, scope)};
    examine_requests(&exam);
    exam.starvation = starvation_find(trace, scope);
    exam.is_congested =
        exam.served.count && (exam.starvation.time > 0 || queues_for_cpus(trace, scope));
    diagnosis.may_queue = starvation_makes_queues(&exam.starvation);
    StackFacts *stacks = exam.served.count ? NULL : stack_facts_new(trace);
    exam.sites = sites_index(trace, stacks ? stacks : exam.owners.stacks);
    exam.is_users = user_code_methods(trace);
    exam.cpu = cpu_uses_of(&exam.sites, scope);
    exam.standstill = standstill_of(&exam.sites, scope, &exam.cpu);
    const CostProfile *profile = &exam.cpu.profile;
    diagnosis.cpu = diagnosis.has_samples || trace->own_sampler
                        ? profile->total_work * exam.cpu.ns_per_weight
                        : NAN;
    diagnosis.unplaced_share =
        profile->total_work > 0 ? profile->unplaced / profile->total_work : 0;
    diagnosis.background_jit_share =
        profile->total_work > 0 ? exam.cpu.in_background_jit / profile->total_work : 0;
    diagnosis.time = time_of_threads(&exam);
    /* A few requests beside other work are not where the time went. */
    diagnosis.of_requests =
        exam.served.count && 10 * diagnosis.latency.total >= diagnosis.time.total;
    if (diagnosis.of_requests)
        diagnosis.time = accounts_sum(&exam.accounts, exam.served.items, exam.served.count);
    diagnosis.cpu_is_rough = trace->ranked->kind == MEASURE_THREAD_TIME;
    diagnosis.is_idle = is_idle(&exam);
    for (exam.rule = rules; exam.rule < rules + COUNT_OF(rules); exam.rule++)
        exam.rule->test(&exam);
    rules_note_main_wait(&exam);
    rank(&diagnosis);

    if (exam.served.count) {
        accounts_free(&exam.accounts);
        owners_free(&exam.owners);
    }
    requests_free(&exam.requests);
    cpu_uses_free(&exam.cpu);
    standstill_free(&exam.standstill);
    sites_free_index(&exam.sites);
    gc_figures_free(&exam.gc);
    ARRAY_FREE(exam.served);
    ARRAY_FREE(exam.taken);
    map_free(&exam.with_overhead);
    starvation_free(&exam.starvation);
    free(stacks);
    free(exam.is_users);
    return diagnosis;
}

bool diagnosis_weigh(Diagnosis *diagnosis, TraceFinding *finding)
{
    if (finding->share <= 0)
        return true;
    finding->cost = finding->share * diagnosis->cpu;
    /* Advice on optimised code is for a program that is busy. */
    double least = finding->cause && strcmp(finding->cause, "work") == 0
                       ? 0.2 * fmax(diagnosis->elapsed, diagnosis->time.total)
                       : 0.02 * fmax(diagnosis->elapsed, diagnosis_time_here(diagnosis));
    if (finding->cost < least && diagnosis->elapsed > 1e9)
        return false;
    for (size_t i = 0; finding->name && finding->cause && strcmp(finding->cause, "work") != 0 &&
                       i < diagnosis->findings.count;
         i++) {
        const TraceFinding *hot = &diagnosis->findings.items[i];
        if (strcmp(hot->cause, "work") == 0 && hot->name && strcmp(hot->name, finding->name) == 0 &&
            !(2 * finding->cost < hot->cost)) {
            finding->line = hot->line;
            memmove(diagnosis->findings.items + i, hot + 1,
                    (--diagnosis->findings.count - i) * sizeof *hot);
            break;
        }
    }
    return true;
}

void diagnosis_free(Diagnosis *diagnosis)
{
    ARRAY_FREE(diagnosis->findings);
    arena_free(&diagnosis->arena);
}
