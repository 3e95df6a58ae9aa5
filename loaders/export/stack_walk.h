/* Stacks whose outermost entries name a process and a thread, as PerfView writes them and as
 * folded stacks inherit them. */
#pragma once

#include "loaders/export/export.h"

typedef enum {
    ENTRY_CODE,
    ENTRY_GROUP,   /* ROOT and the like, which say nothing */
    ENTRY_PROCESS, /* Process64 name (pid) Args: ... */
    ENTRY_THREAD,  /* Thread (tid) CPU=12ms (role) */
    ENTRY_CUT,     /* BROKEN */
    ENTRY_NO_STACK,
} EntryKind;

EntryKind stack_entry_kind(Slice text);
/* Thread-time stacks end in a frame that only gives the state of the thread. */
bool stack_entry_is_state(Slice text);

/* How far a walk from the outermost entry has come. */
typedef struct {
    uint32_t process, thread; /* NO_ID until they are named or needed */
    StackId stack;
    bool idle, external;
} StackWalk;

#define NEW_STACK_WALK ((StackWalk){.process = NO_ID, .thread = NO_ID})

/* `tier` is CODE_UNKNOWN unless the file gives it apart from the text. */
void stack_walk_step(Export *export, StackWalk *walk, Slice text, CodeKind tier);
void stack_walk_add_sample(Export *export, StackWalk walk, int64_t time, double weight);
