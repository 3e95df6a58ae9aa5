/* Samples a local process into a journal, from a process of our own: stopping or killing clrlens
 * then never leaves a thread of the target waiting for it. */
#pragma once

#include <pthread.h>
#include <sys/types.h>

#include "lab/sampler/journal.h"
#include "model/capture/live.h"

typedef struct {
    SamplerChoice choice; /* auto, kernel or ptrace */
    /* The process, as we see it. If 0, `find` is asked until it gives one. */
    pid_t pid;
    pid_t (*find)(const void *context);
    const void *context;
    /* For where Yama lets only its ancestors trace a process: sample from a thread of ours. */
    bool in_thread;
} SamplerRequest;

typedef struct {
    SamplerChoice chosen; /* kernel or ptrace; auto when neither works */
    Error refusals;       /* why a better one did not, and what would allow it */
    bool sees_kernel;     /* time in the kernel is sampled too */
    bool sees_waits;      /* where threads are blocked can be read */
    uint32_t own_pid;     /* as the process knows itself */
    uint64_t started;     /* of CLOCK_MONOTONIC, in ns */
} SamplerStart;

typedef struct {
    SamplerRequest request;
    int journal; /* to be read with a JournalReader */
    int channel, its_channel;
    pid_t process; /* 0 when it is a thread, or has ended */
    pthread_t thread;
    bool is_running;
} Sampler;

/* Whether a command that we launch can be sampled only `in_thread`. */
bool sampler_needs_ancestry(void);
/* Whether the process holds CoreCLR itself, and is no relay for a runtime elsewhere, nor Mono,
 * whose interpreted methods have no code of their own. */
bool sampler_suits(pid_t pid);
/* Whether `choice` works on a child of ours. */
bool sampler_is_possible(SamplerChoice choice);

/* The sampler must not move until it is freed. */
bool sampler_begin(Sampler *sampler, SamplerRequest request, Error *error);
/* Waits until sampling has begun, or cannot. With `find`, call it only after sampler_ask_to_stop.
 */
SamplerStart sampler_await_start(Sampler *sampler);
void sampler_ask_to_stop(Sampler *sampler);
/* Waits until the journal is complete. Fails if the sampler ended early. */
bool sampler_finish(Sampler *sampler, Error *error);
void sampler_free(Sampler *sampler); /* after a sampler_begin that succeeded */
