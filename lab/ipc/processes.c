#include "lab/ipc/processes.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <strings.h>
#include <sys/stat.h>

#include "lab/files/files.h"
#include "lab/ipc/link.h"
#include "lab/ipc/protocol.h"
#include "loaders/io/spool.h"
#include "model/core/clock.h"
#include "model/core/number.h"
#include "model/core/sort.h"

enum { PATIENCE_MS = 2000 };

/* The next of the strings that a 0 ends. */
static Slice take_string(Slice *rest)
{
    Slice string = slice_of(rest->data);
    *rest = slice_from(*rest, string.len + 1);
    return string;
}

static Slice without_dll(Slice name)
{
    return slice_ends(name, ".dll") ? slice_until(name, name.len - 4) : name;
}

static Slice name_in(Slice words)
{
    Slice name = slice_file_name(take_string(&words));
    while (slice_is(name, "dotnet") && words.len) {
        Slice word = take_string(&words);
        if (slice_ends(word, ".dll"))
            return without_dll(slice_file_name(word));
    }
    return name;
}

static bool names_agree(Slice name, const char *wanted)
{
    Slice bare = without_dll(slice_of(wanted));
    return slice_equal_in_any_case(name, bare);
}

Slice process_name(uint64_t pid, Arena *arena)
{
    return name_in(file_of_process(pid, "cmdline", arena));
}

uint64_t process_own_id(uint64_t id)
{
    Arena arena = {0};
    Slice status = file_of_process(id, "status", &arena);
    Slice ids = slice_from(status, slice_find(status, "\nNSpid:") + 1);
    ids = slice_until(ids, slice_find(ids, "\n"));
    uint64_t own = ids.len ? strtoull(ids.data + slice_find_last(ids, '\t'), NULL, 10) : 0;
    arena_free(&arena);
    return own ? own : status.len ? id : 0;
}

bool process_is_named(uint64_t pid, const char *name)
{
    Arena arena = {0};
    bool named = names_agree(process_name(pid, &arena), name);
    arena_free(&arena);
    return named;
}

/* The start time tells a live process's socket from one that an earlier holder of its pid left. */
static const char *socket_name(uint64_t pid, Arena *arena)
{
    enum { FIELDS_FROM_NAME_TO_START_TIME = 20 };
    Slice fields = file_of_process(pid, "stat", arena);
    fields = slice_from(fields, slice_find_last(fields, ')'));
    if (!fields.len || slice_starts(fields, ") Z"))
        return NULL;
    for (int i = 0; i < FIELDS_FROM_NAME_TO_START_TIME; i++)
        fields = slice_from(fields, slice_find(fields, " ") + 1);
    return arena_printf(arena, "dotnet-diagnostic-%" PRIu64 "-%.*s-socket", process_own_id(pid),
                        (int)slice_find(fields, " "), fields.data);
}

static const char *temporary_folder_of(uint64_t pid, Arena *arena)
{
    for (Slice rest = file_of_process(pid, "environ", arena); rest.len;) {
        Slice variable = take_string(&rest);
        if (slice_starts(variable, "TMPDIR=") && !slice_is(variable, "TMPDIR="))
            return variable.data + strlen("TMPDIR=");
    }
    return "/tmp";
}

static const char *confining_folder(void)
{
    const char *folder = getenv("CLRLENS_SOCKET_DIR");
    return folder && *folder ? folder : NULL;
}

static const char *socket_in(const char *folder, const char *name, Arena *arena)
{
    const char *path = arena_printf(arena, "%s/%s", folder, name);
    struct stat status;
    return stat(path, &status) == 0 && S_ISSOCK(status.st_mode) ? path : NULL;
}

static const char *socket_of(uint64_t pid, Arena *arena)
{
    const char *name = socket_name(pid, arena);
    if (!name || confining_folder())
        return name ? socket_in(confining_folder(), name, arena) : NULL;
    const char *folder = temporary_folder_of(pid, arena);
    const char *through_proc = arena_printf(arena, "/proc/%" PRIu64 "/%s%s", pid,
                                            folder[0] == '/' ? "root" : "cwd/", folder);
    const char *path = socket_in(through_proc, name, arena);
    return path ? path : socket_in(folder, name, arena);
}

static bool add_process(uint64_t pid, LiveProcesses *out)
{
    Arena scratch = {0};
    const char *socket = socket_of(pid, &scratch);
    if (socket) {
        Slice words = file_of_process(pid, "cmdline", &scratch);
        Slice name = name_in(words);
        char *command_line = arena_copy(&out->arena, words.data, words.len);
        for (size_t i = 0; i + 1 < words.len; i++)
            if (!command_line[i])
                command_line[i] = ' ';
        ARRAY_PUSH(out->list, (LiveProcess){.pid = pid,
                                            .name = arena_copy(&out->arena, name.data, name.len),
                                            .command_line = command_line,
                                            .socket = arena_strdup(&out->arena, socket)});
    }
    arena_free(&scratch);
    return socket != NULL;
}

static int by_pid(const void *a, const void *b)
{
    return COMPARE(((const LiveProcess *)a)->pid, ((const LiveProcess *)b)->pid);
}

void processes_find(LiveProcesses *out)
{
    DIR *proc = opendir("/proc");
    if (!proc)
        return;
    uint64_t pid = 0;
    for (struct dirent *entry = readdir(proc); entry; entry = readdir(proc))
        if (parse_whole(entry->d_name, &pid))
            add_process(pid, out);
    closedir(proc);
    if (out->list.count)
        qsort(out->list.items, out->list.count, sizeof *out->list.items, by_pid);
}

bool processes_find_pid(uint64_t pid, LiveProcesses *out, Error *error)
{
    if (add_process(pid, out))
        return true;
    if (!socket_name(pid, &out->arena))
        return error_set(error, "there is no process %" PRIu64 "; `clrlens ps` lists them", pid);
    if (confining_folder())
        return error_set(error,
                         "process %" PRIu64 " has no diagnostics socket in %.500s, which "
                         "CLRLENS_SOCKET_DIR names; `clrlens ps` lists those that have",
                         pid, confining_folder());
    return error_set(
        error,
        "process %" PRIu64 " has no diagnostics socket: it is not .NET, is another "
        "user's, or has DOTNET_EnableDiagnostics=0; `clrlens ps` lists those that have",
        pid);
}

bool processes_find_name(const char *name, LiveProcesses *out, Error *error)
{
    processes_find(out);
    Text pids = {0};
    size_t count = 0;
    for (size_t i = 0; i < out->list.count; i++) {
        if (!names_agree(slice_of(out->list.items[i].name), name))
            continue;
        text_separate(&pids, ", ");
        text_printf(&pids, "%" PRIu64, out->list.items[i].pid);
        out->list.items[count++] = out->list.items[i];
    }
    out->list.count = count;
    if (!count)
        error_set(error, "no .NET process is named '%.200s'; `clrlens ps` lists them", name);
    else if (count > 1)
        error_set(error, "%zu processes are named '%.200s'; choose one with --pid: %.500s", count,
                  name, text_str(&pids));
    text_free(&pids);
    return count == 1;
}

/* One runtime's part in the round of questions. All are asked at once. */
typedef struct {
    Link *link; /* NULL once it is settled */
    size_t version;
} Question;

static const IpcCommand info_versions[] = {IPC_PROCESS_INFO_3, IPC_PROCESS_INFO_2,
                                           IPC_PROCESS_INFO};

static void put_question(Question *question, LiveProcess *process)
{
    question->link = link_connect(process->socket);
    if (!question->link) {
        process->problem = errno == EACCES ? "another user's" : "cannot connect";
        return;
    }
    Text request = {0};
    ipc_request(info_versions[question->version], &request);
    link_send(question->link, text_slice(&request));
    text_free(&request);
    process->problem = "no answer";
}

static void read_answer(Question *question, LiveProcess *process, Arena *arena)
{
    IpcReply reply = {0};
    link_pump(question->link);
    IpcParse parse = ipc_parse_reply(text_slice(&question->link->inbox), &reply);
    if (parse == PARSE_SHORT && !question->link->closed)
        return;
    if (parse == PARSE_DONE && !reply.refused &&
        ipc_parse_process_info(info_versions[question->version], reply.payload, arena, process))
        process->problem = NULL;
    link_free(question->link);
    question->link = NULL;
    if (parse == PARSE_DONE && reply.refused && ++question->version < COUNT_OF(info_versions))
        put_question(question, process);
}

void processes_ask(LiveProcesses *processes)
{
    size_t count = processes->list.count;
    Question *questions = xcalloc(count + 1, sizeof *questions);
    PollSet set = {0};
    for (size_t i = 0; i < count; i++)
        put_question(&questions[i], &processes->list.items[i]);
    for (double deadline = clock_ms() + PATIENCE_MS; clock_ms() < deadline; set.count = 0) {
        for (size_t i = 0; i < count; i++) {
            if (questions[i].link)
                read_answer(&questions[i], &processes->list.items[i], &processes->arena);
            link_watch(questions[i].link, &set);
        }
        if (!set.count)
            break;
        int left_ms = (int)(deadline - clock_ms());
        poll(set.items, set.count, MAX(left_ms, 1));
    }
    for (size_t i = 0; i < count; i++)
        link_free(questions[i].link);
    ARRAY_FREE(set);
    free(questions);
}
