#include "lab/harness/own_samples.h"

#include <dirent.h>
#include <stdio.h>

#include "lab/capture/joiner.h"
#include "lab/files/new_file.h"
#include "lab/process/descendants.h"

static pid_t find_runtime(const void *context)
{
    const OwnSamples *samples = context;
    DIR *folder = opendir(samples->folder);
    pid_t found = 0;
    for (const struct dirent *entry = NULL; folder && !found && (entry = readdir(folder));) {
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        /* In a container it has a number that here is another process's. */
        found = descendants_include((Descendants){.mark = samples->mark}, pid) ? pid : 0;
    }
    if (folder)
        closedir(folder);
    return found;
}

bool own_samples_begin(OwnSamples *samples, const char *folder, const char *mark)
{
    *samples = (OwnSamples){folder, .mark = mark};
    SamplerRequest request = {SAMPLE_AUTO, 0, find_runtime, samples, sampler_needs_ancestry()};
    samples->has_begun =
        sampler_is_possible(SAMPLE_AUTO) && sampler_begin(&samples->sampler, request, &(Error){""});
    return samples->has_begun;
}

static bool join(Joiner *joiner, FILE *events, NewFile *out)
{
    static char bytes[1 << 16];
    Error error;
    bool ok = true;
    for (size_t got; ok && (got = fread(bytes, 1, sizeof bytes, events));)
        ok = new_file_write(out, joiner_add(joiner, (Slice){bytes, got}), &error) &&
             !joiner_problem(joiner);
    for (Slice rest; ok && (rest = joiner_drain(joiner)).len;)
        ok = new_file_write(out, rest, &error);
    return ok && !ferror(events) && joiner_has_samples(joiner) &&
           new_file_write(out, joiner_end(joiner), &error) && new_file_keep(out, &error);
}

bool own_samples_finish(OwnSamples *samples, const char *path)
{
    Error error;
    NewFile out;
    sampler_ask_to_stop(&samples->sampler);
    SamplerStart start = sampler_await_start(&samples->sampler);
    bool ok = sampler_finish(&samples->sampler, &error) && start.chosen && path;
    FILE *events = ok ? fopen(path, "re") : NULL;
    ok = events && new_file_open(&out, path, (NewFileRules){.replaces = true}, &error);
    if (ok) {
        Joiner *joiner = joiner_new(samples->sampler.journal, &start, false);
        ok = join(joiner, events, &out);
        joiner_free(joiner);
        new_file_close(&out);
    }
    if (events)
        fclose(events);
    sampler_free(&samples->sampler);
    samples->has_begun = false;
    return ok;
}
