#include "lab/harness/run.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "lab/files/files.h"
#include "lab/harness/build_digest.h"
#include "lab/harness/build_profile.h"
#include "lab/harness/results_file.h"
#include "lab/harness/tracing.h"
#include "lab/harness/workload.h"
#include "loaders/harness/plan.h"
#include "loaders/harness/results.h"
#include "loaders/load.h"
#include "model/harness/modes.h"

/* Builds and unfinished traces. The dot keeps them from being opened with the results. */
#define WORK_FOLDER ".work"
/* A mode that keeps hanging would cost its timeout in every round. */
enum { MOST_FAILURES = 2 };
enum { MOST_RECORDINGS = 3 };

typedef struct {
    const char *build_folder, *profile;
    size_t failures, recordings;
    bool dropped, needs_new_trace;
} ModeState;

typedef struct {
    const HarnessRequest *request;
    JsonDocument document;
    HarnessResults *results;
    Arena *arena;
    const char *plan_folder, *folder; /* absolute */
    ModeState *states;
    Error *error;
} HarnessRun;

static ModeState *state_of(const HarnessRun *run, const HarnessMode *mode)
{
    return &run->states[mode - run->results->plan.modes];
}

bool harness_is_plan(const char *path)
{
    struct stat status;
    int fd = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? open(path, O_RDONLY) : -1;
    if (fd < 0)
        return false;
    Source source = source_from_fd(fd, path, NULL);
    Slice bytes = slice_until(source_peek(&source, FORMAT_HEAD_BYTES), FORMAT_HEAD_BYTES);
    Text storage = {0};
    Slice head = json_head(bytes, &storage);
    /* Any other JSON is taken for a plan with a mistake, so that the mistake gets named. */
    bool is_plan = (slice_starts(head, "{") || slice_starts(head, "/")) && !format_recognise(bytes);
    text_free(&storage);
    source_close(&source);
    close(fd);
    return is_plan;
}

static bool read_plan(HarnessRun *run)
{
    const char *path = run->request->plan;
    if (!file_read_json(path, &run->document, run->error))
        return false;
    Strict strict = {.arena = run->arena, .error = run->error};
    harness_plan_read(&strict, run->document.root, &run->results->plan);
    if (run->request->launches)
        run->results->plan.launches = run->request->launches;
    run->plan_folder = file_real_path(file_folder(path, run->arena), run->arena);
    return !strict.failed && (run->plan_folder ||
                              error_set(run->error, "cannot find its folder: %s", strerror(errno)));
}

static const char *from_plan_folder(const HarnessRun *run, const char *path)
{
    return *path == '/' ? path : arena_printf(run->arena, "%s/%s", run->plan_folder, path);
}

static bool find_profiles(HarnessRun *run)
{
    const HarnessPlan *plan = &run->results->plan;
    run->states = arena_alloc(run->arena, plan->mode_count * sizeof *run->states);
    for (size_t i = 0; i < plan->mode_count; i++) {
        const char *profile = plan->modes[i].profile;
        run->states[i].profile = profile ? from_plan_folder(run, profile) : NULL;
        if (profile && access(run->states[i].profile, R_OK) != 0)
            return error_set(
                run->error,
                "mode %s: cannot read the profile %.600s: %s; give its path from the plan's folder",
                plan->modes[i].name, profile, strerror(errno));
    }
    return true;
}

static bool is_empty(const char *path)
{
    DIR *folder = opendir(path);
    size_t entries = 0;
    while (folder && readdir(folder))
        entries++;
    if (folder)
        closedir(folder);
    return entries <= 2;
}

static bool claim_folder(HarnessRun *run)
{
    const char *path = run->request->folder;
    bool ok = file_make_folders(path);
    if (ok && !is_empty(path))
        return error_set(run->error,
                         "%.800s: is not empty, and results are never overwritten; remove it, or "
                         "choose another folder",
                         path);
    /* Of two runs that start together, only one can make this folder. */
    ok = ok && mkdir(arena_printf(run->arena, "%s/" WORK_FOLDER, path), 0700) == 0 &&
         (run->folder = file_real_path(path, run->arena));
    return ok || error_set(run->error, "%.800s: cannot make the folder: %s; choose another", path,
                           strerror(errno));
}

static const char *expand(const HarnessRun *run, const HarnessMode *mode, const char *word)
{
    const ModeState *state = state_of(run, mode);
    const char *const values[][2] = {{"{build}", state->build_folder},
                                     {"{profile}", state->profile},
                                     {"{plan}", run->plan_folder},
                                     {"{mode}", mode->name}};
    Text text = {0};
    while (*word) {
        size_t i = 0;
        while (i < COUNT_OF(values) && !slice_starts(slice_of(word), values[i][0]))
            i++;
        if (i == COUNT_OF(values)) {
            text_add_char(&text, *word++);
            continue;
        }
        text_add(&text, values[i][1] ? values[i][1] : "");
        word += strlen(values[i][0]);
    }
    const char *expanded = arena_strdup(run->arena, text_str(&text));
    text_free(&text);
    return expanded;
}

static ChildRequest request_for(const HarnessRun *run, const HarnessMode *mode, Strings words,
                                const StringList *environment, double timeout)
{
    const char **items = arena_alloc(run->arena, words.count * sizeof *items);
    for (size_t i = 0; i < words.count; i++)
        items[i] = expand(run, mode, words.items[i]);
    return (ChildRequest){{items, words.count},
                          {environment->items, environment->count},
                          run->plan_folder,
                          .timeout = timeout};
}

static Workload workload_of(const HarnessRun *run, const HarnessMode *mode,
                            const StringList *environment, Tracer *tracer)
{
    Workload workload = {
        request_for(run, mode, mode->command, environment, run->results->plan.timeout),
        .tracer = tracer};
    if (mode->page) {
        size_t query = strcspn(mode->page, "?");
        const char *path = expand(run, mode, arena_copy(run->arena, mode->page, query));
        workload.page =
            (BrowserPage){from_plan_folder(run, path), expand(run, mode, mode->page + query)};
    }
    return workload;
}

static StringList environment_of(const HarnessRun *run, const HarnessMode *mode)
{
    StringList environment = {0};
    ARRAY_PUSH(environment, arena_printf(run->arena, "CLRLENS_MODE=%s", mode->name));
    for (size_t i = 0; i < mode->environment.count; i++)
        ARRAY_PUSH(environment, expand(run, mode, mode->environment.items[i]));
    tracing_switch_off(&environment);
    return environment;
}

PRINTF_LIKE(2, 3) static void announce(const HarnessRun *run, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    if (run->request->announce)
        run->request->announce(arena_vprintf(run->arena, format, args));
    va_end(args);
}

static bool save(const HarnessRun *run)
{
    return harness_results_save(run->results, run->document.root, run->folder, run->error);
}

static bool record(HarnessRun *run, HarnessLaunch launch)
{
    ModeState *state = state_of(run, launch.mode);
    if (launch.outcome != LAUNCH_OK)
        state->dropped |= launch.purpose == LAUNCH_BUILD || launch.outcome == LAUNCH_UNAVAILABLE ||
                          ++state->failures == MOST_FAILURES;
    ARRAY_PUSH(run->results->launches, launch);
    return save(run);
}

static bool has_profiles(const HarnessPlan *plan)
{
    for (size_t i = 0; i < plan->mode_count; i++)
        if (plan->modes[i].profile)
            return true;
    return false;
}

static bool build(HarnessRun *run, const HarnessMode *mode)
{
    if (!mode->build.count)
        return true;
    const char *folder =
        arena_printf(run->arena, "%s/" WORK_FOLDER "/build%s%s", run->folder,
                     mode->own_build ? "-" : "", mode->own_build ? mode->name : "");
    state_of(run, mode)->build_folder = folder;
    for (size_t i = 0; !mode->own_build && i < run->results->launches.count; i++) {
        HarnessLaunch shared = run->results->launches.items[i];
        if (shared.mode->own_build)
            continue;
        shared.mode = mode;
        return shared.outcome == LAUNCH_OK || record(run, shared);
    }
    announce(run, "building%s%s", mode->own_build ? " " : "", mode->own_build ? mode->name : "");
    if (mkdir(folder, 0777) != 0)
        return error_set(run->error, "%.800s: cannot make it: %s", folder, strerror(errno));
    /* The compiler is a .NET program too, and is not what the mode's variables are for. */
    StringList environment = {0};
    tracing_switch_off(&environment);
    ChildRequest request =
        request_for(run, mode, mode->build, &environment, run->results->plan.build_timeout);
    HarnessLaunch launch = {.mode = mode, .purpose = LAUNCH_BUILD};
    bool ended = workload_build(&request, run->arena, &launch);
    if (ended && launch.outcome == LAUNCH_OK && has_profiles(&run->results->plan))
        launch.build_sha256 = build_digest(folder, run->arena);
    if (ended && launch.outcome == LAUNCH_OK && mode->profile)
        build_profile_count(folder, state_of(run, mode)->profile, &launch);
    ARRAY_FREE(environment);
    return !ended || record(run, launch);
}

/* The explorer opens on the first trace, so the candidate's is numbered first. */
static const char *trace_name(const HarnessRun *run, const HarnessMode *mode)
{
    const HarnessPlan *plan = &run->results->plan;
    long number = mode == plan->candidate ? 1 : mode - plan->modes + (mode < plan->candidate) + 1;
    return arena_printf(run->arena, "%0*ld-%s.nettrace", plan->mode_count > 9 ? 2 : 1, number,
                        mode->name);
}

static bool lacks_its_end(const Input *input)
{
    return !input->trace->evidence.rundown_complete || input->quality.truncated;
}

/* A trace that cannot be read stays out of the folder, which it would keep from opening. So does
 * that of an unavailable mode, which is of whatever the runtime did instead, and one that lacks its
 * end while another may yet be recorded. */
static bool adopt_trace(HarnessRun *run, const char *path, HarnessLaunch *launch, Error *error)
{
    Workspace *workspace = workspace_new();
    bool ok = load_path(workspace, path, &(LoadOptions){0}, error);
    const Input *input = ok ? workspace->inputs.items[0] : NULL;
    if (input && (!input->trace || strcmp(input->name, path) != 0))
        ok = error_set(error, "%.800s: is not one trace", path);
    Effect effect =
        ok ? mode_figures(run->results, launch->mode, input, run->arena).effect : (Effect){0};
    const char *name = trace_name(run, launch->mode);
    ModeState *state = state_of(run, launch->mode);
    if (effect.kind == EFFECT_UNAVAILABLE) {
        launch->outcome = LAUNCH_UNAVAILABLE;
        launch->problem = effect.reason;
    } else if (input && ok && lacks_its_end(input) && launch->outcome == LAUNCH_OK &&
               ++state->recordings < MOST_RECORDINGS) {
        state->needs_new_trace = true;
        ok = error_set(error, "the trace lacked its end, so it was recorded again");
    } else if (ok && (chmod(path, 0600) != 0 ||
                      rename(path, arena_printf(run->arena, "%s/%s", run->folder, name)) != 0)) {
        ok = error_set(error, "%.800s: cannot move it: %s", path, strerror(errno));
    } else if (ok && input) {
        launch->trace = name;
        launch->trace_bytes = (double)input->bytes;
    }
    workspace_free(workspace);
    return ok;
}

static bool launch_traced(HarnessRun *run, const HarnessMode *mode, bool may_sample)
{
    const HarnessPlan *plan = &run->results->plan;
    state_of(run, mode)->needs_new_trace = false;
    if (state_of(run, mode)->dropped || mode->tracing == TRACING_NONE)
        return true;
    announce(run, "tracing %s", mode->name);
    HarnessLaunch launch = {.mode = mode, .purpose = LAUNCH_TRACED};
    StringList environment = environment_of(run, mode);
    Tracer tracer;
    Error error;
    bool ended = true;
    if (tracer_start(
            &tracer, plan, mode, may_sample,
            arena_printf(run->arena, "%s/" WORK_FOLDER "/trace-%s", run->folder, mode->name),
            &environment, run->arena, &error)) {
        ended = workload_launch(workload_of(run, mode, &environment, &tracer), run->arena, &launch);
        const char *path = tracer_finish(&tracer, run->arena, &error);
        if (ended && tracer.was_out_of_reach && launch.outcome == LAUNCH_OK) {
            ARRAY_FREE(environment);
            return launch_traced(run, mode, false);
        }
        bool traced = ended && path && launch.outcome != LAUNCH_UNAVAILABLE &&
                      adopt_trace(run, path, &launch, &error);
        if (ended && !traced && !launch.problem)
            launch.problem = arena_strdup(run->arena, error.message);
    } else {
        launch.outcome = LAUNCH_FAILED;
        launch.problem = arena_printf(run->arena, "could not be traced: %s", error.message);
        launch.report.startup = NAN;
    }
    ARRAY_FREE(environment);
    return !ended || record(run, launch);
}

static bool launch_timed(HarnessRun *run, const HarnessMode *mode, size_t round)
{
    const HarnessPlan *plan = &run->results->plan;
    if (state_of(run, mode)->dropped)
        return true;
    announce(run, "timing %s, round %zu of %zu", mode->name, round + 1, plan->launches);
    HarnessLaunch launch = {.mode = mode, .purpose = LAUNCH_TIMED};
    StringList environment = environment_of(run, mode);
    bool ended = workload_launch(workload_of(run, mode, &environment, NULL), run->arena, &launch);
    ARRAY_FREE(environment);
    return !ended || record(run, launch);
}

static bool run_launches(HarnessRun *run)
{
    const HarnessPlan *plan = &run->results->plan;
    size_t modes = plan->mode_count;
    child_catch_signals();
    bool ok = save(run);
    for (size_t i = 0; ok && i < modes && !child_was_interrupted(); i++)
        ok = build(run, &plan->modes[i]);
    for (size_t i = 0; ok && i < modes && !child_was_interrupted();
         i += !run->states[i].needs_new_trace)
        ok = launch_traced(run, &plan->modes[i], true);
    /* Every other round runs backwards, so that a machine that drifts favours no mode. */
    for (size_t i = 0; ok && i < modes * plan->launches && !child_was_interrupted(); i++) {
        size_t round = i / modes;
        ok = launch_timed(run, &plan->modes[round % 2 ? modes - 1 - i % modes : i % modes], round);
    }
    run->results->finished = !child_was_interrupted();
    return ok && save(run);
}

bool harness_run(const HarnessRequest *request, Error *error)
{
    HarnessRun run = {
        .request = request, .results = xcalloc(1, sizeof *run.results), .error = error};
    run.arena = &run.results->arena;
    bool ok = (read_plan(&run) && find_profiles(&run) &&
               tracing_spell_providers(&run.results->plan.providers, run.arena, error)) ||
              error_at(error, request->plan);
    ok = ok && claim_folder(&run) && run_launches(&run);
    json_free(&run.document);
    harness_results_free(run.results);
    return ok;
}
