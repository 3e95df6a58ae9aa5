#include "loaders/together.h"

#include <stdatomic.h>

#include "loaders/io/late_progress.h"
#include "model/core/threads.h"

/* Both bound the memory: of the loads that run at once, and of those that wait to be joined. */
enum { MOST_AT_ONCE = 4, MOST_IN_ROUND = 64 };

#define CANCELLED "loading was cancelled"

static _Atomic size_t helpers_at_work; /* in all rounds, since a job may start one of its own */

typedef struct LoadRound LoadRound;

typedef struct {
    LoadRound *round;
    Workspace part;
    Error error;
    bool has_ended, ok;
} LoadJob;

struct LoadRound {
    const LoadJobs *jobs;
    const Progress *progress;
    size_t first; /* the index of its first job */
    _Atomic size_t next;
    pthread_mutex_t lock; /* of the progress, `wanted`, `shown` and each `has_ended` */
    size_t wanted;        /* how many; falls with a failure or a cancel */
    size_t shown;         /* the first that has not ended */
    LoadJob list[];
};

static bool report(void *context, const char *path, uint64_t done, uint64_t total)
{
    LoadRound *round = ((LoadJob *)context)->round;
    size_t at = (size_t)((LoadJob *)context - round->list);
    pthread_mutex_lock(&round->lock);
    if (at == round->shown && at < round->wanted && round->progress &&
        !round->progress->report(round->progress->context, path, done, total))
        round->wanted = 0;
    bool goes_on = at < round->wanted;
    pthread_mutex_unlock(&round->lock);
    return goes_on;
}

static bool run_next(LoadRound *round)
{
    size_t at = round->next++;
    pthread_mutex_lock(&round->lock);
    bool is_wanted = at < round->wanted;
    pthread_mutex_unlock(&round->lock);
    if (!is_wanted)
        return false;
    LoadJob *job = &round->list[at];
    const Progress progress = {report, job};
    const Progress *outer = late_progress_follow(&progress);
    job->ok = round->jobs->load(round->jobs->context, round->first + at, &job->part, &progress,
                                &job->error);
    late_progress_follow(outer);
    pthread_mutex_lock(&round->lock);
    /* A reader of symbols that is cancelled only finds none. */
    if (job->ok && at >= round->wanted)
        job->ok = error_set(&job->error, CANCELLED);
    job->has_ended = true;
    round->wanted = job->ok ? round->wanted : MIN(round->wanted, at);
    while (round->shown < round->wanted && round->list[round->shown].has_ended)
        round->shown++;
    pthread_mutex_unlock(&round->lock);
    return true;
}

static void *help(void *round)
{
    while (run_next(round))
        continue;
    helpers_at_work--;
    return NULL;
}

static bool start_helper(LoadRound *round, pthread_t *thread)
{
    bool started = ++helpers_at_work < MIN(threads_usable(), (size_t)MOST_AT_ONCE) &&
                   threads_start(thread, help, round);
    helpers_at_work -= !started;
    return started;
}

/* Before each job it looks for helpers again, since another round may have let one go. */
static void run_round(LoadRound *round, size_t count)
{
    pthread_t helpers[MOST_AT_ONCE - 1];
    size_t started = 0;
    do {
        while (started < COUNT_OF(helpers) && round->next + started + 1 < count &&
               start_helper(round, &helpers[started]))
            started++;
    } while (run_next(round));
    while (started)
        pthread_join(helpers[--started], NULL);
}

static void join(Workspace *workspace, Workspace *part)
{
    for (size_t i = 0; i < part->arguments.count; i++)
        ARRAY_PUSH(workspace->arguments,
                   (Argument){arena_strdup(&workspace->arena, part->arguments.items[i].path),
                              part->arguments.items[i].is_base});
    for (size_t i = 0; i < part->notes.count; i++)
        notes_add(&workspace->notes, &workspace->arena, part->notes.items[i].id, "%s",
                  part->notes.items[i].text);
    for (size_t i = 0; i < part->inputs.count; i++)
        ARRAY_PUSH(workspace->inputs, part->inputs.items[i]);
    part->inputs.count = 0;
}

static void free_part(Workspace *part)
{
    for (size_t i = 0; i < part->inputs.count; i++)
        input_free(part->inputs.items[i]);
    ARRAY_FREE(part->inputs);
    ARRAY_FREE(part->arguments);
    ARRAY_FREE(part->notes);
    arena_free(&part->arena);
}

bool together_load(Workspace *workspace, const LoadJobs *jobs, const Progress *progress,
                   Error *error)
{
    bool ok = true;
    for (size_t first = 0; ok && first < jobs->count; first += MOST_IN_ROUND) {
        size_t count = MIN(jobs->count - first, (size_t)MOST_IN_ROUND);
        LoadRound *round = xmalloc(1, sizeof *round + count * sizeof(LoadJob));
        *round = (LoadRound){jobs, progress, first, .wanted = count};
        pthread_mutex_init(&round->lock, NULL);
        for (size_t i = 0; i < count; i++)
            round->list[i] = (LoadJob){round, .part.names = workspace->names, .error = {CANCELLED}};
        run_round(round, count);
        for (size_t i = 0; i < count; i++) {
            LoadJob *job = &round->list[i];
            if (ok) {
                join(workspace, &job->part);
                if (!job->ok)
                    *error = job->error;
                ok = job->ok && (!jobs->joined || jobs->joined(jobs->context, first + i, error));
            }
            free_part(&job->part);
        }
        pthread_mutex_destroy(&round->lock);
        free(round);
    }
    return ok;
}
