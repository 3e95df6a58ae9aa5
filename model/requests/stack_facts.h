/* What a stack says about the work that it is part of. After an await, the frames outside the
 * method that resumed belong to whatever completed the task, so they do not count. */
#pragma once

#include "model/trace/trace.h"

/* Each method is NO_ID when the stack has none. */
typedef struct {
    MethodId resumed; /* the innermost async method that runs after an await */
    MethodId mine;    /* the innermost of the user's, unless it only passed a request on */
    MethodId caller;  /* the innermost that is not the plumbing of tasks, threads or events */
    /* Without one of the user's: the outermost of a library, such as a serializer; or of the one
     * that compresses or encrypts the stream that it writes to. */
    MethodId library;
    StackId loop_starter;  /* see user_code_loop_starters; `mine` takes account of it */
    bool on_pool;          /* of a thread of the pool, or cut before that could show */
    bool in_server;        /* what resumed is the web server's loop over a connection */
    bool in_handler;       /* it has code that is neither the web server's nor the base library's */
    bool is_pipeline;      /* its innermost frame is a step of ASP.NET Core's */
    bool in_reported_wait; /* it ends in a lock or a wait for which the runtime has events */
    bool in_lock_wait;     /* in a lock */
    bool has_wait_event;   /* and this trace has those events, which for waits takes .NET 9 */
} StackFacts;

NEVER_NULL StackFacts *stack_facts_new(const Trace *trace); /* by stack id; the caller frees it */

/* The continuations of a request's last await run in the stack that ends it, so the outermost of
 * the user's there is the one that awaited. Returns its frame, or EMPTY_STACK. */
StackId stack_facts_last_to_resume(const Trace *trace, const StackFacts *facts, StackId end);

/* Its assembly, or the main one of a library that has several. */
NameId stack_facts_library_name(const Trace *trace, MethodId library);

/* The method to name for what happened at that stack, or NO_ID. */
static inline MethodId stack_facts_site(const StackFacts *facts)
{
    return facts->mine != NO_ID ? facts->mine : facts->caller;
}
