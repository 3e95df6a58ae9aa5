#include "model/pgo/history.h"

#include <math.h>

ProfileUpdate *history_add(ProfileHistory *history, Dated date)
{
    ARRAY_PUSH(history->updates,
               (ProfileUpdate){.date = date, .methods = NAN, .with_data = NAN, .similarity = NAN});
    return &ARRAY_LAST(history->updates);
}

void history_free(ProfileHistory *history)
{
    ARRAY_FREE(history->updates);
    arena_free(&history->arena);
}

void git_facts_free(GitFactsList *list)
{
    for (size_t i = 0; i < list->count; i++)
        history_free(&list->items[i].history);
    ARRAY_FREE(*list);
}
