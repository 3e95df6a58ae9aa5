/* What a trace says about requests beside their start and stop marks. A zeroed log is empty. */
#pragma once

#include "model/trace/samples.h"

#define HOSTING_PROVIDER "Microsoft.AspNetCore.Hosting"
#define HTTP_PROVIDER "System.Net.Http"
/* The intervals that ASP.NET Core and HttpClient mark. */
#define SERVED_REQUEST HOSTING_PROVIDER "/Request"
#define HTTP_CALL HTTP_PROVIDER "/Request"

/* An async method stops for a task, or goes on. Task ids hold within a process. */
typedef struct {
    int64_t time;
    uint32_t thread, activity;
    uint32_t task;
    uint32_t continuation; /* the task of the method that awaits; 0 when unknown */
    StackId stack;         /* where it stops */
    bool resumes;
} AwaitEvent;

typedef enum {
    POOL_TUNED,
    POOL_STARVED,      /* no queued work was taken for too long */
    POOL_TASK_BLOCKED, /* a thread began or ended a blocking wait for a task */
    POOL_NEW_THREAD,   /* no change of the goal: that many threads now exist */
} PoolReason;

/* The thread pool changes the number of threads that it aims for. */
typedef struct {
    int64_t time;
    uint32_t process, goal;
    PoolReason reason;
} PoolChange;

typedef struct {
    ARRAY(AwaitEvent) awaits;       /* by time */
    ARRAY(PoolChange) pool_changes; /* by process, then by time */
    IdList failures;                /* the activities that ended in an unhandled exception */
} RequestLog;

static inline void request_log_free(RequestLog *log)
{
    ARRAY_FREE(log->awaits);
    ARRAY_FREE(log->pool_changes);
    ARRAY_FREE(log->failures);
}
