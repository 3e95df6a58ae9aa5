#include "cli/mibc_output.h"

#include <unistd.h>

#include "cli/console.h"
#include "cli/output_file.h"
#include "lab/mibc/mibc.h"
#include "model/pgo/provenance.h"
#include "views/page/page_inputs.h"
#include "views/pgo/options.h"
#include "views/pgo/view.h"

bool mibc_output_is_wanted(const Arguments *arguments)
{
    return arguments->writer && !arguments->writer->write;
}

bool mibc_output_check(const Arguments *arguments, Error *error)
{
    static const Option *const known[] = {&OPTION_ASSEMBLIES, &OPTION_FILTER, &OPTION_COLLECTED,
                                          &OPTION_COLLECTED_BUILD, NULL};
    const Query *query = &arguments->query;
    if (!mibc_output_is_wanted(arguments))
        return true;
    if (arguments->view != &pgo_view)
        return error_set(error, "--format mibc writes a PGO profile; use `clrlens pgo`");
    for (size_t i = 0; i < arguments->paths.count; i++)
        if (arguments->paths.items[i].is_base)
            return error_set(error, "--format mibc merges its inputs; name them without --base");
    for (size_t i = 0; i < query->settings.count; i++)
        if (!option_is_among(query->settings.items[i].option, known))
            return error_set(error,
                             "--%s has no meaning with --format mibc; write the file, then run "
                             "`clrlens pgo` on it",
                             query->settings.items[i].option->name);
    const char *collected = query_text(query, &OPTION_COLLECTED);
    int64_t moment = 0;
    if (collected &&
        (query_nth(query, &OPTION_COLLECTED, 1) || !provenance_parse_moment(collected, &moment)))
        return error_set(error, "with --format mibc, --collected takes one date, such as "
                                "2025-11-04, for every input that has none");
    bool to_stdout = !arguments->output || strcmp(arguments->output, "-") == 0;
    return !to_stdout || !isatty(STDOUT_FILENO) ||
           error_set(error, "mibc is a binary format; write it to a file with -o FILE");
}

static bool list_profiles(const Workspace *workspace, InputList *out, Error *error)
{
    for (size_t i = 0; i < workspace->notes.count; i++)
        console_warn(workspace->notes.items[i].text);
    for (size_t i = 0; i < workspace->inputs.count; i++) {
        const Input *input = workspace->inputs.items[i];
        if (!input->profile)
            return error_set(error, "%.300s: holds no PGO profile. " PGO_HOW_TO_RECORD,
                             input->name);
        if (quality_has_gaps(&input->quality))
            console_say("warning: %s: is cut short or lost events, so methods may be missing",
                        input->name);
        for (size_t n = 0; n < input->notes.count; n++)
            if (slice_starts(slice_of(input->notes.items[n].id), "pgo."))
                console_say("warning: %s: %s", input->name, input->notes.items[n].text);
        ARRAY_PUSH(*out, input);
    }
    return out->count || error_set(error, "no PGO profile is loaded; name a trace or a profile");
}

bool mibc_output_write(const Arguments *arguments, const Workspace *workspace, Error *error)
{
    const Query *query = &arguments->query;
    MibcRequest request = {.filter = query_text(query, &OPTION_FILTER),
                           .collected = query_text(query, &OPTION_COLLECTED),
                           .build = query_text(query, &OPTION_COLLECTED_BUILD)};
    MibcFile file = {0};
    OutputFile output;
    bool ok = list_profiles(workspace, &request.inputs, error) &&
              page_inputs_open_assemblies(workspace, query, &OPTION_ASSEMBLIES, &request.assemblies,
                                          error) &&
              mibc_make(workspace, &request, &file, error) &&
              output_open(&output, arguments->output, false, error);
    if (ok) {
        fwrite(file.bytes.data, 1, file.bytes.len, output.stream);
        ok = output_close(&output, error);
    }
    if (ok)
        console_say("wrote %s", file.summary);
    if (ok && file.others)
        console_say("%s", file.others);
    if (ok && file.command)
        console_say("the file records this command line: %s", file.command);
    for (size_t i = 0; i < file.notes.count; i++)
        console_warn(file.notes.items[i].text);
    mibc_free(&file);
    ARRAY_FREE(request.inputs);
    return ok;
}
