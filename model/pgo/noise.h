/* Tells a change in a profile from noise. docs/pgo.md gives the reasons for the limits. */
#pragma once

#include "model/core/side.h"
#include "model/pgo/flow.h"

/* The first three are in rising order: a method has the highest of its parts. */
typedef enum {
    CHANGE_SAME,
    CHANGE_UNSURE,
    CHANGE_CHANGED,
    CHANGE_ADDED,
    CHANGE_REMOVED,
    CHANGE_COUNT
} Change;

typedef struct {
    Change change;
    bool beyond_noise; /* true also for a shift that is too small to be called a change */
    double size;       /* from 0 to 1 */
} Shift;

/* How often something ran, of how often it could have. */
typedef struct {
    NoisyCount part, whole;
} Rate;

typedef enum {
    RATE_BRANCH,  /* one arm of a branch */
    RATE_LOOP,    /* the same, at the end of a loop */
    RATE_COUNTER, /* one counter against another, with unknown branches between them */
} RateKind;

const char *change_name(Change change);
double rate_value(const Rate *rate); /* NAN when the whole is 0 */
Shift shift_of_rates(const Rate rates[SIDE_COUNT], RateKind kind);
/* One of `value_count` values of a histogram, in the filled slots of each side. */
Shift shift_of_slots(const uint32_t slots[SIDE_COUNT], const uint32_t filled[SIDE_COUNT],
                     size_t value_count);
/* The two-sided p of Fisher's exact test. */
double noise_fisher_exact(const uint32_t hits[SIDE_COUNT], const uint32_t trials[SIDE_COUNT]);
