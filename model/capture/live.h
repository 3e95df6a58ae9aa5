/* What is known of running programs, and of a capture from one of them. */
#pragma once

#include <limits.h>
#include <stdbool.h>

#include "model/core/array.h"
#include "model/core/error.h"
#include "model/core/verdict.h"

typedef struct {
    uint64_t pid;
    const char *name, *command_line;
    const char *socket;
    /* What the runtime says of itself; NULL when it was not asked, or did not say. */
    const char *assembly, *runtime_version, *platform;
    const char *problem; /* why it gave no answer, or NULL */
} LiveProcess;

typedef struct {
    Arena arena;
    ARRAY(LiveProcess) list;
} LiveProcesses;

static inline void live_processes_free(LiveProcesses *processes)
{
    arena_free(&processes->arena);
    ARRAY_FREE(processes->list);
}

typedef struct {
    const char *name, *purpose;
    const char *command; /* the one that shows what it records */
    const char *measure; /* for that command, or NULL */
} CaptureProfile;

typedef enum {
    PHASE_WAITING,  /* for a runtime to connect */
    PHASE_STARTING, /* for it to accept the session */
    PHASE_RECORDING,
    PHASE_STOPPING,  /* rundown is arriving */
    PHASE_LINGERING, /* the trace has ended, and the launched command has not */
    PHASE_DONE,
} CapturePhase;

typedef enum {
    ENDING_NONE,
    ENDING_ASKED,
    ENDING_DURATION,
    ENDING_DUMPED,
    ENDING_EXITED,
    ENDING_DIED,
    ENDING_SILENT,
    ENDING_ABANDONED,
    ENDING_UNWRITABLE,
} CaptureEnding;

typedef enum {
    SAMPLE_AUTO,
    SAMPLE_BY_KERNEL,
    SAMPLE_BY_PTRACE,
    SAMPLE_BY_RUNTIME,
    SAMPLE_NONE,
    SAMPLER_CHOICE_COUNT
} SamplerChoice;

static inline const char *sampler_choice_name(SamplerChoice choice)
{
    static const char *const names[] = {"auto", "kernel", "ptrace", "runtime", "none"};
    return names[choice];
}

static inline bool sampler_choice_is_own(SamplerChoice choice)
{
    return choice == SAMPLE_BY_KERNEL || choice == SAMPLE_BY_PTRACE;
}

typedef struct {
    CapturePhase phase;
    CaptureEnding ending;
    char address[256]; /* where we listen, with the port that we got; or empty */
    bool exposed;      /* other machines can reach that address */
    uint64_t pid;      /* as the runtime gave it */
    double elapsed_ms; /* of recording */
    uint64_t bytes, events, lost_events, rundown_events;
    uint64_t samples, counter_events, pgo_events, heap_objects;
    SamplerChoice sampler;  /* the one in use; auto until the session is asked for */
    Error sampler_refusals; /* why no better one is, and what would allow it; or empty */
    bool runtime_is_elsewhere, misses_kernel_time, misses_wait_stacks;
    uint64_t lost_samples;
    uint64_t slow_samples; /* among `samples`: taken less often, so as not to slow the process */
    bool whole;            /* the file has its end tag */
    bool heap_dumped;
    char kept_as[PATH_MAX]; /* where an incomplete trace is, if an earlier file kept the name */
    int write_errno;        /* with ENDING_UNWRITABLE */
    bool chosen_by_name;
    unsigned other_runtimes;  /* resumed, and not traced */
    unsigned refused_clients; /* with the last reason in `refusal` */
    Error refusal;
    Error shortfall; /* why the file does not hold what was asked for; empty when it does */
    /* Of a launched command. */
    bool program_ended, program_was_stopped;
    int program_exit_code; /* 128 and the signal, if one ended it */
} CaptureStatus;

typedef enum {
    CAPTURE_GO_ON,
    CAPTURE_STOP,    /* in order, with rundown */
    CAPTURE_ABANDON, /* at once, keeping what has arrived */
} CaptureWish;

/* Asked first when the address is ready, then at least ten times a second. */
typedef struct {
    CaptureWish (*ask)(void *context, const CaptureStatus *status);
    void *context;
} CaptureWatcher;

static inline Verdict capture_gate_shortfall(const CaptureStatus *status, Arena *arena)
{
    return (Verdict){"collect.complete", STATUS_INCONCLUSIVE,
                     arena_printf(arena, "%s%s", status->whole ? "" : "kept what arrived, but ",
                                  status->shortfall.message)};
}
