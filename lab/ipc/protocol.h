/* The messages of the runtime's diagnostics protocol. One command goes over each connection. */
#pragma once

#include "lab/ipc/providers.h"
#include "loaders/io/cursor.h"
#include "model/capture/live.h"

/* The command set, then the command. */
typedef enum {
    IPC_STOP_TRACING = 0x0201,
    IPC_COLLECT_TRACING = 0x0202,
    IPC_COLLECT_TRACING_2 = 0x0203,
    IPC_COLLECT_TRACING_5 = 0x0206, /* we send it to leave out MethodJittingStarted */
    IPC_PROCESS_INFO = 0x0400,
    IPC_RESUME_RUNTIME = 0x0401,
    IPC_PROCESS_INFO_2 = 0x0404,
    IPC_PROCESS_INFO_3 = 0x0408,
} IpcCommand;

#define IPC_UNKNOWN_COMMAND 0x80131385U
enum { IPC_ADVERT_SIZE = 34, IPC_LARGEST_BUFFER_MB = 65536 };

/* Each replaces `out` with a request. */
void ipc_request(IpcCommand command, Text *out);
void ipc_request_stop(uint64_t session, Text *out);
/* Asks for rundown too. Refuses what a runtime would reject or crash on. */
bool ipc_request_collect(IpcCommand command, const Providers *providers, uint32_t buffer_mb,
                         Text *out, Error *error);

typedef enum { PARSE_SHORT, PARSE_DONE, PARSE_FOREIGN } IpcParse;

typedef struct {
    size_t size;
    bool refused;
    uint32_t code; /* when refused */
    Cursor payload;
} IpcReply;

/* What a runtime says first when it connects to us. */
typedef struct {
    uint8_t cookie[16];
    uint64_t pid;
} IpcAdvert;

IpcParse ipc_parse_reply(Slice bytes, IpcReply *reply);
IpcParse ipc_parse_advert(Slice bytes, IpcAdvert *advert);
/* Fills what the reply to that version of ProcessInfo gives. */
bool ipc_parse_process_info(IpcCommand command, Cursor payload, Arena *arena, LiveProcess *process);
const char *ipc_refusal_text(uint32_t code);
