/* The rows of a WPA table, and their way into samples. */
#pragma once

#include "loaders/export/export.h"
#include "loaders/io/local_number.h"

/* The last of a row's key columns that is filled. */
typedef enum { LEVEL_NONE, LEVEL_PROCESS, LEVEL_THREAD, LEVEL_MODULE, LEVEL_CODE } RowLevel;

typedef enum {
    CELL_PATH,   /* a whole stack, a function with no stack, or n/a */
    CELL_ROOT,   /* [Root] alone */
    CELL_FRAME,  /* one frame of a tree */
    CELL_ITSELF, /* the self weight of the frame above it */
} CodeCell;

typedef struct {
    uint64_t line;
    LocalNumber weight, seconds;
    uint32_t process; /* NO_ID when idle */
    uint64_t tid;
    NameId module;
    StackId stack;   /* CELL_PATH */
    VersionId frame; /* CELL_FRAME and CELL_ITSELF */
    uint32_t bars;   /* how many "|" come before the frame */
    bool branches;   /* "|- ": it has siblings */
    RowLevel level;
    CodeCell cell;
} WpaRow;

typedef struct {
    ARRAY(WpaRow) rows;
    DecimalMark mark;
    bool is_tree;    /* frames stand one on each row, with inclusive weights */
    bool is_grouped; /* a row with no code is known to be the total of those below it */
    bool has_stacks, has_times;
    double rounding; /* how far a weight can be from the truth */
} WpaRows;

/* Takes totals apart, so that each sample counts once. */
bool wpa_rows_add_samples(const WpaRows *rows, Export *export, Error *error);
