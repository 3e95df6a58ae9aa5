/* What one recording knows: processes, code, samples, marks and events. */
#pragma once

#include "model/hardware/hardware.h"
#include "model/method/name.h"
#include "model/native/images.h"
#include "model/requests/log.h"
#include "model/runtime/counters.h"
#include "model/runtime/gc.h"
#include "model/runtime/heap.h"
#include "model/source/code_details.h"
#include "model/trace/code.h"
#include "model/trace/events.h"
#include "model/trace/measure.h"
#include "model/trace/thread_times.h"

/* Starts the name of the one method that stands for an R2R image that was counted as a whole. */
#define WHOLE_R2R_IMAGE "[R2R code in "
/* The only frame of the time that a user's sampler can count in the kernel, but not sample. */
#define UNSEEN_KERNEL_FRAME "[kernel, whose callers need root]"
#define LINKED_RUNTIME                                                                             \
    "singlefilehost" /* as a module: the native code of a single-file program                      \
                      */

typedef enum {
    RUNTIME_UNKNOWN,
    RUNTIME_FRAMEWORK,
    RUNTIME_CORECLR,
    RUNTIME_MONO,
    RUNTIME_NATIVE_AOT
} RuntimeKind;

/* Which runtime events were seen, since a trace does not record which were asked for. */
typedef struct {
    uint64_t entry_point_events, failed_entry_point_events, load_events, rundown_events;
    bool from_startup;
    bool rundown_complete;
    bool wasm_aot; /* Mono's AOT code for wasm, which its events and stacks mostly miss */
} RuntimeEvidence;

static inline bool has_method_events(const RuntimeEvidence *evidence)
{
    return evidence->entry_point_events || evidence->load_events || evidence->rundown_events;
}

/* Unless events were lost. */
static inline bool lists_all_methods(const RuntimeEvidence *evidence)
{
    return evidence->rundown_complete || (evidence->from_startup && evidence->load_events);
}

typedef struct {
    uint64_t pid; /* 0 when unknown */
    NameId name, command_line;
    RuntimeKind runtime;
    NameId runtime_version;
    RuntimeEvidence evidence;
    GcMode gc_mode;
    int64_t watched_from, watched_to; /* when its events were recorded; 0 for the trace's own end */
    struct {
        NameId build; /* its id; 0 when unknown */
        uint64_t base;
    } aot; /* the image of a NativeAOT program */
} Process;

typedef struct {
    uint64_t tid; /* 0 when unknown */
    uint32_t process;
    NameId name;
    uint64_t switches; /* onto a processor; this and the next only if the trace has them */
    int64_t running;
    ThreadReadings readings;
} Thread;

typedef struct {
    NameId name, path;
    uint32_t process;
    NameId build; /* the signature of its PDB; 0 when it has none */
    NameId pdb_path;
    bool r2r, ngen, dynamic;
    int64_t loaded; /* or TIME_UNKNOWN */
} Module;

enum { ACTIVITY_ID_SIZE = 16 };

typedef enum { MARK_START, MARK_STOP, MARK_POINT } MarkKind;

/* Starts and stops of one name pair up into intervals. */
typedef struct {
    int64_t time;
    NameId name;
    uint32_t thread; /* NO_ID when it has none */
    NameId activity; /* tells concurrent intervals of one name apart; 0 when not recorded */
    MarkKind kind;
    uint64_t operations; /* of a benchmark's iteration; otherwise 0 */
    NameId label;        /* of a start: a request's path, or the event's first field; or 0 */
    StackId stack;       /* kept for a request's stop and an HTTP call's start */
} Mark;

/* An inclusive total that an export without stacks states. */
typedef struct {
    MethodId method;
    double weight;
} StatedTotal;

/* The id that a linker gave to an image, as the recorder found it. */
typedef struct {
    NameId module, id;
} BuildId;

typedef struct {
    NameId name;
    uint32_t level;
    uint64_t keywords;
} AskedProvider;

typedef struct Trace {
    Names *names; /* the workspace's */
    ARRAY(Process) processes;
    ARRAY(Thread) threads;
    ARRAY(Module) modules;
    ARRAY(Method) methods;
    ARRAY(CodeVersion) versions;
    ARRAY(JitCall) jit_calls;
    ARRAY(Mark) marks;
    ARRAY(EventKind) event_kinds;
    ARRAY(StatedTotal) stated_totals;
    ARRAY(BuildId) build_ids;
    ARRAY(AskedProvider) asked_providers; /* empty unless the recorder wrote them down */
    Counters counters;
    GcLog gc;
    Hardware hardware;
    HeapDumps heap_dumps;
    RequestLog requests;
    NativeCode native;
    CodeDetails details;
    Stacks stacks;
    Names *activities; /* the 16 bytes of each activity id; see trace_activity */
    ARRAY(Measure *) measures;
    Measure *ranked;           /* the one that is meant when none is named; never NULL */
    EventReader *event_reader; /* NULL when single events cannot be listed */

    const char *self_doubt;       /* as a measure's doubt, but of them all */
    const char *unresolved_cause; /* why some code has no name, where the loader knows; or NULL */
    bool has_times, has_stacks, has_switches;
    bool of_whole_machine; /* what is known of one process says nothing of another */
    bool of_collect_linux; /* the recorder named the code itself, and asks for no rundown */
    NameId own_sampler;    /* "kernel" or "ptrace" if clrlens took the CPU samples; else 0 */
    uint32_t focus;        /* the process that is meant when none is named; NO_ID for all */
    int64_t duration;
    uint64_t event_count;
    bool named_by_entry_point; /* R2R frames were named without the size of their code */
    RuntimeEvidence evidence;
    NameId os, architecture, started_utc;
    NameId benchmark; /* the full name of the case, in a profile that BenchmarkDotNet took */
    unsigned pointer_size, cpu_count;

    Map process_by_pid, thread_by_tid, method_by_name;
    uint32_t *name_order;
} Trace;

NEVER_NULL Trace *trace_new(Names *names);
void trace_free(Trace *trace); /* accepts NULL */

/* Each finds or adds. */
uint32_t trace_process(Trace *trace, uint64_t pid);
uint32_t trace_thread(Trace *trace, uint32_t process, uint64_t tid);
/* 0 for a NULL id, which is that of an event outside any activity. */
NameId trace_activity(Trace *trace, const uint8_t id[ACTIVITY_ID_SIZE]);

/* A method that is not yet part of the trace. The raw name is the caller's to set. */
Method trace_spell_managed(Trace *trace, const RawMethodName *raw);
Method trace_spell_plain(Trace *trace, Slice name, MethodKind kind);
MethodId trace_add_method(Trace *trace, Method method);
/* Appends to the method's history, so add a method's versions in time order. */
VersionId trace_add_version(Trace *trace, CodeVersion version);

/* For inputs that know a frame by name alone: one method for each process, module and raw name,
 * and one version of it for each kind. */
VersionId trace_named_frame(Trace *trace, Method method, CodeKind kind);
/* The method's version of that kind. A new one has no time, so it comes before those that have. */
VersionId trace_named_version(Trace *trace, MethodId id, CodeKind kind);
/* Stands for every unnamed frame of a module; `module` is 0 when unknown. */
VersionId trace_unresolved_frame(Trace *trace, uint32_t process, NameId module);
/* The same for a native library that is known to have no names for them. */
VersionId trace_stripped_frame(Trace *trace, uint32_t process, NameId module);

typedef enum {
    MARKER_NO_STACK,       /* the only frame of a sample that has none */
    MARKER_CUT_STACK,      /* the outermost frame of a stack that lost its outer frames */
    MARKER_LEFT_OUT,       /* stands for rows that an export counts but does not list */
    MARKER_UNKNOWN_PLACE,  /* stands for the inner frames of a sample that ran on before it stopped
                            */
    MARKER_LOST,           /* the only frame of the samples that a sampler could only count */
    MARKER_BACKGROUND_JIT, /* the only frame of a compilation that nobody waits for */
} MarkerKind;
VersionId trace_marker_frame(Trace *trace, uint32_t process, MarkerKind marker);
const char *trace_marker_name(MarkerKind marker);
bool trace_is_marker(const Trace *trace, const Method *method, MarkerKind marker);

/* "NAME:start" and "NAME:stop" bound an interval; any other text marks a point. */
MarkKind trace_add_text_mark(Trace *trace, int64_t time, uint32_t thread, Slice text);
/* An EventSource names the pair FooStart and FooStop, or gives both one name and two opcodes. The
 * interval is Provider/Foo. */
NameId trace_interval_of_event(Trace *trace, NameId provider, NameId event);

/* For each frame of a sample's stack, innermost first: how far its address lies into its code
 * version, or NO_ID. A caller's is where the call returns to. `addresses` is from its column. */
void trace_frame_offsets(const Trace *trace, StackId stack, NameId addresses, IdList *out);

/* Whether it is of a NativeAOT program, and of no other runtime. */
bool trace_is_native_aot(const Trace *trace);

/* Finds or adds. A counter is told by its event, which must outlive the trace. */
Measure *trace_measure(Trace *trace, MeasureKind kind, const char *event);
/* The one of a kind other than a counter; an empty one when the trace has none. */
NEVER_NULL const Measure *trace_events_measure(const Trace *trace, MeasureKind kind);
/* Finds or adds, with its measure. Valid until the next call. NULL past the limit. */
HardwareCounter *trace_counter(Trace *trace, NameId name);
/* Names the next slot of the time slices. Call it only before the first slice. */
void trace_add_counter_slot(Trace *trace, NameId name);
/* By key, in either case; NULL gives the ranked one. A failure lists the keys that there are. */
const Measure *trace_find_measure(const Trace *trace, const char *key, Error *error);
/* Through those that have samples, starting with the ranked one; NULL after the last. */
const Measure *trace_next_measure(const Trace *trace, const Measure *measure);

/* Of the samples and not of the file, so that a packed or reordered copy is known too. */
uint64_t trace_fingerprint(const Trace *trace, const Measure *measure);

/* Every method id, by name. Call it only once loading has ended. */
const uint32_t *trace_methods_by_name(Trace *trace);
bool trace_method_matches(const Trace *trace, const Method *method, const char *pattern);

static inline const char *trace_text(const Trace *trace, NameId name)
{
    return names_text(trace->names, name);
}

/* NULL when no event gives the method's module. */
static inline const Module *trace_module_of(const Trace *trace, const Method *method)
{
    return method->module_number ? &trace->modules.items[method->module_number - 1] : NULL;
}

static inline Method *trace_method_of(const Trace *trace, VersionId version)
{
    return &trace->methods.items[trace->versions.items[version].method];
}
