#include "lab/experiment/bdn_cases.h"

#include <glob.h>
#include <inttypes.h>
#include <string.h>

#include "lab/experiment/build_step.h"
#include "lab/experiment/fingerprint.h"
#include "lab/files/files.h"
#include "lab/files/new_file.h"
#include "lab/harness/tracing.h"
#include "loaders/io/whole_file.h"
#include "loaders/load.h"

#define CASE_LINE "// Benchmark: "
#define EXECUTE_LINE "// Execute: "
enum { LARGEST_FILE = 256 * 1024 * 1024 };

static const char *contents(const char *path, Arena *arena)
{
    Text text = {0};
    const char *copy =
        whole_file_read(path, LARGEST_FILE, &text) ? arena_strdup(arena, text_str(&text)) : NULL;
    text_free(&text);
    return copy;
}

/* Of the programs in a build, the one that the project's own file is named for, or else the first.
 */
static const char *find_program(const char *build_folder, const char *project, Arena *arena)
{
    static const char end[] = ".runtimeconfig.json";
    Text pattern = {0};
    glob_t found = {0};
    const char *program = NULL;
    for (const char *c = build_folder; *c; c++)
        text_printf(&pattern, "%s%c", strchr("*?[\\", *c) ? "\\" : "", *c);
    text_printf(&pattern, "/*%s", end);
    glob(text_str(&pattern), 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        const char *stem =
            arena_copy(arena, found.gl_pathv[i], strlen(found.gl_pathv[i]) - strlen(end));
        if (!program || strstr(project, slice_file_name(slice_of(stem)).data))
            program = arena_printf(arena, "%s.dll", stem);
    }
    globfree(&found);
    text_free(&pattern);
    return program;
}

/* As .NET splits a command line, short of doubled backslashes. */
static const char *next_word(Slice *rest, Arena *arena)
{
    Text word = {0};
    bool quoted = false;
    for (*rest = slice_trim(*rest); rest->len && (quoted || *rest->data != ' ');
         *rest = slice_from(*rest, 1)) {
        bool escaped = slice_starts(*rest, "\\\"");
        *rest = slice_from(*rest, escaped);
        if (*rest->data == '"' && !escaped)
            quoted = !quoted;
        else
            text_add_char(&word, *rest->data);
    }
    const char *copy = arena_strdup(arena, text_str(&word));
    text_free(&word);
    return copy;
}

/* Reads `dotnet X.dll --anonymousPipes 1 2 --benchmarkName "N" --job "J" --benchmarkId 0 in DIR`,
 * and leaves out the pipes to the host, without which the program prints its measurements. */
bool bdn_read_command(Slice line, Target *target, Arena *arena)
{
    static const char id_option[] = " --benchmarkId ";
    enum { MOST_WORDS = 16 };
    Slice tail = slice_from(line, slice_find(line, id_option));
    Slice folder = slice_from(tail, slice_find(tail, " in ") + strlen(" in "));
    if (!folder.len)
        return false;
    const char **words = arena_alloc(arena, MOST_WORDS * sizeof *words);
    size_t count = 0;
    bool in_options = false;
    target->folder = arena_copy(arena, folder.data, folder.len);
    for (Slice rest = slice_until(line, line.len - folder.len - strlen(" in "));
         rest.len && count + 2 <= MOST_WORDS;) {
        const char *word = next_word(&rest, arena);
        bool names = strcmp(word, "--benchmarkName") == 0;
        in_options |= slice_starts(slice_of(word), "--");
        if (!in_options) {
            words[count++] = word;
        } else if (names || strcmp(word, "--job") == 0 || strcmp(word, "--benchmarkId") == 0) {
            words[count++] = word;
            words[count++] = next_word(&rest, arena);
            target->name = names ? words[count - 1] : target->name;
        }
    }
    target->command = (Strings){words, count};
    return count > 0;
}

/* The job's variables are set by the host, so they come from the report. */
static void consult_reports(const Workspace *reports, Slice title, Target *target, Arena *arena)
{
    for (size_t i = 0; i < reports->inputs.count; i++) {
        const BenchReport *report = reports->inputs.items[i]->bench;
        for (size_t at = 0; report && at < report->cases.count; at++) {
            const BenchCase *found = &report->cases.items[at];
            if (strcmp(found->name, target->name) != 0 ||
                slice_find(title, found->job->text) == title.len)
                continue;
            BenchSettings set = found->job->environment;
            size_t count = target->environment.count;
            const char **items = arena_alloc(arena, (count + set.count + 1) * sizeof *items);
            for (size_t n = 0; n < count + set.count; n++)
                items[n] = n < count ? target->environment.items[n]
                                     : arena_printf(arena, "%s=%s", set.items[n - count].name,
                                                    set.items[n - count].value);
            target->environment = (Strings){items, count + set.count};
            target->bdn_report = contents(reports->inputs.items[i]->path, arena);
            target->problem = found->launch_count ? NULL : "it failed under BenchmarkDotNet";
            return;
        }
    }
}

static size_t add_from_log(Lab *lab, Target entry, const char *artifacts)
{
    Error unused;
    Workspace *reports = workspace_new();
    load_path(reports, arena_printf(&lab->arena, "%s/results", artifacts), &(LoadOptions){0},
              &unused);
    size_t before = lab->targets.count;
    Slice title = {"", 0};
    for (Slice rest = slice_of(entry.bdn_log); rest.len;) {
        Slice line = slice_until(rest, slice_find(rest, "\n"));
        Target target = entry;
        rest = slice_from(rest, line.len + 1);
        if (slice_starts(line, CASE_LINE))
            title = line;
        if (!title.len || !slice_starts(line, EXECUTE_LINE) ||
            !bdn_read_command(slice_from(line, strlen(EXECUTE_LINE)), &target, &lab->arena))
            continue;
        consult_reports(reports, title, &target, &lab->arena);
        if (file_exists(target.folder))
            ARRAY_PUSH(lab->targets, target);
        title.len = 0; /* its other launches are the same */
    }
    workspace_free(reports);
    return lab->targets.count - before;
}

static const char *run_host(Lab *lab, Target *entry, const char *program, const char *artifacts)
{
    const PlannedBenchmark *planned = entry->planned;
    const char *own[] = {"dotnet",      program,   "--filter",    planned->filter, "--keepFiles",
                         "--artifacts", artifacts, "--exporters", "json"};
    StringList words = {0};
    for (size_t i = 0; i < COUNT_OF(own) + planned->arguments.count; i++)
        ARRAY_PUSH(words, i < COUNT_OF(own) ? own[i] : planned->arguments.items[i - COUNT_OF(own)]);
    /* It looks for the project's file from where it starts. */
    const char *project = file_fill_in(lab_plan_path(planned->project, &lab->arena), "{plan}",
                                       lab->plan_folder, &lab->arena);
    if (slice_ends(slice_of(project), "proj"))
        project = file_folder(project, &lab->arena);
    lab_announce(lab, "running BenchmarkDotNet once, to build and list %s", planned->name);
    const char *problem = build_step_run(lab, (Strings){words.items, words.count},
                                         entry->environment, project, &entry->bdn_log);
    ARRAY_FREE(words);
    return problem;
}

/* It builds beside its host under names that repeat, so each entry gets a copy of the host. */
static const char *copy_host(Lab *lab, const char *build_folder, const char *copy, const char **log)
{
    const char *words[] = {"cp", "-R", "--", build_folder, copy};
    return build_step_run(lab, (Strings){words, COUNT_OF(words)}, (Strings){0}, lab->plan_folder,
                          log);
}

void bdn_add_cases(Lab *lab, Target entry, const char *build_folder)
{
    Arena *arena = &lab->arena;
    const PlannedBenchmark *planned = entry.planned;
    const char *program = find_program(build_folder, planned->project, arena);
    if (!program) {
        entry.problem =
            "the project builds no program; make it an Exe that calls BenchmarkSwitcher";
        ARRAY_PUSH(lab->targets, entry);
        return;
    }
    const char *own = arena_printf(arena, "%s-%08" PRIx32, build_folder,
                                   (uint32_t)fingerprint_text(planned->name, 0));
    const char *artifacts = arena_printf(arena, "%s/artifacts", own);
    uint64_t stamp = fingerprint_strings(planned->arguments, fingerprint_text(planned->filter, 0));
    stamp = fingerprint_strings(entry.environment, fingerprint_path(program, stamp));
    const char *log_path =
        arena_printf(arena, "%s/%016" PRIx64 ".log", own, fingerprint_text(own, stamp));
    entry.bdn_log = contents(log_path, arena);
    if (entry.bdn_log && add_from_log(lab, entry, artifacts))
        return;
    file_remove_tree(own);
    const char *problem = copy_host(lab, build_folder, own, &entry.bdn_log);
    program = arena_printf(arena, "%s/%s", own, slice_file_name(slice_of(program)).data);
    problem = problem ? problem : run_host(lab, &entry, program, artifacts);
    if (!problem && add_from_log(lab, entry, artifacts)) {
        new_file_save(log_path, slice_of(entry.bdn_log),
                      (NewFileRules){.replaces = true, .is_private = true}, &(Error){""});
        return;
    }
    entry.problem = arena_printf(arena, "BenchmarkDotNet %s",
                                 problem ? problem
                                         : "launched no benchmark process; check the \"filter\", "
                                           "and that the job is not in-process");
    ARRAY_PUSH(lab->targets, entry);
}
