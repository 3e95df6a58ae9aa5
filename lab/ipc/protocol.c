#include "lab/ipc/protocol.h"

#include "lab/files/encode.h"
#include "loaders/io/encoding.h"

enum { HEADER_SIZE = 20, FORMAT_NETTRACE = 1, REPLY_SET = 0xFF, REPLY_OK = 0x00 };

enum { STREAMING_SESSION = 0 };
#define RUNDOWN_KEYWORDS 0x80020139U

static const char message_magic[] = "DOTNET_IPC_V1";
static const char advert_magic[] = "ADVR_V1";

static void put_string(Text *out, const char *string)
{
    Text units = {0};
    encoding_convert(slice_of(string), true, ENCODING_UTF8, ENCODING_UTF16_LE, &units);
    encode_uint(&units, 0, units.len ? 2 : 0);
    encode_uint(out, units.len / 2, 4);
    text_add_slice(out, text_slice(&units));
    text_free(&units);
}

static void frame(IpcCommand command, Text *payload, Text *out)
{
    text_clear(out);
    text_append(out, message_magic, sizeof message_magic);
    encode_uint(out, HEADER_SIZE + payload->len, 2);
    encode_uint(out, (unsigned)command >> 8, 1);
    encode_uint(out, command, 1);
    encode_uint(out, 0, 2);
    text_add_slice(out, text_slice(payload));
    text_free(payload);
}

void ipc_request(IpcCommand command, Text *out)
{
    frame(command, &(Text){0}, out);
}

void ipc_request_stop(uint64_t session, Text *out)
{
    Text payload = {0};
    encode_uint(&payload, session, 8);
    frame(IPC_STOP_TRACING, &payload, out);
}

static void put_filter(Text *out, const Provider *provider)
{
    size_t count = 0;
    while (provider->left_out && provider->left_out[count])
        count++;
    encode_uint(out, false, 1); /* the list names what is left out */
    encode_uint(out, count, 4);
    for (size_t i = 0; i < count; i++)
        encode_uint(out, provider->left_out[i], 4);
}

bool ipc_request_collect(IpcCommand command, const Providers *providers, uint32_t buffer_mb,
                         Text *out, Error *error)
{
    /* .NET 8 crashes on a buffer of no size. */
    if (!buffer_mb || buffer_mb > IPC_LARGEST_BUFFER_MB)
        return error_set(error, "the buffer must have 1 to %d MB; change --buffer",
                         IPC_LARGEST_BUFFER_MB);
    if (!providers->list.count)
        return error_set(error, "there is nothing to record; give --profile or --providers");
    Text payload = {0};
    bool filters = command == IPC_COLLECT_TRACING_5;
    encode_uint(&payload, STREAMING_SESSION, filters ? 4 : 0);
    encode_uint(&payload, buffer_mb, 4);
    encode_uint(&payload, FORMAT_NETTRACE, 4);
    encode_uint(&payload, RUNDOWN_KEYWORDS, filters ? 8 : 0);
    encode_uint(&payload, true,
                command == IPC_COLLECT_TRACING ? 0 : 1); /* rundown; in version 5, stacks */
    encode_uint(&payload, providers->list.count, 4);
    for (size_t i = 0; i < providers->list.count; i++) {
        const Provider *provider = &providers->list.items[i];
        encode_uint(&payload, provider->keywords, 8);
        encode_uint(&payload, provider->level, 4);
        put_string(&payload, provider->name);
        put_string(&payload, provider->arguments);
        if (filters)
            put_filter(&payload, provider);
    }
    frame(command, &payload, out);
    return out->len <= UINT16_MAX ||
           error_set(error, "the providers take %zu bytes, and a request holds %d; name fewer",
                     out->len, UINT16_MAX);
}

static bool could_start_with(Slice bytes, const char *magic, size_t size)
{
    return !bytes.len || memcmp(bytes.data, magic, MIN(bytes.len, size)) == 0;
}

IpcParse ipc_parse_reply(Slice bytes, IpcReply *reply)
{
    if (!could_start_with(bytes, message_magic, sizeof message_magic))
        return PARSE_FOREIGN;
    if (bytes.len < HEADER_SIZE)
        return PARSE_SHORT;
    Cursor input = cursor_on(bytes.data, bytes.len);
    cursor_take(&input, sizeof message_magic);
    *reply = (IpcReply){.size = cursor_u16(&input)};
    if (cursor_u8(&input) != REPLY_SET || reply->size < HEADER_SIZE)
        return PARSE_FOREIGN;
    reply->refused = cursor_u8(&input) != REPLY_OK;
    cursor_u16(&input);
    reply->payload = cursor_part(&input, reply->size - HEADER_SIZE);
    reply->code = reply->refused ? cursor_u32(&reply->payload) : 0;
    return input.failed ? PARSE_SHORT : PARSE_DONE;
}

IpcParse ipc_parse_advert(Slice bytes, IpcAdvert *advert)
{
    if (!could_start_with(bytes, advert_magic, sizeof advert_magic))
        return PARSE_FOREIGN;
    if (bytes.len < IPC_ADVERT_SIZE)
        return PARSE_SHORT;
    Cursor input = cursor_on(bytes.data, bytes.len);
    cursor_take(&input, sizeof advert_magic + sizeof advert->cookie);
    memcpy(advert->cookie, bytes.data + sizeof advert_magic, sizeof advert->cookie);
    advert->pid = cursor_u64(&input);
    return PARSE_DONE;
}

/* NULL when empty. */
static const char *take_string(Cursor *payload, Arena *arena)
{
    Cursor units = cursor_part(payload, (uint64_t)cursor_u32(payload) * 2);
    Text text = {0};
    if (cursor_left(&units))
        cursor_utf16(&units, &text);
    const char *string = text.len ? arena_strdup(arena, text_str(&text)) : NULL;
    text_free(&text);
    return string;
}

bool ipc_parse_process_info(IpcCommand command, Cursor payload, Arena *arena, LiveProcess *process)
{
    enum { VERSION_SIZE = 4, PID_AND_COOKIE_SIZE = 24 };
    cursor_take(&payload, (command == IPC_PROCESS_INFO_3 ? VERSION_SIZE : 0) + PID_AND_COOKIE_SIZE);
    take_string(&payload, arena); /* the command line, which a waiting runtime gives in part */
    const char *os = take_string(&payload, arena);
    const char *architecture = take_string(&payload, arena);
    LiveProcess told = *process;
    if (command != IPC_PROCESS_INFO) {
        told.assembly = take_string(&payload, arena);
        told.runtime_version = take_string(&payload, arena);
    }
    if (command == IPC_PROCESS_INFO_3)
        told.platform = take_string(&payload, arena);
    if (!told.platform && os && architecture)
        told.platform = arena_printf(arena, "%s %s", os, architecture);
    if (!payload.failed)
        *process = told;
    return !payload.failed;
}

const char *ipc_refusal_text(uint32_t code)
{
    static const struct {
        uint32_t code;
        const char *text;
    } refusals[] = {
        {0x80131384, "it cannot read the request; check the providers"},
        {IPC_UNKNOWN_COMMAND, "it does not know the command; tracing needs .NET Core 3.0 or later"},
        {0x80131515, "it was built without tracing; build with EventSourceSupport=true"},
        {0x8013135B, "it is not ready; try again"},
        {0x80131371, "it has not started; try again"},
    };
    for (size_t i = 0; i < COUNT_OF(refusals); i++)
        if (refusals[i].code == code)
            return refusals[i].text;
    return "it may have too many sessions, or too little memory; stop others, or lower --buffer";
}
