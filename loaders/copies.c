#include "loaders/copies.h"

#include "loaders/io/scan.h"

typedef struct {
    const char *format;
    int rank; /* the lowest is the fullest, and any other format has 0 */
    bool is_report;
} CopyKind;

static const CopyKind kinds[] = {
    {"benchmarkdotnet-csv", 1, true}, {"benchmarkdotnet-markdown", 2, true},
    {"perf-data", 1, false},          {"speedscope", 2, false},
    {"chromium", 3, false},           {"pprof", 4, false},
};

static CopyKind kind_of(const char *format)
{
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (strcmp(kinds[i].format, format) == 0)
            return kinds[i];
    return (CopyKind){.format = format};
}

bool copies_may_be(const char *format)
{
    return kind_of(format).rank > 0;
}

Slice copies_stem_of(const char *path)
{
    static const char *const endings[] = {".gz",       ".txt",      ".json",  ".csv",
                                          ".md",       ".pb",       ".pprof", ".speedscope",
                                          ".chromium", ".nettrace", ".data",  "-jit"};
    Slice name = slice_file_name(slice_of(path));
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        name.len -= slice_ends(name, endings[i]) ? strlen(endings[i]) : 0;
    static const char *const exporters[] = {"-compressed", "-full",    "-brief",        "-github",
                                            "-default",    "-console", "-stackoverflow"};
    for (size_t i = 0; i < COUNT_OF(exporters); i++)
        name.len -=
            slice_ends(name, exporters[i]) && slice_has(name, "-report") ? strlen(exporters[i]) : 0;
    return name;
}

static Slice folder_of(const Input *input)
{
    Slice name = slice_of(input->name);
    Slice folder = slice_until(name, name.len - slice_file_name(name).len);
    return input->member && folder.len <= strlen(input->path) ? slice_of(input->path) : folder;
}

static bool stands_beside(const Input *fuller, const Input *copy)
{
    bool is_alike = kind_of(copy->format).is_report
                        ? fuller->bench != NULL
                        : fuller->trace && fuller->trace->ranked->samples.count;
    return fuller != copy && is_alike && fuller->is_base == copy->is_base &&
           slice_equal(folder_of(fuller), folder_of(copy));
}

static bool is_same_result(const Input *fuller, const Input *copy, bool comes_first)
{
    int lead = kind_of(copy->format).rank - kind_of(fuller->format).rank;
    return (lead > 0 || (lead == 0 && comes_first && strcmp(fuller->name, copy->name) != 0)) &&
           stands_beside(fuller, copy) &&
           slice_equal(copies_stem_of(fuller->name), copies_stem_of(copy->name));
}

bool copies_is_needless(const Workspace *workspace, size_t first, const Input *input)
{
    for (size_t i = first; copies_may_be(input->format) && i < workspace->inputs.count; i++)
        if (is_same_result(workspace->inputs.items[i], input, true))
            return true;
    return false;
}

static bool is_copy(Workspace *workspace, size_t first, size_t index, bool of_one_path)
{
    Input *const *inputs = workspace->inputs.items;
    const Input *input = inputs[index];
    const Input *original = NULL;
    if (!copies_may_be(input->format) || !(of_one_path || kind_of(input->format).is_report))
        return false;
    for (size_t i = first; i < workspace->inputs.count; i++) {
        if (is_same_result(inputs[i], input, i < index))
            return true;
        if (of_one_path && !copies_may_be(inputs[i]->format) && stands_beside(inputs[i], input))
            original = inputs[i];
    }
    if (original)
        notes_add(&workspace->notes, &workspace->arena, INPUT_PASSED_OVER,
                  "%s: skipped, since %s beside it holds more detail; to open it too, name it on "
                  "the command line",
                  input->name, slice_file_name(slice_of(original->name)).data);
    return original != NULL;
}

static void remove_copies(Workspace *workspace, size_t first, bool of_one_path)
{
    size_t count = workspace->inputs.count;
    bool *copies = xcalloc(count, sizeof *copies);
    for (size_t i = first; i < count; i++)
        copies[i] = is_copy(workspace, first, i, of_one_path);
    workspace->inputs.count = first;
    for (size_t i = first; i < count; i++) {
        if (copies[i])
            input_free(workspace->inputs.items[i]);
        else
            workspace->inputs.items[workspace->inputs.count++] = workspace->inputs.items[i];
    }
    free(copies);
}

void copies_remove(Workspace *workspace, size_t first)
{
    remove_copies(workspace, first, true);
}

void copies_remove_reports(Workspace *workspace)
{
    remove_copies(workspace, 0, false);
}
