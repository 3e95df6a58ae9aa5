#pragma once

/* In rising order of rank: the status of several verdicts is the highest. */
typedef enum { STATUS_NONE, STATUS_PASS, STATUS_INCONCLUSIVE, STATUS_FAIL } Status;

typedef struct {
    const char *id; /* such as "coverage.require-r2r" */
    Status status;
    const char *reason; /* one sentence, with the figures */
} Verdict;
