/* Finds .NET processes through /proc. With CLRLENS_SOCKET_DIR set, only those whose diagnostics
 * socket is in that folder. */
#pragma once

#include "model/capture/live.h"
#include "model/core/text.h"

/* Every one that we can see, by pid. Talks to none of them. */
void processes_find(LiveProcesses *out);
/* Asks each runtime about itself. */
void processes_ask(LiveProcesses *processes);
/* Each adds exactly one, or fails. */
bool processes_find_pid(uint64_t pid, LiveProcesses *out, Error *error);
bool processes_find_name(const char *name, LiveProcesses *out, Error *error);
/* A process is named by its program, or by the assembly that `dotnet` runs. Case is ignored. */
bool process_is_named(uint64_t pid, const char *name);
Slice process_name(uint64_t pid, Arena *arena);
/* What a process or a thread calls itself, in its own pid namespace; 0 when it has gone. */
uint64_t process_own_id(uint64_t id);
