/* The methods whose time for one unit changed beyond noise. */
#pragma once

#include "model/explain/causes.h"

typedef ARRAY(MethodChange) MethodChanges;

typedef struct {
    double threshold;          /* of a unit's time, for a change to matter */
    double allowance;          /* see noise_allowance */
    bool is_one_build;         /* with one command, and without replicates */
    double wholes[SIDE_COUNT]; /* the time of one unit */
} ChangeRules;

typedef struct {
    MethodChanges rows;     /* in no order; a method may have several */
    MethodChanges unsure;   /* large, but in too few bursts or samples to be told from chance */
    MethodChanges withheld; /* between two runs of one build, where the machine could cause them */
} FoundChanges;

/* A neighbour on the same core can double the time of one method, and leave the others. */
#define MACHINE_FACTOR 2.0

/* Marks the costs that got a row. */
FoundChanges changes_find(CostTable *table, const ChangeRules *rules);
void changes_free(FoundChanges *found);
