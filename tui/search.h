/* The rows of a list that match a pattern, folded ones included. */
#pragma once

#include "tui/list.h"

typedef struct {
    Text pattern;
    bool listed, matched; /* `all` and `matches` are up to date */
    Outline all;
    ARRAY(size_t) matches;
} Search;

typedef enum { SEARCH_FROM_HERE, SEARCH_NEXT, SEARCH_PREVIOUS } SearchStep;

void search_set_pattern(Search *search, const char *pattern);
void search_forget_rows(Search *search); /* call it whenever the list's page changes */
void search_free(Search *search);
/* Moves the cursor, wrapping around, and says "3 of 12" or that nothing matches. */
void search_step(Search *search, List *list, SearchStep step, Text *message);
