/* Runs a command to its end: by exec and never through a shell, in a process group of its own
 * that does not outlive it, and within a time limit. */
#pragma once

#include <stdio.h>

#include "model/core/text.h"
#include "model/harness/harness.h"

enum { CHILD_LONGEST_LINE = 1024 * 1024 };

/* Looks on, whoever takes the lines. Both functions may be NULL. */
typedef struct {
    void (*see)(void *context, Slice bytes); /* all that the child prints, as it comes */
    bool (*has_enough)(void *context);       /* asked often; true stops it as a timeout would */
    void *context;
} ChildWatcher;

typedef struct {
    Strings words;
    Strings environment; /* NAME=VALUE to set, or NAME to remove, in order */
    const char *folder;
    double timeout; /* ns */
    /* Gets each line of standard output, with the ns since the start, and returns whether it was
     * meant for it. A longer line than the limit comes cut, at just over it. May be NULL. */
    bool (*take_line)(void *context, Slice line, double time);
    void *context;
    ChildWatcher watcher;
    bool takes_errors;   /* `take_line` gets standard error instead */
    bool spares_daemons; /* what leaves its group is meant to outlive us */
    FILE *input;         /* its standard input; NULL for none */
} ChildRequest;

typedef enum { CHILD_SUCCEEDED, CHILD_FAILED, CHILD_TIMED_OUT, CHILD_INTERRUPTED } ChildEnd;

typedef struct {
    ChildEnd end;
    const char *problem; /* such as "exited with code 3"; NULL after success */
    const char *output;  /* the end of standard error and of the lines that were not taken */
    bool never_started;
} ChildResult;

/* From then on, SIGINT, SIGTERM and SIGHUP end the running child, and not us. */
void child_catch_signals(void);
bool child_was_interrupted(void);
ChildResult child_run(const ChildRequest *request, Arena *arena);
/* A new private folder for the next child_run, which must follow. When that command ends, so does
 * all that it started, and the folder is removed, even if we are killed. NULL sets errno. */
const char *child_new_scratch(const char *parent, Arena *arena);
/* Adds the bytes, and keeps only as much of the end as a ChildResult does. */
void child_keep_output(Text *output, Slice bytes);
/* Ends what the commands left running outside their groups. If we are killed, that happens too. */
void child_end_descendants(void);
