#include "cli/bundle/exports.h"

#include <errno.h>
#include <locale.h>
#include <string.h>

#include "lab/files/files.h"
#include "model/hardware/sums.h"
#include "model/native/frames.h"
#include "views/cost/estimate.h"
#include "views/native/view.h"
#include "views/output/writer.h"
#include "views/registry.h"
#include "views/study/gates.h"

/* What is exported for each trace, within its scope. */
typedef struct {
    const char *command, *option; /* the option is a flag, or NULL */
    const char *writer, *file;
    bool (*applies)(const Trace *trace);
} TraceExport;

static bool has_samples(const Trace *trace)
{
    return trace->ranked->samples.count > 0;
}

static bool has_tree(const Trace *trace)
{
    return has_samples(trace) && trace->has_stacks;
}

static bool has_images(const Trace *trace)
{
    return has_samples(trace) && trace->native.images.count > 0;
}

static const TraceExport trace_exports[] = {
    {"cost", NULL, "csv", "cost.csv", has_samples},
    {"cost", "tree", "folded", "tree.folded", has_tree},
    {"symbols", NULL, "csv", "symbols.csv", has_images},
    {"native", NULL, "csv", "functions.csv", has_images},
    {"native", "mechanisms", "csv", "mechanisms.csv", estimate_has_generated_code},
    {"hardware", NULL, "csv", "counters.csv", hardware_has_counters},
};

/* By way of a file, since a tar must know a member's size first, and a tree can be large. */
static bool seal_page(BundleWriter *bundle, const char *member, const char *writer,
                      const Page *page, Error *error)
{
    FILE *stream = file_temporary_stream(error);
    if (!stream)
        return false;
    /* The bytes must not depend on the user's character set. */
    setlocale(LC_CTYPE, "C");
    writer_write(writer_named(writer), page, stream);
    charset_follow_environment();
    bool ok = fflush(stream) == 0 && !ferror(stream)
                  ? bundle_add_file(bundle, member, fileno(stream), error)
                  : error_set(error,
                              "cannot write a temporary file: %s; set TMPDIR to a folder "
                              "with room",
                              strerror(errno));
    fclose(stream);
    return ok;
}

/* Frees the query. A scope that does not fit the trace is the verdict's to report, and leaves
 * nothing to export. */
static bool seal_view_of(BundleWriter *bundle, const Workspace *workspace, const Input *input,
                         Query query, const char *writer, const char *member, Error *error)
{
    Input subject = *input;
    Input *only = &subject;
    Workspace alone = *workspace;
    alone.study = NULL;
    alone.inputs.items = &only;
    alone.inputs.count = 1;
    Error unfit;
    Page *page = registry_build(&alone, &query, &unfit);
    bool ok = !page || page->lacks_input || seal_page(bundle, member, writer, page, error);
    page_free(page);
    query_free(&query);
    return ok;
}

/* Of the function that has most of the center's samples, in each replicate. */
static bool seal_disassembly(BundleWriter *bundle, Page *page, const char *stem, Error *error)
{
    const EstimateState *state = page->state;
    bool ok = true;
    for (size_t i = 0; ok && i < state->estimate.replicates.count; i++) {
        const Replicate *replicate = &state->estimate.replicates.items[i];
        const Trace *trace = replicate->input->trace;
        const CodeVersion *code =
            estimate_replicate_weights(replicate, state->named.items, state->named.count).hottest;
        if (!code || !native_site_of(trace, (VersionId)(code - trace->versions.items)))
            continue;
        Query query = query_copy(&page->query);
        query.command = native_view.command;
        query_unset(&query, &OPTION_SUBJECT);
        query_set(&query, &OPTION_TOP, "0");
        query_set(&query, view_option(&native_view, "function"),
                  trace_text(trace, trace->methods.items[code->method].name));
        ok = seal_view_of(bundle, page->workspace, replicate->input, query, "text",
                          arena_printf(&page->arena, "%s-disassembly-%zu.txt", stem, i + 1), error);
    }
    return ok;
}

static bool seal_gate(BundleWriter *bundle, const Workspace *workspace, size_t index, Error *error)
{
    const StudyGate *gate = &workspace->study->gates.items[index];
    bool ok = true;
    for (size_t n = 0; ok && n < MAX(gate->cell_count, 1U); n++) {
        Arena arena = {0};
        Page *page =
            gate_page(workspace, gate, gate->cells ? &gate->cells[n] : NULL, &arena, error);
        const char *stem =
            arena_printf(&arena, "exports/gate-%zu%s", index + 1,
                         gate->cell_count > 1 ? arena_printf(&arena, "-cell-%zu", n + 1) : "");
        ok = page &&
             seal_page(bundle, arena_printf(&arena, "%s.json", stem), "json", page, error) &&
             (!query_has(&page->query, &OPTION_CENTER) ||
              seal_disassembly(bundle, page, stem, error));
        page_free(page);
        arena_free(&arena);
    }
    return ok;
}

static bool seal_trace_export(BundleWriter *bundle, const Workspace *workspace, size_t index,
                              const TraceExport *export, Error *error)
{
    Query query = {.command = export->command};
    if (export->option)
        query_set(&query, view_option(registry_view(export->command), export->option), "");
    Text member = {0};
    text_printf(&member, "exports/input-%zu/%s", index + 1, export->file);
    bool ok = seal_view_of(bundle, workspace, workspace->inputs.items[index], query, export->writer,
                           text_str(&member), error);
    text_free(&member);
    return ok;
}

bool bundle_seal_exports(BundleWriter *writer, const Page *verdicts, Error *error)
{
    const Workspace *workspace = verdicts->workspace;
    bool ok = seal_page(writer, "verdicts.json", "json", verdicts, error) &&
              seal_page(writer, "verdicts.txt", "text", verdicts, error);
    for (size_t i = 0; ok && i < workspace->study->gates.count; i++)
        ok = seal_gate(writer, workspace, i, error);
    for (size_t i = 0; i < workspace->inputs.count; i++) {
        const Trace *trace = workspace->inputs.items[i]->trace;
        for (size_t n = 0; ok && trace && n < COUNT_OF(trace_exports); n++)
            ok = !trace_exports[n].applies(trace) ||
                 seal_trace_export(writer, workspace, i, &trace_exports[n], error);
    }
    return ok;
}
