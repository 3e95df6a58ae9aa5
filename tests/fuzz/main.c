/* usage: fuzzer --list
 *        fuzzer --target=NAME [--file=PATH] [--with=WORD]... [--cpu-seconds=N] [LIBFUZZER OPTIONS]
 * Unless the target is a parser, each input is written to PATH, and the command line of the WORDs
 * is loaded. A target that has a format's name takes only inputs of that format. */
#include <fcntl.h>
#include <locale.h>
#include <math.h>
#include <signal.h>
#include <string.h>
#include <sys/time.h>
#include <sys/times.h>
#include <unistd.h>

#include "cli/loading.h"
#include "loaders/format.h"
#include "loaders/io/scan.h"
#include "loaders/study/study.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerInitialize(const int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const Parser *parser;
static const Format *format;
static const char *file;
static double cpu_seconds = INFINITY;
static ARRAY(char *) words;
static Arguments arguments;

/* On some damaged files, libelf 0.188 leaks a few bytes after elf_end. */
/* NOLINTBEGIN(bugprone-reserved-identifier) */
const char *__lsan_default_suppressions(void);
const char *__lsan_default_suppressions(void)
{
    return "leak:libelf";
}
/* NOLINTEND(bugprone-reserved-identifier) */

void require(bool holds, const char *promise)
{
    if (holds)
        return;
    fprintf(stderr, "SUMMARY: broken promise: %s\n", promise);
    abort();
}

size_t choose(uint64_t *state, size_t count)
{
    *state = map_hash_bytes(state, sizeof *state, 1);
    return count ? (size_t)(*state % count) : 0;
}

const Workspace *fixed_workspace(void)
{
    static Workspace *workspace;
    Error error = {""};
    if (!workspace)
        workspace = loading_run(&arguments, true, NULL, &error);
    require(workspace != NULL, error.message);
    return workspace;
}

static void list_targets(void)
{
    for (size_t n = 0; format_nth(n); n++)
        printf("format %s\n", format_nth(n)->name);
    for (const Parser *one = parsers; one->name; one++)
        printf("parser %s\n", one->name);
}

static void choose_target(const char *name)
{
    for (size_t n = 0; format_nth(n); n++)
        format = strcmp(format_nth(n)->name, name) == 0 ? format_nth(n) : format;
    for (const Parser *one = parsers; one->name; one++)
        parser = strcmp(one->name, name) == 0 ? one : parser;
}

int LLVMFuzzerInitialize(const int *argc, char ***argv)
{
    setlocale(LC_CTYPE, "C.UTF-8");
    ARRAY_PUSH(words, **argv);
    for (int i = 1; i < *argc; i++) {
        char *word = (*argv)[i];
        char *value = word + strcspn(word, "=") + 1;
        if (strcmp(word, "--list") == 0) {
            list_targets();
            exit(0);
        }
        if (slice_starts(slice_of(word), "--target="))
            choose_target(value);
        if (slice_starts(slice_of(word), "--file="))
            file = value;
        if (slice_starts(slice_of(word), "--cpu-seconds="))
            cpu_seconds = strtod(value, NULL);
        if (slice_starts(slice_of(word), "--with="))
            ARRAY_PUSH(words, value);
    }
    require(parser || file, "a target is a parser or has a --file");
    ARRAY_PUSH(words, NULL);
    Error error = {""};
    int count = (int)words.count - 1;
    require(count == 1 || arguments_parse(&arguments, count, words.items, &error), error.message);
    return 0;
}

void write_input(Slice bytes)
{
    int fd = open(file, O_WRONLY | O_CREAT, 0600);
    require(fd >= 0 && write(fd, bytes.data, bytes.len) == (ssize_t)bytes.len &&
                ftruncate(fd, (off_t)bytes.len) == 0 && close(fd) == 0,
            "the scratch file can be written");
}

void exercise_command_line(uint64_t state)
{
    /* Mostly without the baseline, which comes last. */
    Arguments chosen = arguments;
    chosen.paths.count -= ARRAY_LAST(chosen.paths).is_base && choose(&state, 4);
    Error error = {""};
    Workspace *workspace = loading_run(&chosen, true, NULL, &error);
    require(workspace || error.message[0], "a refusal gives its reason");
    if (workspace)
        exercise_views(workspace, &arguments.query, &state);
    if (workspace)
        exercise_mibc(workspace, &arguments.query);
    workspace_free(workspace);
}

/* A study may name files, and none of them is to lie outside the scratch folder. */
static bool is_wanted(Slice bytes)
{
    Slice head = slice_until(bytes, FORMAT_HEAD_BYTES);
    return format ? format_recognise(head) == format
                  : !(study_recognise(head) && slice_has(bytes, ".."));
}

static double cpu_seconds_used(void)
{
    struct tms used;
    times(&used);
    return (double)(used.tms_utime + used.tms_stime + used.tms_cutime + used.tms_cstime) /
           (double)sysconf(_SC_CLK_TCK);
}

static void report_slow_input(int signal_number)
{
    require(false, "an input takes under 60 s of CPU time");
}

/* libFuzzer's own limit is on the wall clock, which a busy machine runs down. */
static void limit_cpu_time(void)
{
    sigaction(SIGPROF, &(struct sigaction){.sa_handler = report_slow_input}, NULL);
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_sec = 60}, NULL);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Slice bytes = {(const char *)data, size};
    limit_cpu_time();
    if (cpu_seconds_used() > cpu_seconds)
        raise(SIGUSR1); /* libFuzzer ends after this input */
    if (parser) {
        parser->parse(bytes);
    } else if (is_wanted(bytes)) {
        write_input(bytes);
        exercise_command_line(map_hash_bytes(data, size, 0));
    }
    return 0;
}
