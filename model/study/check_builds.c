/* What ties a replicate to its build: hashes, symbols, and the chain down to its instructions. */
#include <string.h>
#include <strings.h>

#include "model/core/number.h"
#include "model/native/chain.h"
#include "model/native/mechanisms.h"
#include "model/study/check.h"

/* The frame that has most of the center's samples; NO_ID when the trace has none of it. */
static VersionId frame_of_center(const Evidence *evidence, const Replicate *replicate)
{
    const CodeVersion *code =
        estimate_replicate_weights(replicate, evidence->centers.items, evidence->centers.count)
            .hottest;
    return code ? (VersionId)(code - replicate->input->trace->versions.items) : NO_ID;
}

/* A trace without the center is taken to have it where the others do. "" when nothing says. */
static const char *module_of_center(const Evidence *evidence, const Replicate *replicate)
{
    const Trace *trace = replicate->input->trace;
    VersionId frame = frame_of_center(evidence, replicate);
    if (frame != NO_ID)
        return trace_text(trace, trace_method_of(trace, frame)->module);
    return evidence->centers.count
               ? evidence->estimate->centers.items[evidence->centers.items[0]].center.module
               : "";
}

/* NO_ID for code that the recorder or the runtime named. */
static uint32_t image_of_center(const Evidence *evidence, const Replicate *replicate)
{
    const Trace *trace = replicate->input->trace;
    VersionId frame = frame_of_center(evidence, replicate);
    if (frame != NO_ID)
        return native_site_of(trace, frame) ? native_site_of(trace, frame)->image : NO_ID;
    const char *module = module_of_center(evidence, replicate);
    for (uint32_t image = 0; image < trace->native.images.count; image++)
        if (strcasecmp(trace_text(trace, trace->native.images.items[image].name), module) == 0)
            return image;
    return *module ? NO_ID : replicate->blindest_image;
}

/* What the trace recorded of the image that holds the center; NULL when it does not say. */
static const char *recorded_id(const Evidence *evidence, const Replicate *replicate)
{
    const Trace *trace = replicate->input->trace;
    const char *module = module_of_center(evidence, replicate);
    for (size_t i = 0; i < trace->build_ids.count; i++)
        if (strcmp(trace_text(trace, trace->build_ids.items[i].module), module) == 0)
            return trace_text(trace, trace->build_ids.items[i].id);
    uint32_t image = image_of_center(evidence, replicate);
    if (image == NO_ID || !trace->native.images.items[image].pdb_path)
        return NULL;
    Text text = {0};
    pdb_identity_spell(&text, &trace->native.images.items[image].pdb);
    const char *id = arena_strdup(evidence->arena, text_str(&text));
    text_free(&text);
    return id;
}

static const char *file_hash(const Replicate *replicate)
{
    return replicate->input->build->path ? replicate->input->build->sha256 : NULL;
}

static bool are_known_equal(const char *a, const char *b)
{
    return a && b && strcasecmp(a, b) == 0;
}

static const char *build_problem(const Evidence *evidence, size_t index)
{
    const Replicate *replicates = evidence->estimate->replicates.items;
    const Replicate *own = &replicates[index];
    for (const Replicate *other = replicates; other < own; other++) {
        bool by_files = file_hash(own) && file_hash(other);
        bool by_ids = recorded_id(evidence, own) && recorded_id(evidence, other);
        if (are_known_equal(file_hash(own), file_hash(other)) ||
            are_known_equal(own->input->build->id, other->input->build->id) ||
            are_known_equal(recorded_id(evidence, own), recorded_id(evidence, other)))
            return arena_printf(evidence->arena,
                                "%s and %s come from the same build; rebuild before each trace",
                                other->input->name, own->input->name);
        if (!by_files && !by_ids)
            return arena_printf(evidence->arena,
                                "nothing identifies the build of %s; name its binary as \"build\"",
                                (file_hash(other) ? own : other)->input->name);
    }
    return NULL;
}

void check_builds(const Evidence *evidence, Check *check)
{
    const Estimate *estimate = evidence->estimate;
    Arena *arena = evidence->arena;
    const char *problem = NULL;
    for (size_t i = 0; i < estimate->replicates.count; i++) {
        const Replicate *replicate = &estimate->replicates.items[i];
        const char *id = recorded_id(evidence, replicate);
        problem = problem ? problem : build_problem(evidence, i);
        if (file_hash(replicate))
            check_note(check, arena, "%s: SHA-256 %s", replicate->input->build->path,
                       file_hash(replicate));
        else
            check_note(check, arena, "%s: build id %s", replicate->input->name,
                       id ? id : "unknown");
    }
    for (size_t i = 0; i < estimate->repeats.count; i++)
        check_note(check, arena, "%s repeats an earlier trace", estimate->repeats.items[i]->name);
    check->value = (double)estimate->replicates.count;
    if (problem)
        check_settle(check, arena, STATUS_INCONCLUSIVE, "%s", problem);
    else if (estimate->replicates.count < FEWEST_REPLICATES)
        check_settle(check, arena, STATUS_INCONCLUSIVE,
                     "%s; record at least %d, each of a separate build",
                     show_counted(check->value, "distinct trace").text, FEWEST_REPLICATES);
    else
        check_settle(check, arena, STATUS_PASS, "%zu traces of %zu different builds",
                     estimate->replicates.count, estimate->replicates.count);
}

/* Pass when the trace agrees with its PDB or its binary, and none when there is nothing to compare.
 * A linker map is not enough: only a timestamp ties it to a build. */
static Status match_build(const Evidence *evidence, const Replicate *replicate, const char **words)
{
    const StudyBuild *build = replicate->input->build;
    const char *recorded = recorded_id(evidence, replicate);
    uint32_t image = image_of_center(evidence, replicate);
    const NativeModule *module =
        image == NO_ID ? NULL : native_module(&replicate->input->trace->native, image);
    if (module && (module->naming != NAMING_RESOLVED || module->kind != SYMBOLS_PDB)) {
        *words =
            module->problem ? module->problem : "it has no PDB; give \"symbols\" that of its build";
        return STATUS_INCONCLUSIVE;
    }
    if (recorded && build->id && !are_known_equal(recorded, build->id)) {
        *words = arena_printf(evidence->arena,
                              "the function did not run in %s; name the binary that it ran in",
                              build->path);
        return STATUS_INCONCLUSIVE;
    }
    bool checked = recorded && (module || build->id);
    *words = checked ? arena_printf(evidence->arena, "the trace and its %s have the id %s",
                                    module ? "PDB" : "binary", recorded)
                     : "its names come from the profiler, with no build id to check";
    return checked ? STATUS_PASS : STATUS_NONE;
}

void check_symbols(const Evidence *evidence, Check *check)
{
    const Estimate *estimate = evidence->estimate;
    size_t matched = 0;
    for (size_t i = 0; i < estimate->replicates.count; i++) {
        const Replicate *replicate = &estimate->replicates.items[i];
        const char *words = "";
        Status status = match_build(evidence, replicate, &words);
        matched += status == STATUS_PASS;
        check_note(check, evidence->arena, "%s: %s", replicate->input->name, words);
        if (status == STATUS_INCONCLUSIVE && !check->status)
            check_settle(check, evidence->arena, status, "%s", ARRAY_LAST(check->notes));
    }
    size_t unchecked = estimate->replicates.count - matched;
    if (!check->status && !unchecked)
        check_settle(check, evidence->arena, STATUS_PASS, "each trace matches its build's id");
    else if (!check->status)
        check_settle(check, evidence->arena, STATUS_PASS,
                     "names are from the profiler; %zu of %zu have no id to check", unchecked,
                     estimate->replicates.count);
}

static bool is_il2cpp_center(const Evidence *evidence, const Replicate *replicate)
{
    const Trace *trace = replicate->input->trace;
    VersionId frame = frame_of_center(evidence, replicate);
    GeneratedName unused;
    Slice symbol = frame == NO_ID ? slice_of("")
                                  : names_slice(trace->names, trace_method_of(trace, frame)->name);
    return il2cpp_parse(symbol, &unused) || (mechanism_is_overhead(mechanism_of_function(symbol)) &&
                                             estimate_has_generated_code(trace));
}

static void follow_chain(const Evidence *evidence, const Replicate *replicate, Check *check)
{
    const Trace *trace = replicate->input->trace;
    Arena *arena = evidence->arena;
    VersionId frame = frame_of_center(evidence, replicate);
    const NativeSite *site = native_site_of(trace, frame);
    Chain chain =
        chain_follow(&trace->native, site ? site->image : NO_ID, site ? site->function : NO_ID,
                     trace_text(trace, trace_method_of(trace, frame)->name));
    const char *gap = chain_gap(&chain);
    if (gap) {
        check_note(check, arena, "%s: %s", replicate->input->name, gap);
        if (check->status != STATUS_INCONCLUSIVE)
            check_settle(check, arena, STATUS_INCONCLUSIVE, "%s", ARRAY_LAST(check->notes));
    } else {
        const char *figures = arena_printf(
            arena, "%s%s, %s:%u, %s",
            chain.managed.evidence ? text_str(&chain.managed_text) + chain.managed.parts.type
                                   : "runtime code",
            chain.managed.evidence == MANAGED_GUESS ? " (a guess)" : "",
            slice_file_name(slice_of(chain.start.file.path)).data, chain.start.line,
            show_counted((double)chain.code.instructions.count, "instruction").text);
        check_note(check, arena, "%s: %s, in %s", replicate->input->name, figures, chain.symbol);
        if (!check->status)
            check_settle(check, arena, STATUS_PASS, "%s", figures);
    }
    chain_free(&chain);
}

void check_chain(const Evidence *evidence, Check *check)
{
    check_settle(check, evidence->arena, STATUS_NONE, "applies only to IL2CPP code");
    for (size_t i = 0; i < evidence->estimate->replicates.count; i++)
        if (is_il2cpp_center(evidence, &evidence->estimate->replicates.items[i]))
            follow_chain(evidence, &evidence->estimate->replicates.items[i], check);
}
