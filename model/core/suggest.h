/* Finds the word that a mistyped one was meant to be. */
#pragma once

#include <stddef.h>

typedef struct {
    const char *typed;
    const char *best; /* NULL while nothing is close */
    size_t distance;
} Suggestion;

Suggestion suggestion_for(const char *typed);
void suggestion_consider(Suggestion *suggestion, const char *candidate); /* borrows it */
