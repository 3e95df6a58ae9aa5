#include "lab/git/profile_git.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "lab/files/files.h"
#include "lab/git/git.h"
#include "loaders/io/spool.h"
#include "loaders/load.h"
#include "model/pgo/provenance.h"

enum { MOST_COMMITS = 1000 };

typedef struct {
    const char *folder, *file;
    GitFacts facts;
    GitChanges changes; /* newest first */
    Text out;
} Inquiry;

static bool start(Inquiry *inquiry, const char *path, const char *touching, Error *error)
{
    Arena *arena = &inquiry->facts.history.arena;
    const char *real = file_real_path(path, arena);
    if (!real)
        return error_set(error, "cannot open: %s", strerror(errno));
    inquiry->file = strrchr(real, '/') + 1;
    inquiry->folder = file_folder(real, arena);
    GitChange head;
    if (!git_head(inquiry->folder, arena, &head, error) ||
        !git_changes(inquiry->folder, inquiry->file, touching, MOST_COMMITS, arena,
                     &inquiry->changes, error))
        return false;
    inquiry->facts.head = head.commit;
    inquiry->facts.head_committed = head.committed;
    inquiry->facts.history.is_cut = inquiry->changes.count == MOST_COMMITS;
    bool ok =
        git_read(inquiry->folder, (const char *[]){"rev-parse", "--is-shallow-repository", NULL},
                 &inquiry->out, error);
    inquiry->facts.history.is_shallow = slice_starts(text_slice(&inquiry->out), "true");
    return ok;
}

static bool finish(Inquiry *inquiry, bool ok, GitFactsList *out)
{
    if (ok)
        ARRAY_PUSH(*out, inquiry->facts);
    else
        history_free(&inquiry->facts.history);
    ARRAY_FREE(inquiry->changes);
    text_free(&inquiry->out);
    return ok;
}

static bool advise(Error *error, const char *place, const char *advice)
{
    Error cause = *error;
    return error_set(error, "%.300s: %.500s; %s", place, cause.message, advice);
}

static ProfileUpdate *add_update(Inquiry *inquiry, const GitChange *change)
{
    ProfileUpdate *update =
        history_add(&inquiry->facts.history, (Dated){change->committed, "its commit", true});
    update->commit = change->commit;
    update->title = change->title;
    return update;
}

/* Through a nameless file, so that it is unpacked and checked as any input is. */
static Input *load_version(Inquiry *inquiry, const char *blob, Workspace *scratch, Error *error)
{
    int fd = spool_new(error);
    if (fd < 0)
        return NULL;
    bool ok =
        git_write(inquiry->folder, (const char *[]){"cat-file", "blob", blob, NULL}, fd, error) &&
        load_spool(scratch, fd, inquiry->file, error);
    close(fd);
    Input *found = NULL;
    while (scratch->inputs.count) {
        Input *input = scratch->inputs.items[--scratch->inputs.count];
        if (ok && input->profile && !found)
            found = input;
        else
            input_free(input);
    }
    if (ok && !found)
        error_set(error, "it holds no profile");
    return found;
}

static bool read_versions(Inquiry *inquiry, const Progress *progress, Error *error)
{
    ProfileHistory *history = &inquiry->facts.history;
    const GitChanges *changes = &inquiry->changes;
    Workspace *scratch = workspace_new();
    Input *previous = NULL;
    bool ok = true;
    for (size_t i = changes->count; ok && i-- > 0;) {
        const GitChange *change = &changes->items[i];
        if (i + 1 < changes->count && strcmp(change->blob, change[1].blob) == 0)
            continue; /* a rename */
        Error problem;
        Input *input = load_version(inquiry, change->blob, scratch, &problem);
        ProfileUpdate *update = add_update(inquiry, change);
        if (input)
            provenance_describe_history(history, update, input->profile,
                                        previous ? previous->profile : NULL);
        else
            update->problem = arena_strdup(&history->arena, problem.message);
        if (previous)
            input_free(previous);
        previous = input;
        ok = !progress ||
             progress->report(progress->context, inquiry->facts.path, changes->count - i,
                              changes->count) ||
             error_set(error, "cancelled");
    }
    if (previous)
        input_free(previous);
    workspace_free(scratch);
    return ok;
}

/* The earliest commit with the bytes that are on disk: a rename or a revert makes nothing newer. */
static bool find_commit(Inquiry *inquiry, Error *error)
{
    if (!git_read(inquiry->folder,
                  (const char *[]){"hash-object", "--no-filters", "--", inquiry->file, NULL},
                  &inquiry->out, error))
        return false;
    for (size_t i = 0; i < inquiry->changes.count; i++) {
        const GitChange *change = &inquiry->changes.items[i];
        if (slice_is(slice_trim(text_slice(&inquiry->out)), change->blob)) {
            inquiry->facts.commit = change->commit;
            inquiry->facts.committed = change->committed;
        }
    }
    return true;
}

bool git_ask_about_file(const char *path, bool with_history, const Progress *progress,
                        GitFactsList *out, Error *error)
{
    Inquiry inquiry = {0};
    inquiry.facts.path = arena_strdup(&inquiry.facts.history.arena, path);
    bool ok = (start(&inquiry, path, NULL, error) && find_commit(&inquiry, error)) ||
              advise(error, path, "--git needs a file in a git work tree; or give --collected");
    ok = ok && (!with_history || read_versions(&inquiry, progress, error) || error_at(error, path));
    return finish(&inquiry, ok, out);
}

/* The last definition outside comments, as MSBuild takes it. Empty when there is none. */
Slice profile_git_property(Slice xml, const char *property)
{
    Slice value = {"", 0};
    while ((xml = slice_from(xml, slice_find(xml, "<") + 1)).len) {
        Slice after = slice_from(xml, strlen(property));
        if (slice_starts(xml, "!--")) {
            xml = slice_from(xml, slice_find(xml, "-->"));
        } else if (slice_starts(xml, property) && after.len && strchr("> \t\r\n", after.data[0])) {
            after = slice_from(after, slice_find(after, ">") + 1);
            value = slice_trim(slice_until(after, slice_find(after, "<")));
        }
    }
    return value;
}

static bool read_pins(Inquiry *inquiry, const char *property, Error *error)
{
    ProfileHistory *history = &inquiry->facts.history;
    for (size_t i = inquiry->changes.count; i-- > 0;) {
        const GitChange *change = &inquiry->changes.items[i];
        if (!git_read(inquiry->folder, (const char *[]){"cat-file", "blob", change->blob, NULL},
                      &inquiry->out, error))
            return false;
        Slice value = profile_git_property(text_slice(&inquiry->out), property);
        if (value.len &&
            !(history->updates.count && slice_is(value, ARRAY_LAST(history->updates).version)))
            add_update(inquiry, change)->version =
                arena_copy(&history->arena, value.data, value.len);
    }
    if (!history->updates.count)
        return error_set(error, "no commit of this branch gives <%.200s> a value", property);
    const char *newest = ARRAY_LAST(history->updates).version;
    return !strstr(newest, "$(") ||
           error_set(error, "<%.200s> is %.200s, so its updates are those of another property",
                     property, newest);
}

bool git_ask_about_pin(const char *pin, GitFactsList *out, Error *error)
{
    static const char letters[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.";
    const char *colon = strrchr(pin, ':');
    if (!colon || colon == pin || !colon[1] || colon[1 + strspn(colon + 1, letters)])
        return error_set(error, "--pin takes FILE:PROPERTY, such as "
                                "eng/Versions.props:optimizationlinuxx64MIBCRuntimeVersion");
    Inquiry inquiry = {0};
    const char *path = arena_copy(&inquiry.facts.history.arena, pin, (size_t)(colon - pin));
    bool ok =
        (start(&inquiry, path, colon + 1, error) && read_pins(&inquiry, colon + 1, error)) ||
        advise(error, path, "--pin needs a committed file, and a property as it is spelled there");
    return finish(&inquiry, ok, out);
}
