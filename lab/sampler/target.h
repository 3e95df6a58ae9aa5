/* The process that is being sampled: what both samplers need of it. */
#pragma once

#include "lab/sampler/code_copies.h"
#include "lab/sampler/unwind.h"

enum { THREAD_NAME_SIZE = 16, SAMPLE_INTERVAL_NS = 1001000 /* not in step with a 1 ms timer */ };

/* In ns, as the scheduler counts them. */
typedef struct {
    uint64_t running, runnable;
    uint64_t turns; /* on a CPU */
} Usage;

typedef struct {
    pid_t tid;
    uint32_t own_tid;
    char name[THREAD_NAME_SIZE];
    int usage_fd, state_fd; /* -1 when they are opened for each look */
    bool has_gone, is_blocked;
    Usage usage;     /* at the last look */
    uint64_t ran_at; /* when a look last found that it had run */
    uint64_t named_at;
    uint64_t looked_at;

    /* What is neither running nor runnable since `origin` is blocked. */
    uint64_t origin;
    uint64_t blocked; /* as far as it has been given a place */
    Addresses wait;   /* where it was last found blocked; empty once it has been found running */
    uint64_t wait_ns; /* the part of `blocked` there that the journal lacks */
    Usage told;       /* what the journal has */
    uint64_t told_at;

    /* For the kernel's sampler. */
    Map event_by_cpu;
    uint64_t kernel_time, kernel_time_at; /* what the journal has of it, and since when */

    /* For ptrace. */
    uint64_t sampled; /* the running time that samples stand for */
    uint64_t turns_at_interrupt, turns_at_stop;
    bool is_seized;
} TargetThread;

typedef struct {
    pid_t pid;
    uint32_t own_pid; /* as it knows itself, in its namespace */
    int tasks;        /* /proc/PID/task */
    Journal *journal;
    Memory code, stack;
    Mappings mappings;
    CodeCopies copies;
    Unwinder *unwinder;
    Addresses frames; /* for the stack that is being made */
    Addresses written_frames;

    ARRAY(TargetThread *) threads;
    Map thread_by_tid;
    size_t next_idle; /* idle threads are looked at in turns */
    uint64_t listed_at;
    Usage usage; /* the turns and running time of all threads, as far as looks have found them */
    int last_kept_fd;
    bool samples_by_stopping; /* so that time which no stop stood for is lost */
    bool misses_kernel;       /* so that time there is only counted */
    bool is_behind;           /* samples may soon be lost, so code is not copied meanwhile */
} SampledProcess;

/* NULL when the process has gone. */
SampledProcess *target_open(pid_t pid, Journal *journal);
/* Writes the symbols. Close its threads first. */
void target_close(SampledProcess *target);
bool target_is_readable(
    const SampledProcess *target); /* its memory, and where its threads are blocked */
/* Of a thread that stands still. The result is in `frames`. */
void target_unwind_live(SampledProcess *target, Registers registers);

typedef struct {
    uint64_t count;
    uint64_t intervals; /* that each stands for */
} TakenSamples;

/* Their stack is `frames`, whose first `kernel_frames` are the kernel's. */
void target_add_samples(SampledProcess *target, const TargetThread *thread, uint64_t time,
                        TakenSamples samples, size_t kernel_frames);
void target_add_wait(SampledProcess *target, const TargetThread *thread, uint64_t time);
void target_add_lost(SampledProcess *target, uint32_t own_tid,
                     uint64_t samples); /* 0 for any thread */
