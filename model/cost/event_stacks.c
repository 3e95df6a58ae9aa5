#include "model/cost/event_stacks.h"

#include <strings.h>

#include "model/core/sort.h"
#include "model/method/source_name.h"
#include "model/trace/user_code.h"

enum {
    REPORTS = 1,    /* is on the stack only to write the event */
    BLOCKS = 2,     /* a way to lock or wait */
    RETHROWS = 4,   /* throws an exception that was caught before */
    AWAITS = 8,     /* leads from an await to that */
    RUNS_POOL = 16, /* takes work from the thread pool's queue */
    HOSTS = 32,     /* waits for the program to end */
    CONSUMES = 64,  /* waits for work to be queued */
    UNNAMED = 128,
    JUDGED = 256,
};

/* By the start of the name. A wait's kind is that of the outermost frame that has one. */
static const struct {
    const char *name;
    unsigned roles;
    const char *kind;
} known[] = {
    {"System.Runtime.EH.", .roles = REPORTS},
    {"System.Diagnostics.Tracing.NativeRuntimeEventSource.", .roles = REPORTS},
    {"System.Runtime.ExceptionServices.ExceptionDispatchInfo.Throw", .roles = RETHROWS | AWAITS},
    {"System.Runtime.CompilerServices.TaskAwaiter.ThrowForNonSuccess", .roles = AWAITS},
    {"System.Runtime.CompilerServices.TaskAwaiter.<>c", .roles = 0},
    {"System.Runtime.CompilerServices.TaskAwaiter", BLOCKS | AWAITS, "Task.Wait"},
    {"System.Runtime.CompilerServices.Configured", BLOCKS | AWAITS, "Task.Wait"},
    {"System.Runtime.CompilerServices.ValueTaskAwaiter", BLOCKS | AWAITS, "Task.Wait"},
    {"System.Threading.Tasks.Task.Wait", BLOCKS, "Task.Wait"},
    {"System.Threading.Tasks.Task.InternalWait", BLOCKS, "Task.Wait"},
    {"System.Threading.Tasks.Task.SpinThenBlockingWait", BLOCKS, "Task.Wait"},
    {"System.Threading.Tasks.Task<", .roles = BLOCKS},
    {"System.Threading.Tasks.ValueTask", .roles = BLOCKS | AWAITS},
    {"System.Threading.Tasks.TaskReplicator.Replica.Wait", .roles = BLOCKS},
    {"System.Threading.Tasks.TaskReplicator.Run", .roles = BLOCKS},
    {"System.Threading.Tasks.Parallel.For", BLOCKS, "Parallel.For"},
    {"System.Threading.Monitor.Wait", BLOCKS, "Monitor.Wait"},
    {"System.Threading.Monitor.ObjWait", BLOCKS, "Monitor.Wait"},
    {"System.Threading.Monitor.", BLOCKS, "lock"},
    {"System.Threading.Lock.", BLOCKS, "lock"},
    {"System.Threading.ObjectHeader.", .roles = BLOCKS},
    {"System.Threading.Condition.", .roles = BLOCKS},
    {"System.Threading.WaitSubsystem", .roles = BLOCKS},
    {"System.Threading.WaitHandle.WaitOne", BLOCKS, "WaitHandle.WaitOne"},
    {"System.Threading.WaitHandle.", BLOCKS, "WaitHandle.WaitAny or WaitAll"},
    {"System.Threading.ManualResetEventSlim.", BLOCKS, "ManualResetEventSlim.Wait"},
    {"System.Threading.SemaphoreSlim.", BLOCKS, "SemaphoreSlim.Wait"},
    {"System.Threading.ReaderWriterLockSlim.", BLOCKS, "ReaderWriterLockSlim"},
    {"System.Threading.ReaderWriterLock.", BLOCKS, "ReaderWriterLock"},
    {"System.Threading.CountdownEvent.", BLOCKS, "CountdownEvent.Wait"},
    {"System.Threading.Barrier.", BLOCKS, "Barrier.SignalAndWait"},
    {"System.Threading.Thread.Join", BLOCKS, "Thread.Join"},
    {"System.Threading.Thread.<Join", BLOCKS, "Thread.Join"},
    {"System.Diagnostics.ProcessWaitState.WaitForExit", BLOCKS, "Process.WaitForExit"},
    {"System.Diagnostics.Process.WaitForExit", BLOCKS, "Process.WaitForExit"},
    {"System.Collections.Concurrent.BlockingCollection<*.Add", BLOCKS, "BlockingCollection.Add"},
    {"System.Collections.Concurrent.BlockingCollection<*.TryAdd", BLOCKS, "BlockingCollection.Add"},
    {"System.Collections.Concurrent.BlockingCollection<", BLOCKS | CONSUMES,
     "BlockingCollection.Take"},
    {"System.Threading.ThreadPoolWorkQueue.Dispatch", .roles = RUNS_POOL},
    {"Microsoft.Extensions.Hosting.HostingAbstractionsHostExtensions.Run(", .roles = HOSTS},
    {"Microsoft.Extensions.Hosting.HostingAbstractionsHostExtensions.WaitForShutdown(",
     .roles = HOSTS},
    {"Microsoft.AspNetCore.Builder.WebApplication.Run(", .roles = HOSTS},
    {"Microsoft.AspNetCore.Hosting.WebHostExtensions.Run(", .roles = HOSTS},
    {"Microsoft.AspNetCore.Hosting.WebHostExtensions.WaitForShutdown(", .roles = HOSTS},
    {"*.<Main>(", .roles = HOSTS}, /* what the compiler writes to wait for an async Main */
};

/* Recorders that walk native frames too see these between the cause and the event. */
static const char *const reporting_modules[] = {
    "clr",        "clrjit",   "coreclr",  "mscorwks", "libcoreclr", "libclrjit", "libc",
    "libpthread", "ntdll",    "ntoskrnl", "ntkrnlmp", "ntkrnlpa",   "ntkrpamp",  "kernel32",
    "kernelbase", "advapi32", "sechost",  "wow64",    "wow64cpu",   "vmlinux"};

typedef struct {
    unsigned roles;
    const char *kind;
} MethodRoles;

/* What is known of a sample from its stack alone. */
typedef struct {
    StackId cause; /* EMPTY_STACK until it is judged */
    NameId wait_kind;
    bool rethrows, on_pool, is_idle;
} StackVerdict;

typedef struct {
    Trace *trace;
    MethodRoles *methods;
    StackVerdict *stacks;
    bool *own;
} StackJudge;

/* A * stands for anything, once. */
static bool starts_like(Slice name, const char *start)
{
    const char *star = strchr(start, '*');
    if (!star)
        return slice_starts(name, start);
    size_t len = (size_t)(star - start);
    return name.len >= len && memcmp(name.data, start, len) == 0 &&
           slice_find(name, star + 1) < name.len;
}

static bool only_reports(const Trace *trace, const Method *method)
{
    Slice module = names_slice(trace->names, method->module);
    module = slice_until(module, slice_find(module, ".so"));
    for (size_t i = 0; i < COUNT_OF(reporting_modules); i++)
        if (module.len == strlen(reporting_modules[i]) &&
            strncasecmp(module.data, reporting_modules[i], module.len) == 0)
            return true;
    return method->kind == METHOD_STUB;
}

static const MethodRoles *roles_at(const StackJudge *judge, StackId stack)
{
    const Trace *trace = judge->trace;
    MethodId id = trace->versions.items[trace->stacks.nodes.items[stack].version].method;
    MethodRoles *roles = &judge->methods[id];
    if (roles->roles)
        return roles;
    const Method *method = &trace->methods.items[id];
    roles->roles = JUDGED;
    if (method->kind != METHOD_MANAGED) {
        roles->roles |= only_reports(trace, method)     ? REPORTS
                        : method->kind == METHOD_NATIVE ? 0
                                                        : UNNAMED;
        return roles;
    }
    Slice name = names_slice(trace->names, method->name);
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        if (starts_like(name, known[i].name)) {
            *roles = (MethodRoles){JUDGED | known[i].roles, known[i].kind};
            break;
        }
    }
    return roles;
}

/* A thread that runs none of the user's code and no work of the pool is a library's own, such as a
 * timer's or a logger's, and waits for something to do. */
static void judge_wait(const StackJudge *judge, StackVerdict *verdict)
{
    const Trace *trace = judge->trace;
    const StackNode *nodes = trace->stacks.nodes.items;
    unsigned above = 0;
    bool has_own_code = false;
    for (StackId at = verdict->cause; at != EMPTY_STACK; at = nodes[at].caller) {
        unsigned roles = roles_at(judge, at)->roles;
        /* What a host or an async Main calls while it starts is not its wait for the end. */
        above |= has_own_code ? roles & ~(unsigned)HOSTS : roles;
        has_own_code |= judge->own[trace->versions.items[nodes[at].version].method];
    }
    verdict->on_pool = above & RUNS_POOL;
    verdict->is_idle = !verdict->on_pool && (verdict->is_idle || (above & HOSTS) ||
                                             (!has_own_code && !(above & UNNAMED)));
}

static StackVerdict judge_stack(const StackJudge *judge, MeasureKind kind, StackId stack)
{
    const StackNode *nodes = judge->trace->stacks.nodes.items;
    unsigned passed = REPORTS | (kind == MEASURE_LOCK || kind == MEASURE_WAIT ? BLOCKS : 0) |
                      (kind == MEASURE_THROW ? AWAITS : 0);
    StackVerdict verdict = {.cause = stack};
    const char *wait_kind = "";
    for (StackId at = stack; at != EMPTY_STACK; at = nodes[at].caller) {
        const MethodRoles *roles = roles_at(judge, at);
        if (!(roles->roles & passed)) {
            verdict.cause = at;
            break;
        }
        wait_kind = roles->kind ? roles->kind : wait_kind;
        verdict.rethrows |= (roles->roles & RETHROWS) != 0;
        verdict.is_idle |= (roles->roles & CONSUMES) != 0;
    }
    if (kind == MEASURE_WAIT) {
        verdict.wait_kind = names_intern(judge->trace->names, slice_of(wait_kind));
        judge_wait(judge, &verdict);
    }
    return verdict;
}

static MethodId method_at(const Trace *trace, StackId stack)
{
    return trace->versions.items[trace->stacks.nodes.items[stack].version].method;
}

/* A task can fail with an exception that nobody threw, as Task.FromException does. Then the method
 * that first awaits such a one is where it counts. Exceptions are told by type and message. */
static void set_passed_on_apart(const StackJudge *judge, Samples *throws)
{
    Map origins = {0}; /* the sample that first threw one, or better, any that threw it itself */
    FOR_EACH_SAMPLE (sample, throws) {
        uint32_t *origin = map_slot(&origins, map_pair(sample.label, sample.detail));
        if (*origin == NO_ID ||
            (judge->stacks[throws->stack[*origin]].rethrows &&
             (!judge->stacks[sample.stack].rethrows || sample.time < throws->time[*origin])))
            *origin = (uint32_t)sample.index;
    }
    FOR_EACH_SAMPLE (sample, throws) {
        const StackVerdict *origin =
            &judge->stacks[throws->stack[map_get(&origins, map_pair(sample.label, sample.detail))]];
        if (judge->stacks[sample.stack].rethrows &&
            !(origin->rethrows &&
              method_at(judge->trace, origin->cause) == method_at(judge->trace, sample.charged)))
            samples_place(throws, sample.index, PLACED_APART);
    }
    map_free(&origins);
}

typedef struct {
    double waited, at_site;
    MethodId site; /* where it is waited for longest */
    NameId name;
} Lock;

static int by_falling_wait(const void *context, uint32_t a, uint32_t b)
{
    const Lock *locks = context;
    return COMPARE(locks[b].waited, locks[a].waited);
}

/* Without the lock's id, all that one method waits for is taken as one lock. */
static uint32_t *lock_slot(const Trace *trace, Map *locks, const SampleCursor *sample)
{
    return map_slot(locks,
                    sample->label ? sample->label : map_pair(1, method_at(trace, sample->charged)));
}

/* An id differs from run to run, so a lock is named after the method that waits for it most. */
static void name_locks(Trace *trace, Samples *contentions)
{
    ARRAY(Lock) locks = {0};
    ARRAY(double) site_waits = {0};
    ARRAY_RESERVE(locks, 1);
    ARRAY_RESERVE(site_waits, 1);
    Map lock_by_id = {0};
    Map sites = {0};
    FOR_EACH_SAMPLE (sample, contentions) {
        uint32_t *index = lock_slot(trace, &lock_by_id, &sample);
        if (*index == NO_ID) {
            *index = (uint32_t)locks.count;
            ARRAY_PUSH(locks, (Lock){0});
        }
        uint32_t *site = map_slot(&sites, map_pair(*index, method_at(trace, sample.charged)));
        if (*site == NO_ID) {
            *site = (uint32_t)site_waits.count;
            ARRAY_PUSH(site_waits, 0);
        }
        Lock *lock = &locks.items[*index];
        lock->waited += sample.weight;
        if ((site_waits.items[*site] += sample.weight) >= lock->at_site)
            *lock = (Lock){lock->waited, site_waits.items[*site],
                           .site = method_at(trace, sample.charged)};
    }
    uint32_t *order = sort_new_ids(locks.count, by_falling_wait, locks.items);
    Map namesakes = {0};
    Text name = {0};
    for (size_t i = 0; i < locks.count; i++) {
        Lock *lock = &locks.items[order[i]];
        const Method *site = &trace->methods.items[lock->site];
        if (site->kind == METHOD_MARKER)
            continue;
        text_clear(&name);
        text_add(&name, "lock in ");
        source_name_add_short(&name, names_slice(trace->names, site->name), site->parts);
        uint32_t *earlier =
            map_slot(&namesakes, map_hash_bytes(name.data, name.len, site->process));
        if (++*earlier) /* from NO_ID to 0 */
            text_printf(&name, " #%u", *earlier + 1);
        lock->name = names_intern(trace->names, text_slice(&name));
    }
    FOR_EACH_SAMPLE (sample, contentions)
        contentions->label[sample.index] =
            locks.items[*lock_slot(trace, &lock_by_id, &sample)].name;
    free(order);
    text_free(&name);
    map_free(&namesakes);
    map_free(&sites);
    map_free(&lock_by_id);
    ARRAY_FREE(site_waits);
    ARRAY_FREE(locks);
}

static void judge_measure(StackJudge *judge, Measure *measure)
{
    Samples *samples = &measure->samples;
    judge->stacks = xcalloc(judge->trace->stacks.nodes.count, sizeof *judge->stacks);
    samples->charged = column_grow(NULL, 0, samples->capacity * sizeof *samples->charged);
    bool any_rethrows = false;
    FOR_EACH_SAMPLE (sample, samples) {
        StackVerdict *verdict = &judge->stacks[sample.stack];
        if (verdict->cause == EMPTY_STACK) {
            *verdict = judge_stack(judge, measure->kind, sample.stack);
            any_rethrows |= verdict->rethrows;
        }
        samples->charged[sample.index] = verdict->cause;
        if (measure->kind != MEASURE_WAIT)
            continue;
        samples->label[sample.index] = verdict->wait_kind;
        samples->detail[sample.index] = verdict->on_pool;
        if (verdict->is_idle)
            samples_place(samples, sample.index, PLACED_APART);
    }
    if (measure->kind == MEASURE_THROW && any_rethrows)
        set_passed_on_apart(judge, samples);
    if (measure->kind == MEASURE_LOCK)
        name_locks(judge->trace, samples);
    free(judge->stacks);
}

/* The thread that compiles in the background runs no managed code, so it has no stack. */
static void mark_background_compilations(Trace *trace, Samples *compilations)
{
    FOR_EACH_SAMPLE (sample, compilations)
        if (sample.detail)
            compilations->stack[sample.index] =
                stacks_push(&trace->stacks, EMPTY_STACK,
                            trace_marker_frame(trace, trace->threads.items[sample.thread].process,
                                               MARKER_BACKGROUND_JIT));
}

void event_stacks_judge(Trace *trace)
{
    for (size_t i = 0; i < trace->measures.count; i++)
        if (trace->measures.items[i]->kind == MEASURE_JIT)
            mark_background_compilations(trace, &trace->measures.items[i]->samples);
    StackJudge judge = {trace, xcalloc(trace->methods.count, sizeof(MethodRoles)),
                        .own = trace_events_measure(trace, MEASURE_WAIT)->samples.count
                                   ? user_code_methods(trace)
                                   : NULL};
    for (size_t i = 0; i < trace->measures.count; i++)
        if (measure_is_of_events(trace->measures.items[i]))
            judge_measure(&judge, trace->measures.items[i]);
    free(judge.methods);
    free(judge.own);
}
