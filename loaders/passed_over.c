#include "loaders/passed_over.h"

#include <ctype.h>

#include "loaders/foreign.h"
#include "loaders/io/encoding.h"
#include "loaders/io/scan.h"
#include "model/core/number.h"

enum { MOST_NAMED = 3 };

bool passed_over_is_blank(Slice head)
{
    size_t at = 0;
    encoding_take_mark(&head);
    while (at < head.len && (!head.data[at] || isspace((unsigned char)head.data[at])))
        at++;
    return at == head.len || slice_starts(head, LFS_POINTER_START);
}

static Slice unpacked_name(const char *path)
{
    static const char *const packings[] = {".gz", ".lz4", ".zip", ".xz", ".zst", ".bz2"};
    Slice name = slice_file_name(slice_of(path));
    for (size_t i = 0; i < COUNT_OF(packings); i++)
        name.len -= slice_ends(name, packings[i]) ? strlen(packings[i]) : 0;
    return name;
}

static Slice ending_of(Slice name)
{
    return slice_from(name, slice_find_last(name, '.'));
}

static Slice past_digits(Slice name)
{
    while (name.len && isdigit((unsigned char)*name.data))
        name = slice_from(name, 1);
    return name;
}

static bool differ_only_in_digits(Slice a, Slice b)
{
    while ((a = past_digits(a)).len && (b = past_digits(b)).len && *a.data == *b.data) {
        a = slice_from(a, 1);
        b = slice_from(b, 1);
    }
    return !a.len && !past_digits(b).len;
}

/* Content decides what is loaded, but of a file that has lost its content only the name is left.
 * Empty logs are common, so an ending that says nothing is not enough. */
static bool is_peer_of(const PassedFile *file, const Input *input)
{
    Slice name = unpacked_name(file->name);
    Slice ending = ending_of(name);
    Slice own = unpacked_name(input->member ? input->member : input->path);
    if (file->format)
        return strcmp(file->format, input->format) == 0;
    if (slice_is(ending, ".nettrace") || slice_is(ending, ".etl"))
        return input->trace != NULL;
    if (slice_is(ending, ".mibc"))
        return input->profile != NULL;
    if (slice_is(ending, ".json") && slice_has(name, "-report") && !slice_has(name, "perfonar"))
        return input->bench != NULL;
    bool is_telling = ending.len && !slice_is(ending, ".txt") && !slice_is(ending, ".log");
    return (file->is_blank && is_telling && slice_equal(ending, ending_of(own))) ||
           differ_only_in_digits(name, own);
}

static bool mark_peers(const PassedFile *file, Workspace *workspace, size_t first)
{
    bool has_peer = false;
    for (size_t i = first; i < workspace->inputs.count; i++) {
        Input *input = workspace->inputs.items[i];
        if (!is_peer_of(file, input))
            continue;
        has_peer = true;
        if (input->unread_peer_path)
            continue;
        input->unread_peer_path = arena_strdup(&input->arena, file->path);
        input->unread_peer_problem =
            arena_printf(&input->arena, "%s could not be read: %s",
                         slice_file_name(slice_of(file->name)).data, file->refusal);
    }
    return has_peer;
}

/* Of a folder with nothing to read: the file whose refusal best says why. NULL if none does. */
static const PassedFile *most_telling(const PassedFiles *files)
{
    const PassedFile *best = files->count == 1 ? files->items : NULL;
    for (size_t i = 0; i < files->count; i++) {
        const PassedFile *file = &files->items[i];
        if (file->format)
            return file;
        if (file->foreign && (!best || (best->foreign && file->foreign < best->foreign)))
            best = file;
    }
    return best;
}

bool passed_over_report(const PassedFiles *files, Workspace *workspace, size_t first,
                        const char *path, Error *error)
{
    const PassedFile *telling = workspace->inputs.count == first ? most_telling(files) : NULL;
    if (telling)
        return error_set(error, "%s: %s: %s", path, slice_file_name(slice_of(telling->name)).data,
                         telling->refusal);
    if (workspace->inputs.count == first)
        return error_set(
            error,
            "%s: holds no file that clrlens reads; `man 5 clrlens-formats` lists the formats",
            path);
    Text names = {0};
    size_t others = 0;
    for (size_t i = 0; i < files->count; i++) {
        const PassedFile *file = &files->items[i];
        const char *name = slice_file_name(slice_of(file->name)).data;
        if (file->foreign && file->foreign->serves_a_trace)
            continue;
        if (mark_peers(file, workspace, first)) {
            notes_add(&workspace->notes, &workspace->arena, "input.unread", "%s: %s: %s", path,
                      name, file->refusal);
        } else if (file->format) {
            notes_add(&workspace->notes, &workspace->arena, INPUT_PASSED_OVER, "%s: skipped %s: %s",
                      path, name, file->refusal);
        } else if (++others <= MOST_NAMED + 1) {
            text_separate(&names, ", ");
            text_add(&names, others > MOST_NAMED ? "..." : name);
        }
    }
    if (others)
        notes_add(&workspace->notes, &workspace->arena, INPUT_PASSED_OVER,
                  "%s: skipped %s of no known format: %s", path,
                  show_counted((double)others, "file").text, text_str(&names));
    text_free(&names);
    return true;
}
