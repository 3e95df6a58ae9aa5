/* The processes and threads of the recorded machine. Windows uses their ids again, so an id means
 * something only at a time. */
#pragma once

#include "loaders/etl/merge.h"
#include "model/trace/trace.h"

/* One use of a process id or a thread id. */
typedef struct {
    int64_t since;
    uint32_t id;
    uint32_t previous; /* the use before it, or NO_ID */
    uint32_t process;  /* NO_ID for a thread until an event tells, perhaps only at the end */
    bool ended;
    uint64_t switches;
    int64_t running; /* time on a processor, by the context switches */
} Life;

typedef struct {
    ARRAY(Life) lives;
    Map latest;
} Lives;

enum { RECENT_THREADS = 256 };

typedef struct {
    uint64_t ids;
    uint32_t thread;
    size_t processes; /* how many there were; a new one may have taken the pid */
} RecentThread;

/* Set `trace`; the rest starts zeroed. */
typedef struct {
    Trace *trace;
    Lives processes, threads;
    Map thread_by_ids;
    RecentThread recent[RECENT_THREADS];
    uint32_t nobody; /* the thread of events that have none; set by machine_finish */
    Text scratch;
} Machine;

/* While loading, in time order. Each finds or adds; a pid of NO_ID is the unknown process. */
uint32_t machine_process(Machine *machine, uint32_t pid);
uint32_t machine_life(Machine *machine, uint32_t tid); /* an index into `threads` */
/* The trace's thread for a process id and a thread id that an event gives together. */
uint32_t machine_thread(Machine *machine, uint32_t pid, uint32_t tid);

/* Each is false when the payload is too short. */
bool machine_read_process(Machine *machine, const EtlEvent *event);
bool machine_read_thread(Machine *machine, const EtlEvent *event);

/* Returns the trace's thread for each life, for the caller to free. */
uint32_t *machine_finish(Machine *machine);
/* After machine_finish. Either id may be NO_ID. */
uint32_t machine_find_thread(const Machine *machine, uint32_t pid, uint32_t tid, int64_t time);
void machine_free(Machine *machine);
