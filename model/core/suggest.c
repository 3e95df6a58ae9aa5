#include "model/core/suggest.h"

#include <stdbool.h>
#include <string.h>

#include "model/core/array.h"

enum { LONGEST_WORD = 63, MOST_EDITS = 2 };

Suggestion suggestion_for(const char *typed)
{
    return (Suggestion){.typed = typed, .distance = MIN((size_t)MOST_EDITS, strlen(typed) / 2) + 1};
}

static size_t edit_distance(const char *from, const char *to)
{
    size_t len = strlen(to);
    size_t row[LONGEST_WORD + 1];
    if (len > LONGEST_WORD)
        return SIZE_MAX;
    for (size_t i = 0; i <= len; i++)
        row[i] = i;
    for (; *from; from++) {
        size_t diagonal = row[0]++;
        for (size_t i = 1; i <= len; i++) {
            size_t replaced = diagonal + (*from != to[i - 1]);
            diagonal = row[i];
            row[i] = MIN(replaced, MIN(row[i], row[i - 1]) + 1);
        }
    }
    return row[len];
}

void suggestion_consider(Suggestion *suggestion, const char *candidate)
{
    size_t typed_len = strlen(suggestion->typed);
    bool is_start = typed_len >= 3 && strncmp(candidate, suggestion->typed, typed_len) == 0;
    size_t distance = is_start ? 1 : edit_distance(suggestion->typed, candidate);
    if (distance < suggestion->distance) {
        suggestion->best = candidate;
        suggestion->distance = distance;
    }
}
