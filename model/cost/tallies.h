/* How many events the rows of a call tree are of, how exact their amounts are, and their labels. */
#pragma once

#include "model/cost/branches.h"

typedef struct {
    LabelTally self[SIDE_COUNT], total[SIDE_COUNT];
} TallyPair;

typedef struct {
    TallyPair *by_call, *by_center;
} Tallies;

Tallies tallies_of(const CallTree *tree); /* of a finished one */
void tallies_free(Tallies *tallies);
TallyPair tallies_of_branch(const Tallies *tallies, const Branches *branches, uint32_t branch);

/* Half the width of the 95% confidence interval of an amount; NAN when that is not known. */
double tally_error(double variance);

typedef ARRAY(CallLabel) CallLabels;

/* The subject's labels at and below a center, each once, the largest first. */
CallLabels tallies_labels_below(const CallTree *tree, CenterId center);
