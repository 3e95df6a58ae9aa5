/* The updates of a profile over time. */
#pragma once

#include <stdbool.h>

#include "model/core/arena.h"
#include "model/core/array.h"

/* Moments are seconds since 1970, in UTC. */
#define NO_MOMENT INT64_MIN

typedef struct {
    int64_t moment;
    const char *source;
    bool is_latest; /* it was then or earlier, as with a commit */
} Dated;

#define UNDATED ((Dated){.moment = NO_MOMENT})

typedef struct {
    const char *commit, *title; /* NULL outside git */
    const char *name;           /* of the profile; NULL when it is not at hand */
    const char *version;        /* that was pinned; NULL without a pin */
    Dated date;
    const char *sha256;
    const char *collection; /* how it was collected, in a few words */
    const char *change;     /* how that differs from the one before; NULL when it does not */
    const char *unsaid;     /* what either does not say of it, as in "OS, architecture"; or NULL */
    bool is_compared;       /* its profile and the one before were both read */
    const char *problem;    /* why the profile could not be read */
    double methods, with_data, similarity; /* each NAN when unknown */
} ProfileUpdate;

/* A zeroed history is empty. */
typedef struct {
    Arena arena;
    ARRAY(ProfileUpdate) updates; /* oldest first */
    bool is_cut;                  /* older ones were left out */
    bool is_shallow;              /* the clone lacks older commits */
} ProfileHistory;

/* What git says about a profile's file, or about a pin. */
typedef struct {
    const char *path;   /* of the profile; NULL for a pin */
    const char *commit; /* that last changed it; NULL when the file differs from every commit */
    int64_t committed;
    const char *head; /* the consuming build */
    int64_t head_committed;
    ProfileHistory history; /* for a file, only if it was asked for */
} GitFacts;

typedef ARRAY(GitFacts) GitFactsList;

/* Adds an update that has only unknowns, for the caller to fill. */
ProfileUpdate *history_add(ProfileHistory *history, Dated date);
void history_free(ProfileHistory *history);
void git_facts_free(GitFactsList *list);
