/* What a runner asks of a worker, here or on another machine, and what comes back. Absent text is
 * NULL, and times are nanoseconds. */
#pragma once

#include <stdio.h>

#include "model/core/error.h"
#include "model/core/text.h"
#include "model/harness/harness.h"

/* What a worker prints starts with one of these. */
#define START_LINE "clrlens-start"
#define ALIVE_LINE "clrlens-alive"
#define REPLY_PREFIX "clrlens-reply "

typedef enum { JOB_IDENTIFY, JOB_PROFILE, JOB_COMPILE, JOB_TIME } JobKind;

/* The worker fills in {plan} and {listing}. */
typedef struct {
    size_t kind; /* JobKind */
    const char *runner, *plan_folder, *folder;
    Strings command, environment;
    Strings files; /* that the fingerprint covers, besides the command's own */
    bool is_bdn, uses_shim;
    const char *pattern;   /* for JitDisasm */
    const char *listed_as; /* a compile stops at this method's final listing */
    const char *interval, *providers;
    Strings variables, default_variables;
    /* A host that is not known gets `first_launches`, if that is more, and the default in turn with
     * them. A known one gets the default only with `always_pairs`. */
    bool pairs, always_pairs;
    Strings known_hosts;
    size_t launches, first_launches;
    size_t turn;        /* the default goes first in even turns */
    Strings known_code; /* hashes of listings, at which a launch stops since it is a duplicate */
    bool is_brief;      /* a launch of BenchmarkDotNet stops after a few optimised iterations */
    double timeout;
} Job;

typedef struct {
    bool of_default, is_duplicate;
    const char *problem;
    const char *log, *listing, *decisions; /* its output, and what the JIT and the shim wrote */
    const char *result;                    /* a digest of its results; "" without any */
    const char *iterations;                /* as a JSON list */
    double time;
} JobLaunch;

/* Fewer cannot tell a fifth of the time from chance. */
enum { FEWEST_PROFILE_SAMPLES = 10 };

/* The Tier-1 method with the most samples. */
typedef struct {
    const char *name, *raw_name;
    double share, code_size, samples;
    const char *leader; /* the busiest code of any kind, with its share */
    const char *table;  /* for hotfunctions.txt */
} HotMethod;

typedef struct {
    const char *host, *fingerprint;
    const char *problem; /* with the machine or the profile, and not with a launch */
    ARRAY(JobLaunch) launches;
    HotMethod hot;
} Reply;

/* As one line. It holds the plan's variables, so it must not go on a command line. */
bool job_write(const Job *job, FILE *out);
bool job_read(Slice line, Job *job, Arena *arena, Error *error);

bool reply_write(const Reply *reply, FILE *out);
/* `text` is what followed REPLY_PREFIX on each line, joined. False unless it is whole. */
bool reply_read(Slice text, Reply *reply, Arena *arena);
