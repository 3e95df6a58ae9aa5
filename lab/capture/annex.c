#include "lab/capture/annex.h"

#include "lab/files/encode.h"
#include "loaders/clr/schemas.h"
#include "loaders/load.h"
#include "loaders/native/symbols.h"
#include "loaders/source/kept_code.h"
#include "model/core/sort.h"
#include "model/cost/profile.h"
#include "model/source/place.h"

/* TraceEvent gives a payload's size 16 bits. */
enum { LONGEST_PAYLOAD = 60000, MOST_CODE_BYTES = 4 << 20, FEWEST_SAMPLES = 2 };
#define LEAST_TOTAL_SHARE 0.005

typedef struct {
    const Trace *trace;
    NettraceWriter *writer;
    WrittenEvent event; /* the last one */
    uint32_t layouts[KEPT_CODE_CALLS + 1];
    Map file_ids, kept_methods;
} Annex;

/* Takes the payload. */
static void write_event(Annex *annex, KeptEventId id, Text *payload)
{
    if (!annex->event.sequence)
        annex->event = nettrace_writer_closing_event(annex->writer, annex->trace);
    if (!annex->layouts[id])
        annex->layouts[id] = nettrace_writer_layout(
            annex->writer, KEPT_CODE_PROVIDER, id,
            &(DeclaredLayout){schema_find(KEPT_CODE_PROVIDER, id, "")->name, .level = 4});
    annex->event.layout = annex->layouts[id];
    annex->event.sequence++;
    annex->event.payload = text_slice(payload);
    nettrace_writer_event(annex->writer, &annex->event);
    text_free(payload);
}

static void add_counted(Text *payload, Slice bytes)
{
    bytes = slice_until(bytes, LONGEST_PAYLOAD / 4);
    encode_uint(payload, bytes.len, 2);
    text_add_slice(payload, bytes);
}

static uint32_t file_id(Annex *annex, const SourceFile *file)
{
    uint32_t *id = map_slot(&annex->file_ids, (uintptr_t)file);
    if (*id == NO_ID) {
        Text payload = {0};
        encode_varint(&payload, *id = (uint32_t)annex->file_ids.count - 1);
        add_counted(&payload, slice_of(file->path));
        add_counted(&payload, file->checksum);
        write_event(annex, KEPT_SOURCE_FILE, &payload);
    }
    return *id;
}

static void keep_lines(Annex *annex, const Method *method)
{
    const Module *module = trace_module_of(annex->trace, method);
    uint64_t key = module ? map_pair(module->build, method->token) : 0;
    if (!module || map_get(&annex->kept_methods, key) != NO_ID)
        return;
    map_put(&annex->kept_methods, key, 0);
    SequencePoints points = place_points_of(annex->trace, method, NULL);
    Text payload = {0};
    add_counted(&payload, names_slice(annex->trace->names, module->build));
    encode_varint(&payload, method->token);
    for (size_t i = 0; i < points.count; i++) {
        const SequencePoint *point = &points.items[i];
        encode_varint(&payload, point->il_offset);
        encode_varint(&payload, point->line);
        encode_varint(&payload, point->end_line - point->line);
        encode_varint(&payload, file_id(annex, point->file));
    }
    if (points.count && payload.len <= LONGEST_PAYLOAD)
        write_event(annex, KEPT_METHOD_LINES, &payload);
    text_free(&payload);
}

static void write_in_parts(Annex *annex, KeptEventId id, uint64_t start, Slice rest)
{
    for (; rest.len; rest = slice_from(rest, LONGEST_PAYLOAD)) {
        Text payload = {0};
        encode_varint(&payload, start);
        text_add_slice(&payload, slice_until(rest, LONGEST_PAYLOAD));
        write_event(annex, id, &payload);
    }
}

static int by_falling_self(const void *costs, uint32_t a, uint32_t b)
{
    return COMPARE(((const FrameCost *)costs)[b].self, ((const FrameCost *)costs)[a].self);
}

/* With a method's other versions, for comparing tiers. Where the trace does not say when one was
 * compiled, only a sample in it proves that the copy came later. */
static void keep_code(Annex *annex, const CodePages *pages)
{
    const Trace *trace = annex->trace;
    CostProfile profile = cost_profile(trace, trace->ranked, NULL, (ProfileRules){0});
    FrameCost *by_method = cost_profile_by_method(&profile);
    FrameCost *by_version = cost_profile_by_frame(&profile, NULL, trace->versions.count);
    uint32_t *order = sort_new_ids(trace->methods.count, by_falling_self, by_method);
    Text bytes = {0};
    Text calls = {0};
    for (size_t i = 0, kept = 0; i < trace->methods.count && kept < MOST_CODE_BYTES; i++) {
        const Method *method = &trace->methods.items[order[i]];
        FrameCost cost = by_method[order[i]];
        if (!method->module_number || cost.total < FEWEST_SAMPLES ||
            (cost.self < FEWEST_SAMPLES && cost.total < LEAST_TOTAL_SHARE * profile.total_work))
            continue;
        for (VersionId id = method->first_version; id != NO_ID;
             id = trace->versions.items[id].next) {
            const CodeVersion *version = &trace->versions.items[id];
            bool is_dated = version->loaded != TIME_UNKNOWN || by_version[id].self > 0 ||
                            code_kind_is_precompiled(version->kind) ||
                            trace->evidence.load_events; /* then it is older than the trace */
            if (!is_dated || !code_pages_read(pages, version, &bytes, &calls))
                continue;
            write_in_parts(annex, KEPT_CODE_BYTES, version->start, text_slice(&bytes));
            write_in_parts(annex, KEPT_CODE_CALLS, version->start, text_slice(&calls));
            kept += bytes.len;
        }
    }
    text_free(&bytes);
    text_free(&calls);
    free(order);
    free(by_version);
    free(by_method);
    cost_profile_free(&profile);
}

uint32_t annex_write(NettraceWriter *writer, int fd, const AnnexSources *sources)
{
    Workspace *workspace = workspace_new();
    Error unused;
    Annex annex = {.writer = writer};
    if (load_spool(workspace, fd, "trace", &unused) && workspace->inputs.count) {
        const Input *input = workspace->inputs.items[0];
        const Trace *trace = annex.trace = input->trace;
        if (sources->root >= 0)
            symbols_set_root(input->trace,
                             arena_printf(&workspace->arena, "/proc/self/fd/%d", sources->root));
        for (StackId stack = 1; stack < trace->stacks.nodes.count; stack++) {
            VersionId version = trace->stacks.nodes.items[stack].version;
            if (code_kind_is_jitted(trace->versions.items[version].kind))
                keep_lines(&annex, trace_method_of(trace, version));
        }
        for (size_t i = 0; input->profile && i < input->profile->methods.count; i++) {
            const ProfileMethod *method = &input->profile->methods.items[i];
            keep_lines(&annex,
                       &(Method){.module_number = method->module_number, .token = method->token});
        }
        if (sources->pages.list.count)
            keep_code(&annex, &sources->pages);
    }
    map_free(&annex.file_ids);
    map_free(&annex.kept_methods);
    workspace_free(workspace);
    return annex.event.sequence;
}
