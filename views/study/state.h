/* What the parts of the study view share. */
#pragma once

#include "model/study/attribution.h"
#include "model/study/gates.h"
#include "views/study/gates.h"

typedef enum { ENTRY_GATE, ENTRY_CELL, ENTRY_CHECK, ENTRY_VERDICT } StudyEntryKind;

/* A row. A gate holds its verdicts, its checklist or its cells, and a cell its checklist. */
typedef struct {
    StudyEntryKind kind;
    RowId parent;
    const StudyGate *gate;
    const StudyCell *cell; /* NULL for a matrix as a whole, and outside an attribution gate */
    const char *label;     /* of its cell, or "" */
    const char *name;
    Verdict verdict; /* of a gate that a view judges, only the status */
    double value, low, high;
    CheckKind check;
    Lines detail; /* what its figures leave out */
} StudyEntry;

typedef struct {
    ARRAY(StudyEntry) entries;
    StudyOutcomes outcomes;
    Paths read;     /* of the inputs that its gates show */
    bool reads_all; /* an attribution gate has controls, which no page shows */
} StudyState;

/* Fills in the entries, the outcomes, the verdicts and the warnings. */
bool study_judge(Page *page, Error *error);
/* The cells of the gate at this row, with the last factor across. */
void study_add_matrix(const StudyState *state, RowId gate, Lines *out);
void study_list_entries(Page *page);
