/* What a runner asks of a worker, here or on another machine, and what comes back. Absent text is
 * NULL, and times are nanoseconds. */
#pragma once

#include <stdio.h>

#include "model/core/error.h"
#include "model/core/text.h"
#include "model/harness/harness.h"

/* What a worker prints starts with one of these. */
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
    bool pairs;          /* launch the default in turn with it, */
    Strings known_hosts; /* unless the host is one of these */
    size_t launches, most_launches;
    double noise, timeout;
} Job;

typedef struct {
    bool of_default;
    const char *problem;
    const char *log, *listing, *decisions; /* its output, and what the JIT and the shim wrote */
    const char *result;                    /* a digest of its results; "" without any */
    const char *iterations;                /* as a JSON list */
    double time;
} JobLaunch;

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

/* As one word that no shell will change. */
NEVER_NULL const char *job_encode(const Job *job, Arena *arena);
bool job_decode(const char *word, Job *job, Arena *arena, Error *error);

bool reply_write(const Reply *reply, FILE *out);
/* `text` is what followed REPLY_PREFIX on each line, joined. False unless it is whole. */
bool reply_read(Slice text, Reply *reply, Arena *arena);
