/* The parsers that no Format reaches. None runs what its input names, or opens a port. */
#include <fcntl.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "lab/bundle/writer.h"
#include "lab/ipc/link.h"
#include "lab/ipc/protocol.h"
#include "loaders/cse/plan.h"
#include "loaders/etl/xpress.h"
#include "loaders/harness/plan.h"
#include "loaders/load.h"
#include "loaders/source/portable_pdb.h"
#include "tests/fuzz/fuzz.h"
#include "views/cost/options.h"
#include "views/native/options.h"

/* The first two bytes say how much to unpack. */
static void parse_xpress(Slice bytes)
{
    Cursor input = cursor_on(bytes.data, bytes.len);
    size_t wanted = cursor_u16(&input);
    Slice stream = slice_from(bytes, 2);
    uint8_t *packed = xcalloc(stream.len + XPRESS_SLACK, 1);
    uint8_t *out = xmalloc(wanted + XPRESS_SLACK, 1);
    memcpy(packed, stream.data, stream.len);
    xpress_unpack(packed, stream.len, out, wanted);
    free(out);
    free(packed);
}

static void parse_plan(Slice bytes, void (*read_plan)(Strict *strict, const cJSON *root))
{
    Source source = source_from_bytes(bytes);
    JsonDocument document;
    Arena arena = {0};
    Error error = {""};
    if (json_read(&source, &document, &error)) {
        Strict strict = {.arena = &arena, .error = &error};
        read_plan(&strict, document.root);
        require(!strict.failed || error.message[0], "a refusal gives its reason");
        json_free(&document);
    }
    arena_free(&arena);
    source_close(&source);
}

static void read_harness_plan(Strict *strict, const cJSON *root)
{
    harness_plan_read(strict, root, &(HarnessPlan){0});
}

static void read_cse_plan(Strict *strict, const cJSON *root)
{
    cse_plan_read(strict, root, &(CsePlan){0});
}

static void parse_cse_plan(Slice bytes)
{
    parse_plan(bytes, read_cse_plan);
}

static void parse_harness_plan(Slice bytes)
{
    parse_plan(bytes, read_harness_plan);
}

/* A changed bundle fails its hashes at once, so each manifest is sealed into a new one. */
static void parse_bundle_manifest(Slice bytes)
{
    static const char study[] = "{\"study\": 1, \"gates\": [{\"name\": \"share\", \"command\": "
                                "\"cost\", \"center\": \"main\", \"inputs\": \"stacks\"}]}";
    cJSON *manifest = cJSON_ParseWithLength(bytes.data, bytes.len);
    char digest[SHA256_TEXT_SIZE];
    Error error = {""};
    if (cJSON_IsObject(manifest)) {
        unlink("input");
        BundleWriter *writer = bundle_create("input", NULL, &error);
        require(writer && bundle_add_bytes(writer, "files/study.json", slice_of(study), &error) &&
                    bundle_add_bytes(writer, "files/stacks", slice_of("main;run 9\n"), &error) &&
                    bundle_finish(writer, manifest, digest, &error),
                error.message);
        bundle_free(writer);
        exercise_command_line(map_hash_bytes(bytes.data, bytes.len, 0));
    }
    cJSON_Delete(manifest);
}

static void parse_diagnostics(Slice bytes)
{
    static const IpcCommand asked[] = {IPC_PROCESS_INFO, IPC_PROCESS_INFO_2, IPC_PROCESS_INFO_3};
    IpcReply reply;
    Arena arena = {0};
    ipc_parse_advert(bytes, &(IpcAdvert){0});
    if (ipc_parse_reply(bytes, &reply) != PARSE_DONE)
        return;
    require(reply.size <= bytes.len, "a reply lies within what arrived");
    for (size_t i = 0; i < COUNT_OF(asked); i++)
        ipc_parse_process_info(asked[i], reply.payload, &arena, &(LiveProcess){0});
    arena_free(&arena);
}

/* The handshake and the frames after it, in pieces, through a pair of sockets. */
static void parse_websocket(Slice bytes)
{
    static const char *const origins[] = {"https://game.example", NULL};
    static const WebPolicy policy = {"/diagnostics", origins};
    int ends[2];
    require(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0, "there is a pair of sockets");
    Link *link = link_new(ends[0], &policy);
    uint64_t state = map_hash_bytes(bytes.data, bytes.len, 0);
    for (Slice rest = bytes; rest.len && !link->closed;) {
        Slice piece = slice_until(rest, 1 + choose(&state, bytes.len));
        require(write(ends[1], piece.data, piece.len) > 0, "the socket takes the input");
        link_pump(link);
        rest = slice_from(rest, piece.len);
    }
    require(link->inbox.len <= bytes.len, "frames hold no more than arrived");
    link_free(link);
    close(ends[1]);
}

static void parse_providers(Slice bytes)
{
    char *text = xstrndup(bytes.data, bytes.len);
    Providers providers = {0};
    Text request = {0};
    Error error;
    if (providers_parse(&providers, text, &error))
        ipc_request_collect(IPC_COLLECT_TRACING_5, &providers, 1, &request, &error);
    text_free(&request);
    providers_free(&providers);
    free(text);
}

static bool names_a_folder(const Query *query)
{
    for (size_t i = 0; i < query->settings.count; i++) {
        const char *value_name = query->settings.items[i].option->value_name;
        if (value_name && strcmp(value_name, "DIR") == 0)
            return true;
    }
    return false;
}

/* A word to a line. Its paths are never opened: the query is put to a fixed workspace. */
static void parse_options(Slice bytes)
{
    char *text = xstrndup(bytes.data, bytes.len);
    ARRAY(char *) words = {0};
    ARRAY_PUSH(words, "clrlens");
    for (char *rest = text; rest;)
        ARRAY_PUSH(words, strsep(&rest, "\n"));
    ARRAY_PUSH(words, NULL);
    Arguments arguments;
    Error error = {""};
    uint64_t state = map_hash_bytes(bytes.data, bytes.len, 0);
    bool ok = arguments_parse(&arguments, (int)words.count - 1, words.items, &error);
    require(ok || error.message[0], "a refusal gives its reason");
    if (ok && !arguments.tool && !names_a_folder(&arguments.query))
        exercise_page(fixed_workspace(), &arguments.query, &state);
    arguments_free(&arguments);
    ARRAY_FREE(words);
    free(text);
}

/* A trace reaches only the methods that it names. */
static void parse_portable_pdb(Slice bytes)
{
    Error error;
    Text source = {0};
    write_input(bytes);
    OpenFile file = open_file_of(open("input", O_RDONLY));
    PortablePdb *pdb = portable_pdb_read(&file, &error);
    for (uint32_t row = 1; pdb && row <= pdb->image.tables[TABLE_METHOD_DEBUG].row_count; row++) {
        SequencePoints points = pdb->base.points(&pdb->base, token_of(TABLE_METHOD_DEF, row));
        const SequencePoint *last = sequence_points_find(points, UINT32_MAX);
        if (last && row < 4)
            portable_pdb_source(pdb, last->file->checksum, &source);
    }
    text_free(&source);
    portable_pdb_free(pdb);
    open_file_close(&file);
}

/* Loads the file "trace" afresh, and asks for the lines and the instructions of what has samples.
 */
static void parse_for_code(Slice bytes)
{
    uint64_t state = map_hash_bytes(bytes.data, bytes.len, 0);
    Workspace *workspace = workspace_new();
    write_input(bytes);
    if (load_path(workspace, "trace", &(LoadOptions){0}, &(Error){""})) {
        Query lines = {.command = COST_COMMAND};
        Query code = {.command = NATIVE_COMMAND};
        query_set(&lines, &OPTION_COST_LINES, "*");
        query_set(&code, &OPTION_NATIVE_FUNCTION, "*");
        exercise_page(workspace, &lines, &state);
        exercise_page(workspace, &code, &state);
        query_free(&lines);
        query_free(&code);
    }
    workspace_free(workspace);
}

const Parser parsers[] = {
    {"kept-code", parse_for_code},
    {"elf-binary", parse_for_code},
    {"elf-debug", parse_for_code},
    {"portable-pdb", parse_portable_pdb},
    {"xpress", parse_xpress},
    {"harness-plan", parse_harness_plan},
    {"cse-plan", parse_cse_plan},
    {"bundle-manifest", parse_bundle_manifest},
    {"diagnostics", parse_diagnostics},
    {"websocket", parse_websocket},
    {"providers", parse_providers},
    {"options", parse_options},
    {"workload-output", parse_workload_output},
    {"tool-output", parse_tool_output},
    {"page-request", parse_page_request},
    {"console-log", parse_console_log},
    {0},
};
