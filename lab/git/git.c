#include "lab/git/git.h"

#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "lab/files/files.h"
#include "lab/process/spawn.h"

#define COMMIT_FORMAT "--format=commit %H %ct %s"

extern char **environ;

typedef ARRAY(char *) Words;

/* A partial clone would fetch what it lacks, and a hook's variables name another repository. */
static Words environment_for_git(void)
{
    Words words = {0};
    ARRAY_PUSH(words, "GIT_NO_LAZY_FETCH=1");
    ARRAY_PUSH(words, "GIT_ALLOW_PROTOCOL=none");
    for (char **entry = environ; *entry; entry++) {
        Slice name = slice_until(slice_of(*entry), strcspn(*entry, "="));
        if (!slice_is(name, "GIT_DIR") && !slice_is(name, "GIT_WORK_TREE") &&
            !slice_is(name, "GIT_NO_LAZY_FETCH") && !slice_is(name, "GIT_ALLOW_PROTOCOL"))
            ARRAY_PUSH(words, *entry);
    }
    ARRAY_PUSH(words, NULL);
    return words;
}

/* Returns errno. */
static int run(const char *folder, const char *const *arguments, int out, int messages, int *status)
{
    const char *const first[] = {"git",
                                 "--no-pager",
                                 "--literal-pathspecs",
                                 "-c",
                                 "log.showSignature=false",
                                 "-c",
                                 "log.showRoot=true",
                                 "-C",
                                 folder};
    Words words = {0};
    for (size_t i = 0; i < COUNT_OF(first); i++)
        ARRAY_PUSH(words, (char *)first[i]);
    for (; *arguments; arguments++)
        ARRAY_PUSH(words, (char *)*arguments);
    ARRAY_PUSH(words, NULL);
    Words environment = environment_for_git();
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, out, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, messages, STDERR_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    pid_t child = 0;
    int problem = posix_spawnp(&child, "git", &actions, NULL, words.items, environment.items);
    *status = problem ? 0 : spawn_reap(child);
    posix_spawn_file_actions_destroy(&actions);
    ARRAY_FREE(words);
    ARRAY_FREE(environment);
    return problem;
}

static void take_content(FILE *file, Text *out)
{
    char bytes[BUFSIZ];
    rewind(file);
    for (size_t len; (len = fread(bytes, 1, sizeof bytes, file)) > 0;)
        text_append(out, bytes, len);
    fclose(file);
}

bool git_write(const char *folder, const char *const *arguments, int fd, Error *error)
{
    FILE *messages = file_temporary_stream(error);
    if (!messages)
        return false;
    int status = 0;
    int problem = run(folder, arguments, fd, fileno(messages), &status);
    Text said = {0};
    take_content(messages, &said);
    text_truncate(&said, slice_find(text_slice(&said), "\n"));
    if (problem)
        error_set(error, "cannot run git: %s", strerror(problem));
    else if (status)
        error_set(error, "git says \"%.400s\"", text_str(&said));
    text_free(&said);
    return !problem && !status;
}

bool git_read(const char *folder, const char *const *arguments, Text *out, Error *error)
{
    FILE *output = file_temporary_stream(error);
    if (!output)
        return false;
    bool ok = git_write(folder, arguments, fileno(output), error);
    text_clear(out);
    take_content(output, out);
    return ok;
}

static const char *next_word(Slice *line, Arena *arena)
{
    Slice word = slice_take_until(line, " ");
    return arena_copy(arena, word.data, word.len);
}

static GitChange read_commit(Slice line, Arena *arena)
{
    slice_take_until(&line, " ");
    GitChange change = {.commit = next_word(&line, arena)};
    change.committed = strtoll(next_word(&line, arena), NULL, 10);
    change.title = arena_copy(arena, line.data, line.len);
    return change;
}

bool git_head(const char *folder, Arena *arena, GitChange *head, Error *error)
{
    Text out = {0};
    bool ok = git_read(folder, (const char *[]){"log", "-1", COMMIT_FORMAT, NULL}, &out, error);
    *head = read_commit(slice_trim(text_slice(&out)), arena);
    text_free(&out);
    return ok;
}

void git_parse_changes(Slice log, Arena *arena, GitChanges *out)
{
    GitChange change = {0};
    while (log.len) {
        Slice line = slice_take_until(&log, "\n");
        if (slice_starts(line, "commit ")) {
            change = read_commit(line, arena);
        } else if (slice_starts(line, ":") && change.commit) { /* :mode mode old new status */
            for (int skipped = 0; skipped < 3; skipped++)
                slice_take_until(&line, " ");
            change.blob = next_word(&line, arena);
            ARRAY_PUSH(*out, change);
            change.commit = NULL;
        }
    }
}

bool git_changes(const char *folder, const char *file, const char *touching, size_t most,
                 Arena *arena, GitChanges *out, Error *error)
{
    const char *arguments[] = {"log",
                               "--first-parent",
                               "-m",
                               "--raw",
                               "--no-abbrev",
                               "--no-color",
                               "--no-textconv",
                               "--no-ext-diff",
                               "--diff-filter=d",
                               COMMIT_FORMAT,
                               arena_printf(arena, "-n%zu", most),
                               touching ? arena_printf(arena, "-G%s", touching) : "--follow",
                               "--",
                               file,
                               NULL};
    Text log = {0};
    bool ok = git_read(folder, arguments, &log, error);
    if (ok)
        git_parse_changes(text_slice(&log), arena, out);
    text_free(&log);
    return ok;
}
