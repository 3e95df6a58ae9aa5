#include "lab/experiment/worker.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lab/experiment/fingerprint.h"
#include "lab/experiment/hot_method.h"
#include "lab/experiment/source_lines.h"
#include "lab/files/files.h"
#include "lab/files/scratch.h"
#include "lab/harness/tracing.h"
#include "lab/harness/workload.h"
#include "lab/shim/shim.h"
#include "loaders/cse/folder.h"
#include "loaders/cse/plan.h"
#include "loaders/io/spool.h"
#include "loaders/io/whole_file.h"
#include "model/bench/bench.h"
#include "model/cse/listing.h"

enum { LONGEST_LOG = 4 * 1024 * 1024 };
/* BenchmarkDotNet subtracts its overhead, which can leave 0. */
#define LEAST_NS 1e-3
/* A brief launch ends with so many iterations, once they cover so much time. */
enum { BRIEF_ITERATIONS = 3 };
#define BRIEF_NS 200e6
#define SHORTEST_ITERATION_NS 10e6

typedef ARRAY(double) Times;

typedef struct {
    const Job *job;
    FILE *out;
    Arena arena;
    Reply reply;
    Scratch *scratch;
    const char *listing, *decisions, *shim;
    bool abandoned;
    /* Of the launch that is running. */
    Text log;
    Times iterations;
    StringList results;
    off_t listed;
    bool of_default, has_listing, is_duplicate;
    Times early;     /* of a brief launch: iterations of any stage that ran the final code */
    double early_ns; /* what they cover */
    bool iteration_is_optimised; /* the one that is under way */
} Worker;

static const char *expanded(Worker *worker, const char *word)
{
    word = file_fill_in(word, "{listing}", worker->listing, &worker->arena);
    return file_fill_in(word, "{plan}", worker->job->plan_folder, &worker->arena);
}

static void add_expanded(Worker *worker, Strings words, StringList *out)
{
    for (size_t i = 0; i < words.count; i++)
        ARRAY_PUSH(*out, expanded(worker, words.items[i]));
}

static const char *contents(Worker *worker, const char *path)
{
    Text text = {0};
    whole_file_read(path, CSE_LARGEST_LISTING, &text);
    const char *copy = arena_strdup(&worker->arena, text_str(&text));
    text_free(&text);
    return copy;
}

static void see_output(void *context, Slice bytes)
{
    Text *log = &((Worker *)context)->log;
    for (size_t i = 0; i < bytes.len && log->len < LONGEST_LOG; i++)
        if (bytes.data[i])
            text_add_char(log, bytes.data[i]);
}

static bool is_known_code(const Worker *worker, const Listing *listing)
{
    Strings known = worker->job->known_code;
    for (size_t i = 0; listing && !worker->of_default && i < known.count; i++)
        if (strcmp(known.items[i], cse_mask_text(listing_hash(listing)).text) == 0)
            return true;
    return false;
}

/* The shim tells of a compilation just after its listing, so it gets until the next look. */
static bool has_final_listing(Worker *worker)
{
    struct stat status;
    if (stat(worker->listing, &status) != 0)
        return false;
    if (status.st_size != worker->listed) {
        Listings listings = listings_split(slice_of(contents(worker, worker->listing)));
        const Listing *last = listings_last(&listings, worker->job->listed_as);
        worker->listed = status.st_size;
        worker->has_listing = last && listing_is_final(last);
        worker->is_duplicate = is_known_code(worker, last);
        if (worker->has_listing && worker->job->uses_shim &&
            !strstr(contents(worker, worker->decisions),
                    arena_printf(&worker->arena, " %.0f\n", last->size))) {
            worker->has_listing = false;
            worker->listed = 0;
        }
        ARRAY_FREE(listings);
        return false;
    }
    return worker->has_listing;
}

static bool has_brief_time(const Worker *worker)
{
    return worker->early.count >= BRIEF_ITERATIONS && worker->early_ns >= BRIEF_NS;
}

static bool has_enough(void *context)
{
    Worker *worker = context;
    const Job *job = worker->job;
    struct pollfd reader = {.fd = fileno(worker->out)};
    worker->abandoned |= poll(&reader, 1, 0) > 0; /* the connection has dropped */
    bool watches = job->kind == JOB_COMPILE || job->is_brief || job->known_code.count;
    bool is_listed = watches && job->listed_as && has_final_listing(worker);
    return worker->abandoned || has_brief_time(worker) ||
           (is_listed && (job->kind == JOB_COMPILE || worker->is_duplicate));
}

/* Such as "WorkloadResult   1: 480 op, 17735897.00 ns, 36.9498 us/op". */
static void take_iteration(Worker *worker, const char *line)
{
    const char *figures = strchr(line, ':');
    char *end = NULL;
    double operations = figures ? strtod(figures + 1, &end) : 0;
    if (!end || !(operations > 0) || strncmp(end, " op,", strlen(" op,")) != 0)
        return;
    double ns = strtod(end + strlen(" op,"), NULL);
    if (slice_starts(slice_of(line), "WorkloadResult")) {
        ARRAY_PUSH(worker->iterations, fmax(ns / operations, LEAST_NS));
    } else if (worker->iteration_is_optimised && ns >= SHORTEST_ITERATION_NS) {
        ARRAY_PUSH(worker->early, ns / operations);
        worker->early_ns += ns;
    }
}

static bool take_bdn_line(void *context, Slice line, double time)
{
    Worker *worker = context;
    const char *text = arena_copy(&worker->arena, line.data, line.len);
    if (slice_starts(line, "Workload"))
        take_iteration(worker, text);
    worker->iteration_is_optimised = worker->job->is_brief && worker->has_listing;
    if (slice_starts(line, "clrlens result"))
        ARRAY_PUSH(worker->results, text);
    return false;
}

static void add_variables(Worker *worker, Strings own, StringList *environment)
{
    static const char *const cleared[] = {SHIM_LOG, SHIM_METHOD, SHIM_MASK, SHIM_PLACES, SHIM_JIT};
    const Job *job = worker->job;
    Arena *arena = &worker->arena;
    for (size_t i = 0; i < COUNT_OF(cleared); i++)
        ARRAY_PUSH(*environment, cleared[i]);
    tracing_switch_off(environment);
    add_expanded(worker, job->environment, environment);
    add_expanded(worker, own, environment);
    if (job->pattern) {
        ARRAY_PUSH(*environment, arena_printf(arena, "DOTNET_JitDisasm=%s", job->pattern));
        ARRAY_PUSH(*environment, "DOTNET_JitDisasmDiffable=1");
        ARRAY_PUSH(*environment, arena_printf(arena, "DOTNET_JitStdOutFile=%s", worker->listing));
    }
    /* A runtime that is stopped would leave its sockets and pipes behind. */
    if (job->kind == JOB_COMPILE)
        ARRAY_PUSH(*environment, "DOTNET_EnableDiagnostics=0");
    if (job->kind == JOB_TIME && job->listed_as) {
        ARRAY_PUSH(*environment, "DOTNET_EnableDiagnostics_IPC=0");
        ARRAY_PUSH(*environment, "DOTNET_EnableDiagnostics_Debugger=0");
    }
    if (!job->uses_shim)
        return;
    const char *others = getenv("LD_PRELOAD");
    for (size_t i = 0; i < environment->count; i++)
        if (slice_starts(slice_of(environment->items[i]), "LD_PRELOAD="))
            others = environment->items[i] + strlen("LD_PRELOAD=");
    ARRAY_PUSH(*environment, arena_printf(arena, "LD_PRELOAD=%s%s%s", worker->shim,
                                          others ? ":" : "", others ? others : ""));
    ARRAY_PUSH(*environment, arena_printf(arena, SHIM_LOG "=%s", worker->decisions));
}

/* Returns what went wrong, or NULL. */
static const char *run_command(Worker *worker, ChildRequest request)
{
    const Job *job = worker->job;
    if (job->is_bdn || job->kind == JOB_COMPILE) {
        request.take_line = take_bdn_line;
        request.context = worker;
        ChildResult result = child_run(&request, &worker->arena);
        if (job->kind == JOB_COMPILE)
            return worker->has_listing ? NULL : result.problem;
        if (has_brief_time(worker))
            return NULL;
        return result.problem || worker->iterations.count
                   ? result.problem
                   : "printed no WorkloadResult line, so the benchmark may have thrown";
    }
    HarnessLaunch launch = {0};
    workload_run(request, &worker->arena, &launch);
    for (size_t i = 0; i < launch.report.iteration_count; i++)
        ARRAY_PUSH(worker->iterations, launch.report.iterations[i]);
    for (size_t i = 0; i < launch.report.results.count; i++)
        ARRAY_PUSH(worker->results, launch.report.results.items[i]);
    return launch.outcome == LAUNCH_OK ? NULL : launch.problem;
}

static void summarise(Worker *worker, JobLaunch *launch)
{
    const Times *times = has_brief_time(worker) ? &worker->early : &worker->iterations;
    Text list = {0};
    uint64_t digest = 0;
    for (size_t i = 0; i < worker->results.count; i++)
        digest = map_hash_bytes(worker->results.items[i], strlen(worker->results.items[i]), digest);
    for (size_t i = 0; i < times->count; i++)
        text_printf(&list, "%s%.6g", i ? ", " : "", times->items[i]);
    launch->result = worker->results.count ? arena_printf(&worker->arena, "%" PRIx64, digest) : "";
    launch->iterations = arena_printf(&worker->arena, "[%s]", text_str(&list));
    launch->time = times->count ? bench_launch_of(times->items, times->count).quartile : NAN;
    launch->log = arena_strdup(&worker->arena, text_str(&worker->log));
    launch->listing = contents(worker, worker->listing);
    launch->decisions = source_lines_resolve(contents(worker, worker->decisions), &worker->arena);
    Listings listings = listings_split(slice_of(launch->listing));
    launch->is_duplicate = is_known_code(worker, listings_last(&listings, worker->job->listed_as));
    ARRAY_FREE(listings);
    text_free(&list);
}

/* `extra` is added to the variables. Returns whether the job can go on. */
static bool launch_once(Worker *worker, bool of_default, Strings extra)
{
    const Job *job = worker->job;
    Strings own = of_default ? job->default_variables : job->variables;
    StringList words = {0};
    StringList environment = {0};
    add_expanded(worker, job->command, &words);
    add_variables(worker, own, &environment);
    for (size_t i = 0; i < extra.count; i++)
        ARRAY_PUSH(environment, extra.items[i]);
    unlink(worker->listing);
    unlink(worker->decisions);
    worker->iterations.count = worker->early.count = worker->results.count = 0;
    worker->listed = 0;
    worker->early_ns = 0;
    worker->has_listing = worker->is_duplicate = worker->iteration_is_optimised = false;
    worker->of_default = of_default;
    text_clear(&worker->log);
    text_add(&worker->log, "$");
    for (size_t i = 0; i < own.count + job->command.count; i++)
        text_printf(&worker->log, " %s",
                    i < own.count ? own.items[i] : job->command.items[i - own.count]);
    text_add(&worker->log, "\n");

    JobLaunch launch = {.of_default = of_default};
    launch.problem =
        run_command(worker, (ChildRequest){{words.items, words.count},
                                           {environment.items, environment.count},
                                           expanded(worker, job->folder),
                                           job->timeout,
                                           .watcher = {see_output, has_enough, worker}});
    summarise(worker, &launch);
    ARRAY_PUSH(worker->reply.launches, launch);
    ARRAY_FREE(words);
    ARRAY_FREE(environment);
    worker->abandoned |= child_was_interrupted() || fputs(ALIVE_LINE "\n", worker->out) < 0 ||
                         fflush(worker->out) != 0;
    return !worker->abandoned && !launch.is_duplicate &&
           (!launch.problem || job->kind == JOB_COMPILE);
}

static void launch_rounds(Worker *worker)
{
    const Job *job = worker->job;
    bool is_known = false;
    for (size_t i = 0; i < job->known_hosts.count; i++)
        is_known |= strcmp(job->known_hosts.items[i], worker->reply.host) == 0;
    bool pairs = job->pairs && (job->always_pairs || !is_known);
    size_t rounds = is_known ? job->launches : MAX(job->launches, job->first_launches);
    /* The sides take turns at going first, so that a machine that drifts favours neither. A new
     * host starts with the default, whose code decides whether the host will do. */
    for (size_t round = 0; round < rounds; round++) {
        bool default_first = pairs && (round + (is_known ? job->turn : 0)) % 2 == 0;
        if (!launch_once(worker, default_first, (Strings){0}) ||
            (pairs && !launch_once(worker, !default_first, (Strings){0})))
            return;
    }
}

static void profile(Worker *worker, bool may_sample)
{
    Arena *arena = &worker->arena;
    HarnessPlan plan = {.providers = worker->job->providers};
    HarnessMode mode = {.kind = MODE_TIERED, .tracing = TRACING_VARIABLES};
    StringList variables = {0};
    Tracer tracer;
    Error error;
    bool ok = tracing_spell_providers(&plan.providers, arena, &error) &&
              tracer_start(&tracer, &plan, &mode, may_sample,
                           arena_printf(arena, "%s/trace", worker->scratch->path), &variables,
                           arena, &error);
    bool ran = ok && launch_once(worker, false, (Strings){variables.items, variables.count});
    const char *trace = ok ? tracer_finish(&tracer, arena, &error) : NULL;
    if (ran && !tracer.was_out_of_reach)
        ok = trace && hot_method_find(trace, worker->job->interval, text_slice(&worker->log),
                                      &worker->reply.hot, arena, &error);
    /* The runtime samples by the clock, so it still sees a launch that hardly got a CPU. */
    if (ran && ok && may_sample &&
        (tracer.was_out_of_reach || worker->reply.hot.samples < FEWEST_PROFILE_SAMPLES)) {
        worker->reply.launches.count = 0;
        profile(worker, false);
    }
    if (!ok)
        ARRAY_PUSH(
            worker->reply.launches,
            (JobLaunch){.problem = arena_printf(arena, "left no profile: %s", error.message)});
    ARRAY_FREE(variables);
}

/* Beside the program in a build, and in ../lib/clrlens once installed. It is preloaded through a
 * link, since LD_PRELOAD cannot hold a blank or a colon. Returns what is wrong, or NULL. */
static const char *link_shim(Worker *worker)
{
    static const char *const places[] = {"", "/../lib/clrlens"};
    Arena *arena = &worker->arena;
    const char *program = file_own_program(arena);
    worker->shim = arena_printf(arena, "%s/" SHIM_FILE, worker->scratch->path);
    for (size_t i = 0; program && i < COUNT_OF(places); i++) {
        const char *path =
            arena_printf(arena, "%s%s/" SHIM_FILE, file_folder(program, arena), places[i]);
        if (file_exists(path))
            return symlink(path, worker->shim) == 0
                       ? NULL
                       : arena_printf(arena, "cannot make %s: %s", worker->shim, strerror(errno));
    }
    return "there is no " SHIM_FILE " beside clrlens or in ../lib/clrlens; install it with `make "
           "install`";
}

static const char *set_up(Worker *worker)
{
    Arena *arena = &worker->arena;
    const char *base = spool_folder();
    base = *base == '/' && cse_is_plain_word(base) && !strchr(base, ':') ? base : "/tmp";
    Error error;
    worker->scratch = scratch_create(base, &error);
    if (!worker->scratch)
        return arena_strdup(arena, error.message);
    worker->listing = arena_printf(arena, "%s/listing.dasm", worker->scratch->path);
    worker->decisions = arena_printf(arena, "%s/decisions.txt", worker->scratch->path);
    const char *folder = expanded(worker, worker->job->folder);
    if (!file_exists(folder))
        return arena_printf(
            arena, "there is no folder %s; share it, or give the runner a \"folder\"", folder);
    return worker->job->uses_shim ? link_shim(worker) : NULL;
}

static void identify(Worker *worker)
{
    const Job *job = worker->job;
    char name[256] = "";
    const char *given = getenv("CLRLENS_HOST");
    gethostname(name, sizeof name - 1);
    worker->reply.host = arena_printf(&worker->arena, "%s@%s", job->runner, given ? given : name);
    worker->reply.fingerprint = "";
    if (worker->reply.problem)
        return;
    StringList files = {0};
    add_expanded(worker, job->files, &files);
    worker->reply.fingerprint =
        arena_printf(&worker->arena, "%016" PRIx64,
                     fingerprint_of_setup((Strings){files.items, files.count}, job->environment,
                                          expanded(worker, job->folder)));
    ARRAY_FREE(files);
}

bool worker_run(const Job *job, FILE *out)
{
    Worker worker = {.job = job, .out = out};
    child_catch_signals();
    fputs(START_LINE "\n", out);
    fflush(out);
    worker.reply.problem = set_up(&worker);
    identify(&worker);
    if (!worker.reply.problem && job->kind == JOB_PROFILE)
        profile(&worker, true);
    else if (!worker.reply.problem && job->kind != JOB_IDENTIFY)
        launch_rounds(&worker);
    child_end_descendants();
    scratch_remove(worker.scratch);
    bool ok = !worker.abandoned && reply_write(&worker.reply, out);
    ARRAY_FREE(worker.reply.launches);
    ARRAY_FREE(worker.iterations);
    ARRAY_FREE(worker.early);
    ARRAY_FREE(worker.results);
    text_free(&worker.log);
    arena_free(&worker.arena);
    return ok;
}
