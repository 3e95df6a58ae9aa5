#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier)
#include "lab/shim/places.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "lab/shim/shim.h"

/* Fields of the JIT's types, counted in words. Since .NET 10 a descriptor holds its first
 * occurrence, where it pointed to it before. */
enum { DESCRIPTOR_HELD_OCCURRENCE = 7, DESCRIPTOR_OCCURRENCES = 10, FIRST_HOLDING_RUNTIME = 10 };
enum { OCCURRENCE_NEXT = 0, OCCURRENCE_STATEMENT = 2 };
enum { STATEMENT_NEXT = 3, STATEMENT_PREVIOUS = 4, STATEMENT_INLINE = 5, STATEMENT_OFFSET = 6 };
enum { INLINE_PARENT = 1, INLINE_IL = 4, INLINE_FIRST_SIZE = 6, INLINE_LAST_SIZE = 12 };
enum { MOST_OCCURRENCES = 16, DEEPEST_INLINE = 20, MOST_FRAMES = 4096, FARTHEST_BACK = 32 };

typedef struct {
    unsigned attempt, depth;
    uint64_t il;
    uint32_t offset, previous;
} InlineFrame;

static _Thread_local InlineFrame *frames;
static _Thread_local size_t frame_count;

static uint64_t word_at(int memory, uint64_t object, unsigned word)
{
    uint64_t value = 0;
    ssize_t len = pread(memory, &value, sizeof value, (off_t)(object + word * sizeof value));
    return len == sizeof value ? value : 0;
}

/* The word of an inline's record that has the size of its IL, which the place of its call follows.
 * The outermost record shows it, since it has the method's own IL and no call. 0 if none does. */
static unsigned find_size_word(int memory, uint64_t record, const PlacedMethod *method)
{
    for (unsigned depth = 0; depth < DEEPEST_INLINE && word_at(memory, record, INLINE_PARENT);
         depth++)
        record = word_at(memory, record, INLINE_PARENT);
    if (word_at(memory, record, INLINE_IL) != (uintptr_t)method->il)
        return 0;
    for (unsigned word = INLINE_FIRST_SIZE; word <= INLINE_LAST_SIZE; word++)
        if ((uint32_t)word_at(memory, record, word) == method->il_size &&
            (uint32_t)word_at(memory, record, word + 1) == UINT32_MAX)
            return word;
    return 0;
}

/* Where the statement lies in the method of that record; UINT32_MAX if it does not say. */
static uint32_t offset_within(int memory, uint64_t statement, uint64_t wanted, unsigned size_word)
{
    uint64_t record = word_at(memory, statement, STATEMENT_INLINE);
    uint32_t offset = (uint32_t)word_at(memory, statement, STATEMENT_OFFSET);
    for (unsigned depth = 0; record && record != wanted && depth < DEEPEST_INLINE; depth++) {
        offset = (uint32_t)word_at(memory, record, size_word + 1);
        record = word_at(memory, record, INLINE_PARENT);
    }
    return record == wanted && offset < (uint32_t)word_at(memory, record, size_word) ? offset
                                                                                     : UINT32_MAX;
}

/* A block's first statement has its last as the previous one, but is not the next of that. */
static uint32_t offset_before(int memory, uint64_t statement, uint64_t record, unsigned size_word)
{
    uint32_t offset = UINT32_MAX;
    for (unsigned back = 0; back < FARTHEST_BACK && offset == UINT32_MAX; back++) {
        uint64_t previous = word_at(memory, statement, STATEMENT_PREVIOUS);
        if (word_at(memory, previous, STATEMENT_NEXT) != statement)
            break;
        statement = previous;
        offset = offset_within(memory, statement, record, size_word);
    }
    return offset;
}

/* A statement that the JIT made by itself, as in hoisting, has no record. Where it split one, only
 * the first part has an offset. */
static void note_statement(int memory, uint64_t statement, unsigned attempt,
                           const PlacedMethod *method)
{
    uint64_t record = word_at(memory, statement, STATEMENT_INLINE);
    unsigned size_word = find_size_word(memory, record, method);
    for (unsigned depth = 0; size_word && record && frame_count < MOST_FRAMES;) {
        uint32_t offset = offset_within(memory, statement, record, size_word);
        uint32_t previous = offset_before(memory, statement, record, size_word);
        offset = offset == UINT32_MAX ? previous : offset;
        if (offset != UINT32_MAX)
            frames[frame_count++] = (InlineFrame){
                attempt, depth++, word_at(memory, record, INLINE_IL), offset, previous};
        record = word_at(memory, record, INLINE_PARENT);
    }
}

void places_note(PlacedMethod method, void *const *descriptors, size_t count)
{
    frame_count = 0;
    frames = frames ? frames : malloc(MOST_FRAMES * sizeof *frames);
    int memory = frames && count ? open("/proc/self/mem", O_RDONLY | O_CLOEXEC) : -1;
    if (memory < 0)
        return;
    for (unsigned attempt = 0; attempt < count; attempt++) {
        uint64_t descriptor = (uintptr_t)descriptors[attempt];
        uint64_t occurrence = method.runtime >= FIRST_HOLDING_RUNTIME
                                  ? descriptor + DESCRIPTOR_HELD_OCCURRENCE * sizeof descriptor
                                  : word_at(memory, descriptor, DESCRIPTOR_OCCURRENCES);
        for (unsigned seen = 0; occurrence && seen < MOST_OCCURRENCES; seen++) {
            note_statement(memory, word_at(memory, occurrence, OCCURRENCE_STATEMENT), attempt,
                           &method);
            occurrence = word_at(memory, occurrence, OCCURRENCE_NEXT);
        }
    }
    close(memory);
}

/* The runtime reads IL where it mapped the assembly, so an address names a file and a place. */
static void write_frame(const InlineFrame *frame, const char *maps, FILE *out)
{
    uint64_t position = 0;
    const char *path = "\n";
    for (const char *line = maps; *line; line = strchrnul(line, '\n'), line += *line != 0) {
        char *rest = NULL;
        uint64_t start = strtoull(line, &rest, 16);
        if (frame->il < start || frame->il >= strtoull(rest + 1, &rest, 16))
            continue;
        position = strtoull(rest + strlen(" r--p "), &rest, 16) + frame->il - start;
        path = rest + strcspn(rest, "/\n");
    }
    fprintf(out, SHIM_FROM "%u %u %" PRIu64 " %" PRIu32 " %" PRIu32 " %.*s\n", frame->attempt,
            frame->depth, position, frame->offset, frame->previous, (int)strcspn(path, "\n"), path);
}

void places_write(FILE *out)
{
    char *maps = NULL;
    size_t room = 0;
    FILE *file = frame_count ? fopen("/proc/self/maps", "re") : NULL;
    if (!file)
        return;
    bool has_maps = getdelim(&maps, &room, 0, file) > 0;
    for (size_t i = 0; has_maps && i < frame_count; i++)
        write_frame(&frames[i], maps, out);
    free(maps);
    fclose(file);
}
