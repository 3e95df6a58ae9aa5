#include "lab/experiment/dispatch.h"

#include <errno.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "lab/experiment/worker.h"
#include "lab/files/files.h"
#include "lab/process/child.h"
#include "lab/process/spawn.h"
#include "loaders/cse/plan.h"
#include "model/core/clock.h"

#define FAILURE_PREFIX "clrlens-failure "
enum { MOST_FAILURES = 3, REST_MS = 500, WAIT_MS = 100, LONGEST_SILENCE_MS = 120000 };

void dispatch_open(Dispatcher *dispatcher, const CsePlan *plan, const char *plan_folder)
{
    *dispatcher = (Dispatcher){.plan_folder = plan_folder};
    for (size_t i = 0; i < plan->runner_count; i++)
        for (size_t slot = 0; slot < plan->runners[i].slots; slot++)
            ARRAY_PUSH(dispatcher->slots, (Slot){.runner = &plan->runners[i]});
}

void dispatch_close(Dispatcher *dispatcher)
{
    dispatch_cancel(dispatcher);
    ARRAY_FREE(dispatcher->slots);
}

static bool is_usable(const Slot *slot, const CseRunner *runner)
{
    return slot->failures < MOST_FAILURES && (!runner || slot->runner == runner);
}

Slot *dispatch_idle_slot(Dispatcher *dispatcher, const CseRunner *runner)
{
    for (size_t i = 0; i < dispatcher->slots.count; i++) {
        Slot *slot = &dispatcher->slots.items[i];
        if (is_usable(slot, runner) && !slot->courier && clock_ms() >= slot->rests_until_ms)
            return slot;
    }
    return NULL;
}

bool dispatch_has_hope(const Dispatcher *dispatcher, const CseRunner *runner)
{
    for (size_t i = 0; i < dispatcher->slots.count; i++)
        if (is_usable(&dispatcher->slots.items[i], runner))
            return true;
    return false;
}

typedef struct {
    FILE *out;
    double patience_ms;
    double heard_ms; /* 0 while the job may still be waiting in a scheduler's queue */
} Relay;

static bool relay_line(void *context, Slice line, double time)
{
    Relay *relay = context;
    bool replies = slice_starts(line, REPLY_PREFIX);
    if (!replies && !slice_is(line, ALIVE_LINE))
        return false;
    relay->heard_ms = clock_ms();
    if (replies)
        fprintf(relay->out, "%.*s\n", (int)line.len, line.data);
    return true;
}

static bool has_gone_silent(void *context)
{
    const Relay *relay = context;
    return relay->heard_ms > 0 && clock_ms() - relay->heard_ms > relay->patience_ms;
}

/* ssh gives its words to a shell and srun does not, so none of ours may need quotes. */
static void relay_job(const Dispatcher *dispatcher, const Slot *slot, const Job *job)
{
    Error error;
    FILE *input = file_temporary_stream(&error);
    if (!input || !job_write(job, input) || fseek(input, 0, SEEK_SET) != 0) {
        fprintf(slot->output, FAILURE_PREFIX "cannot write the job: %s\n",
                input ? strerror(errno) : error.message);
        if (input)
            fclose(input);
        return;
    }
    Arena arena = {0};
    Strings prefix = slot->runner->prefix;
    const char *program = slot->runner->program ? slot->runner->program : file_own_program(&arena);
    const char *own[] = {program && cse_is_plain_word(program) ? program : "clrlens", "experiment",
                         "--job", "-"};
    size_t count = prefix.count + COUNT_OF(own);
    const char **words = arena_alloc(&arena, count * sizeof *words);
    for (size_t i = 0; i < count; i++)
        words[i] = i < prefix.count
                       ? file_fill_in(prefix.items[i], "{plan}", dispatcher->plan_folder, &arena)
                       : own[i - prefix.count];
    Relay relay = {slot->output, .patience_ms = job->timeout / NS_PER_MS + LONGEST_SILENCE_MS};
    ChildRequest request = {
        {words, count},      .folder = dispatcher->plan_folder,
        .timeout = INFINITY, .take_line = relay_line,
        .context = &relay,   .watcher = {.has_enough = has_gone_silent, .context = &relay}};
    request.spares_daemons = true; /* other jobs may share a connection that ssh keeps */
    request.input = input;
    ChildResult result = child_run(&request, &arena);
    fclose(input);
    Slice said = slice_of(result.output);
    while (slice_ends(said, "\n") || slice_ends(said, "\r"))
        said.len--;
    size_t newline = slice_find_last(said, '\n');
    said = newline < said.len ? slice_from(said, newline + 1) : said;
    fprintf(slot->output, FAILURE_PREFIX "%s %s%s%.*s\n", words[0],
            result.end == CHILD_TIMED_OUT ? "went silent"
            : result.problem              ? result.problem
                                          : "ended without a reply",
            said.len ? ": " : "", (int)said.len, said.data);
    arena_free(&arena);
}

static _Noreturn void become_courier(const Dispatcher *dispatcher, const Slot *slot, const Job *job,
                                     pid_t parent)
{
    /* However the runner ends, the courier lives just long enough to stop what it started. */
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    if (getppid() != parent)
        _exit(1);
    if (slot->runner->prefix.count)
        relay_job(dispatcher, slot, job);
    else
        worker_run(job, slot->output);
    _exit(fflush(slot->output) != 0);
}

bool dispatch_start(Dispatcher *dispatcher, Slot *slot, Job job, Error *error)
{
    int ends[2] = {-1, -1};
    pid_t parent = getpid();
    job.runner = slot->runner->name;
    job.plan_folder = slot->runner->folder ? slot->runner->folder : dispatcher->plan_folder;
    slot->output = file_temporary_stream(error);
    if (!slot->output)
        return false;
    pid_t courier = spawn_pipe(ends) ? fork() : -1;
    if (courier == 0)
        become_courier(dispatcher, slot, &job, parent);
    if (courier < 0)
        error_set(error, "cannot start a job: %s; use fewer \"slots\"", strerror(errno));
    if (ends[1] >= 0)
        close(ends[1]);
    if (courier < 0 && ends[0] >= 0)
        close(ends[0]);
    if (courier < 0)
        fclose(slot->output);
    slot->courier = MAX(courier, 0);
    slot->ended = ends[0];
    slot->started_ms = clock_ms();
    return courier > 0;
}

static void reap(Slot *slot)
{
    spawn_reap(slot->courier);
    close(slot->ended);
    slot->courier = 0;
}

static Delivery deliver(Slot *slot, Arena *arena)
{
    Delivery delivery = {slot, .failure = "the job was ended before it replied",
                         .took_ns = (clock_ms() - slot->started_ms) * NS_PER_MS};
    Text reply = {0};
    char *line = NULL;
    size_t room = 0;
    reap(slot);
    rewind(slot->output);
    for (ssize_t len = 0; (len = getline(&line, &room, slot->output)) > 0;) {
        Slice text = {line, (size_t)len - 1};
        if (slice_starts(text, REPLY_PREFIX))
            text_add_slice(&reply, slice_from(text, strlen(REPLY_PREFIX)));
        if (slice_starts(text, FAILURE_PREFIX)) {
            text = slice_from(text, strlen(FAILURE_PREFIX));
            delivery.failure = arena_copy(arena, text.data, text.len);
        }
    }
    if (reply_read(text_slice(&reply), &delivery.reply, arena))
        delivery.failure = delivery.reply.problem;
    free(line);
    text_free(&reply);
    fclose(slot->output);
    return delivery;
}

bool dispatch_collect(Dispatcher *dispatcher, Delivery *delivery, Arena *arena)
{
    size_t count = dispatcher->slots.count;
    struct pollfd *pipes = xcalloc(count, sizeof *pipes);
    for (size_t i = 0; i < count; i++)
        pipes[i].fd = dispatcher->slots.items[i].courier ? dispatcher->slots.items[i].ended : -1;
    size_t ended = poll(pipes, count, WAIT_MS) > 0 ? 0 : count;
    while (ended < count && !pipes[ended].revents)
        ended++;
    free(pipes);
    if (ended < count)
        *delivery = deliver(&dispatcher->slots.items[ended], arena);
    return ended < count;
}

void dispatch_blame(Dispatcher *dispatcher, Slot *slot, const char *failure)
{
    slot->failures++;
    slot->rests_until_ms = clock_ms() + REST_MS * (double)(slot->failures * slot->failures);
    error_set(&dispatcher->failure, "runner %.80s: %.800s", slot->runner->name, failure);
}

void dispatch_cancel(Dispatcher *dispatcher)
{
    for (size_t i = 0; i < dispatcher->slots.count; i++)
        if (dispatcher->slots.items[i].courier)
            kill(dispatcher->slots.items[i].courier, SIGTERM);
    for (size_t i = 0; i < dispatcher->slots.count; i++) {
        Slot *slot = &dispatcher->slots.items[i];
        if (slot->courier) {
            reap(slot);
            fclose(slot->output);
        }
    }
}
