/* The data is IL that never runs: see loaders/pgo/mibc.c, which reads it. */
#include "lab/mibc/mibc.h"

#include "lab/mibc/merged.h"
#include "lab/mibc/origin.h"
#include "loaders/pgo/symbols.h"
#include "model/core/number.h"
#include "model/core/sort.h"
#include "model/pgo/il.h"

static void add_op(Text *il, unsigned op, uint64_t operand, size_t bytes)
{
    text_add_char(il, (char)op);
    metadata_add_number(il, operand, bytes);
}

static void add_number(Text *il, int64_t number)
{
    if (number >= -1 && number <= OP_LDC_8 - OP_LDC_0)
        add_op(il, (unsigned)(OP_LDC_0 + number), 0, 0);
    else if (number == (int8_t)number)
        add_op(il, OP_LDC_BYTE, (uint64_t)number, 1);
    else if (number == (int32_t)number)
        add_op(il, OP_LDC_I4, (uint64_t)number, 4);
    else
        add_op(il, OP_LDC_I8, (uint64_t)number, 8);
}

static void add_string(Text *il, MetadataWriter *writer, const char *text)
{
    add_op(il, OP_LDSTR, metadata_writer_string(writer, slice_of(text)), 4);
}

static void add_record(Text *il, const MergedRecord *record)
{
    enum { ALL_FIELDS = 15 };
    RecordContent content = record_content(record->kind);
    int64_t slots = content == HOLDS_NOTHING;
    for (size_t i = 0; i < record->bins.count; i++)
        slots += record->bins.items[i].slots;
    const int64_t header[] = {ALL_FIELDS, record->offset, (int32_t)record->kind, slots,
                              record->other};
    for (size_t i = 0; i < COUNT_OF(header); i++)
        add_number(il, header[i]);
    for (size_t i = 0; i < record->bins.count; i++) {
        const ProfileBin *bin = &record->bins.items[i];
        bool is_token =
            (content == HOLDS_TYPES || content == HOLDS_METHODS) && token_table((Token)bin->value);
        for (uint32_t left = bin->slots; left; left--)
            if (is_token)
                add_op(il, OP_LDTOKEN, (uint64_t)bin->value, 4);
            else
                add_number(il, content == HOLDS_32 ? (int32_t)bin->value : bin->value);
    }
}

static void add_method(Text *il, MetadataWriter *writer, const MergedMethod *method)
{
    add_op(il, OP_LDTOKEN, method->token, 4);
    /* The compiler passes over a section that it does not know, if that comes before the data. */
    if (method->has_code_hash) {
        add_string(il, writer, MIBC_CODE_HASH);
        add_number(il, (int32_t)method->code_hash);
    }
    if (method->records.count) {
        add_string(il, writer, "InstrumentationDataStart");
        for (size_t i = 0; i < method->records.count; i++)
            add_record(il, &method->records.items[i]);
        add_string(il, writer, "InstrumentationDataEnd");
    }
    add_op(il, OP_POP, 0, 0);
}

static void add_configuration(MetadataWriter *writer, const ConfigEntries *entries)
{
    Text il = {0};
    for (size_t i = 0; i < entries->count; i++) {
        add_string(&il, writer, entries->items[i].key);
        add_string(&il, writer, entries->items[i].value);
        add_op(&il, OP_POP, 0, 0);
        add_op(&il, OP_POP, 0, 0);
    }
    add_op(&il, OP_RET, 0, 0);
    metadata_writer_add_method(writer, "MibcConfig", text_slice(&il));
    text_free(&il);
}

static int by_group(const void *context, uint32_t a, uint32_t b)
{
    const MergedProfile *merge = context;
    int order = strcmp(names_text(merge->names, merge->methods.items[a].group),
                       names_text(merge->names, merge->methods.items[b].group));
    return order ? order : COMPARE(a, b);
}

static void add_groups(MergedProfile *merge, Arena *arena)
{
    MetadataWriter *writer = &merge->writer;
    uint32_t *order = sort_new_ids(merge->methods.count, by_group, merge);
    Text dictionary = {0};
    Text il = {0};
    for (size_t i = 0; i < merge->methods.count; i++) {
        const MergedMethod *method = &merge->methods.items[order[i]];
        add_method(&il, writer, method);
        if (i + 1 < merge->methods.count &&
            merge->methods.items[order[i + 1]].group == method->group)
            continue;
        const char *group = names_text(merge->names, method->group);
        const char *name = arena_printf(arena, "Assemblies_%.200s_%zu", group, i);
        add_string(&dictionary, writer, group);
        add_op(&dictionary, OP_LDTOKEN, metadata_writer_add_method(writer, name, text_slice(&il)),
               4);
        add_op(&dictionary, OP_POP, 0, 0);
        text_clear(&il);
    }
    metadata_writer_add_method(writer, "AssemblyDictionary", text_slice(&dictionary));
    text_free(&dictionary);
    text_free(&il);
    free(order);
}

static void add_wanted(Text *text, const Names *names, const IdList *wanted, bool has_some)
{
    enum { MOST_NAMED = 4 };
    text_printf(text, "; add %s--assemblies with the folder of ", has_some ? "another " : "");
    for (size_t i = 0; i < MIN(wanted->count, (size_t)MOST_NAMED); i++)
        text_printf(text, "%s%s", i ? ", " : "", names_text(names, wanted->items[i]));
    if (wanted->count > MOST_NAMED)
        text_printf(text, " and %zu more", wanted->count - MOST_NAMED);
    if (!wanted->count)
        text_add(text, has_some ? "their assembly, such as the framework's"
                                : "the program, and one with that of its framework");
}

static void note_left_out(const MergedProfile *merge, NamingGap gap, MibcFile *file)
{
    static const char *const reasons[GAP_COUNT] = {
        [GAP_NO_ASSEMBLY] = "only an assembly can name them in full",
        [GAP_NOT_IN_ASSEMBLY] = "the given assemblies lack them, or have several of their name; "
                                "give the build that was profiled",
        [GAP_NO_ARGUMENTS] = "the input lacks their generic arguments; record a trace from startup "
                             "with `clrlens collect --profile pgo`",
        [GAP_DYNAMIC] = "they were made at run time, and cannot be precompiled",
        [GAP_DAMAGED] = "their entries are damaged, or their events were lost",
        [GAP_OTHER_CODE] = "a later profile has different code or counters for them, and its data "
                           "was used instead",
    };
    const LeftOut *left_out = &merge->left_out[gap];
    Text text = {0};
    if (left_out->profiled)
        text_add(&text, show_counted((double)left_out->profiled, "profiled method").text);
    if (left_out->targets) {
        text_separate(&text, " and ");
        text_add(&text, show_counted((double)left_out->targets, "call target").text);
    }
    if (text.len) {
        text_printf(&text, ", such as %.200s: %s", names_text(merge->names, left_out->example),
                    reasons[gap]);
        if (gap == GAP_NO_ASSEMBLY)
            add_wanted(&text, merge->names, &left_out->wanted, merge->has_assemblies);
        notes_add(&file->notes, &file->arena, "mibc.left-out", "left out %s", text_str(&text));
    }
    text_free(&text);
}

static const char *describe_others(const MergedProfile *merge, Arena *arena)
{
    static const char *const reasons[GAP_COUNT] = {
        [GAP_NO_ASSEMBLY] = "that need --assemblies",
        [GAP_NOT_IN_ASSEMBLY] = "that the assemblies lack",
        [GAP_NO_ARGUMENTS] = "without their generic arguments",
        [GAP_DYNAMIC] = "made at run time",
        [GAP_DAMAGED] = "of unknown assemblies",
    };
    const char *list = NULL;
    for (NamingGap gap = GAP_NONE + 1; gap < GAP_COUNT; gap++)
        if (merge->left_out[gap].others)
            list = arena_printf(
                arena, "%s%s %s %s",
                list ? list : "methods without data that were left out:", list ? "," : "",
                show_count((double)merge->left_out[gap].others).text, reasons[gap]);
    return list;
}

static bool summarise(const MergedProfile *merge, const InputList *inputs, MibcFile *file,
                      Error *error)
{
    size_t with_data = 0;
    size_t lost = 0;
    for (size_t i = 0; i < merge->methods.count; i++)
        with_data += merge->methods.items[i].records.count > 0;
    for (NamingGap gap = GAP_NONE + 1; gap < GAP_COUNT; gap++) {
        note_left_out(merge, gap, file);
        lost += merge->left_out[gap].profiled;
    }
    for (size_t i = 0; i < inputs->count; i++)
        if (inputs->items[i]->profile->has_weights)
            notes_add(&file->notes, &file->arena, "mibc.weights",
                      "left out the method weights and the call graph of %s, which only order the "
                      "code in an image; give crossgen2 that file too to keep them",
                      inputs->items[i]->name);
    if (merge->guessed)
        notes_add(&file->notes, &file->arena, "mibc.guessed",
                  "for %s, the assembly of a parameter's type is a guess, and crossgen2 skips a "
                  "wrong one; %s",
                  show_counted((double)merge->guessed, "profiled method").text,
                  merge->has_assemblies ? "--assemblies lacks their assembly, so add its folder too"
                                        : "add --assemblies with the profiled build to be sure");
    file->others = describe_others(merge, &file->arena);
    file->summary = arena_printf(&file->arena, "%s, %s of them with counts or histograms, from %s",
                                 show_counted((double)merge->methods.count, "method").text,
                                 show_count((double)with_data).text,
                                 show_counted((double)inputs->count, "profile").text);
    if (merge->methods.count && (with_data || !lost))
        return true;
    return error_set(error, "%s: nothing was written, since %s", inputs->items[0]->name,
                     lost            ? "every profiled method was left out"
                     : merge->filter ? "--filter keeps no method"
                                     : "it lists no method that can be precompiled");
}

static int by_age(const void *context, uint32_t a, uint32_t b)
{
    const MibcRequest *request = context;
    int64_t left = origin_moment(request, request->inputs.items[a]->profile);
    int64_t right = origin_moment(request, request->inputs.items[b]->profile);
    return left != right ? COMPARE(left, right) : COMPARE(a, b);
}

bool mibc_make(const Workspace *workspace, const MibcRequest *request, MibcFile *file, Error *error)
{
    *file = (MibcFile){0};
    MergedProfile merge = {workspace->names, .filter = request->filter,
                           .has_assemblies = request->assemblies != NULL};
    InputList inputs = {0};
    uint32_t *order = sort_new_ids(request->inputs.count, by_age, request);
    for (size_t i = 0; i < request->inputs.count; i++) {
        ARRAY_PUSH(inputs, request->inputs.items[order[i]]);
        merged_add(&merge, ARRAY_LAST(inputs)->profile,
                   (NamingFiles){workspace->assemblies, request->assemblies});
    }
    free(order);
    bool ok = summarise(&merge, &inputs, file, error);
    if (ok) {
        /* It comes first, since a .mibc is known by its first method. */
        ConfigEntries entries = origin_entries(request, &inputs, file);
        add_configuration(&merge.writer, &entries);
        ARRAY_FREE(entries);
        add_groups(&merge, &file->arena);
        ok = metadata_writer_finish(&merge.writer, &file->bytes) ||
             error_set(error, "the merged profile would be too large for one file; merge fewer");
    }
    ARRAY_FREE(inputs);
    merged_free(&merge);
    return ok;
}

void mibc_free(MibcFile *file)
{
    text_free(&file->bytes);
    ARRAY_FREE(file->notes);
    arena_free(&file->arena);
}
