#include "lab/experiment/dispatch.h"

#include <errno.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lab/experiment/worker.h"
#include "lab/files/files.h"
#include "lab/process/child.h"
#include "lab/process/spawn.h"
#include "loaders/cse/plan.h"
#include "model/core/clock.h"
#include "model/core/line_diff.h"

#define FAILURE_PREFIX "clrlens-failure "
/* A failure that holds even if a reply came. */
#define MISUSE_PREFIX "clrlens-misuse "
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
    double heard_ms;    /* 0 while the job may still be waiting in a scheduler's queue */
    const char *misuse; /* what the prefix does that no job can bear, or NULL */
} Relay;

static bool relay_line(void *context, Slice line, double time)
{
    Relay *relay = context;
    bool starts = slice_is(line, START_LINE);
    bool replies = slice_starts(line, REPLY_PREFIX);
    if (starts && relay->heard_ms > 0)
        relay->misuse = "starts a job several times at once, which spoils its times; give srun -n1";
    if (!starts && slice_ends(line, START_LINE))
        relay->misuse = "puts text before the job's lines; leave out srun's --label, or the like";
    if (!starts && !replies && !slice_is(line, ALIVE_LINE))
        return false;
    relay->heard_ms = clock_ms();
    if (starts || replies)
        fprintf(relay->out, "%.*s\n", (int)line.len, line.data);
    fflush(relay->out);
    return true;
}

static bool is_hopeless(void *context)
{
    const Relay *relay = context;
    return relay->misuse ||
           (relay->heard_ms > 0 && clock_ms() - relay->heard_ms > relay->patience_ms);
}

/* A scheduler adds a line of its own after the one that gives the cause. */
static void add_last_lines(Slice said, Text *out)
{
    enum { QUOTED_LINES = 2 };
    Slices lines = {0};
    while (said.len) {
        Slice line = slice_trim(slice_take_until(&said, "\n"));
        line.len -= slice_ends(line, "\r");
        if (line.len)
            ARRAY_PUSH(lines, line);
    }
    size_t first = lines.count - MIN(lines.count, QUOTED_LINES);
    for (size_t i = first; i < lines.count; i++)
        text_printf(out, "%s%.*s", i == first ? ": " : " / ", (int)lines.items[i].len,
                    lines.items[i].data);
    ARRAY_FREE(lines);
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
        .context = &relay,   .watcher = {.has_enough = is_hopeless, .context = &relay}};
    request.spares_daemons = true; /* other jobs may share a connection that ssh keeps */
    request.input = input;
    ChildResult result = child_run(&request, &arena);
    fclose(input);
    Text said = {0};
    add_last_lines(slice_of(relay.misuse ? "" : result.output), &said);
    fprintf(slot->output, "%s%s %s%s\n", relay.misuse ? MISUSE_PREFIX : FAILURE_PREFIX, words[0],
            relay.misuse                    ? relay.misuse
            : result.end == CHILD_TIMED_OUT ? "went silent"
            : result.problem                ? result.problem
                                            : "ended without a reply",
            text_str(&said));
    text_free(&said);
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
    bool is_misused = false;
    reap(slot);
    rewind(slot->output);
    for (ssize_t len = 0; (len = getline(&line, &room, slot->output)) > 0;) {
        Slice text = {line, (size_t)len - 1};
        if (slice_starts(text, REPLY_PREFIX))
            text_add_slice(&reply, slice_from(text, strlen(REPLY_PREFIX)));
        is_misused |= slice_starts(text, MISUSE_PREFIX);
        if (slice_take_prefix(&text, FAILURE_PREFIX) || slice_take_prefix(&text, MISUSE_PREFIX))
            delivery.failure = arena_copy(arena, text.data, text.len);
    }
    if (!is_misused && reply_read(text_slice(&reply), &delivery.reply, arena))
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

const CseRunner *dispatch_awaited_runner(const Dispatcher *dispatcher)
{
    enum { USUAL_START_MS = 2000 };
    const CseRunner *awaited = NULL;
    for (size_t i = 0; i < dispatcher->slots.count; i++) {
        const Slot *slot = &dispatcher->slots.items[i];
        struct stat status;
        if (!slot->courier)
            continue;
        if (fstat(fileno(slot->output), &status) != 0 || status.st_size)
            return NULL;
        if (slot->runner->prefix.count && clock_ms() - slot->started_ms > USUAL_START_MS)
            awaited = slot->runner;
    }
    return awaited;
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
