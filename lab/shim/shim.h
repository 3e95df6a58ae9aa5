/* What clrlens and its JIT shim agree on. */
#pragma once

#define SHIM_FILE "libclrlens-jit.so"

/* Variables of the benchmark process. Without the first, or the last, the shim does nothing. */
#define SHIM_LOG "CLRLENS_SHIM_LOG"       /* the file that gets the lines below */
#define SHIM_METHOD "CLRLENS_SHIM_METHOD" /* the key of the method to mask, in hex */
#define SHIM_MASK "CLRLENS_SHIM_MASK"     /* in hex; bit i decides attempt i */
#define SHIM_PLACES "CLRLENS_SHIM_PLACES" /* if set, also log where each candidate occurs */
#define SHIM_JIT "CLRLENS_SHIM_JIT"       /* load this JIT as it is, in place of the stock one */

/* The lines of the log:
 *   refused REASON
 *   compiled KEY CODE-BYTES    for each compilation during which a listing was written, and then
 *   cse ATTEMPT NUMBER COST SIZE DEFS USES CHOSEN PERFORMED    for each viable candidate, and
 *   from ATTEMPT DEPTH POSITION OFFSET PREVIOUS PATH    for each statement in which a candidate
 *       occurs, at depth 0, and for each method that inlined it. The method's IL starts at POSITION
 *       in PATH. The IL offsets are the statement's and that of the one before it in its block.
 * Weights are in thousandths, since the process's locale is not ours to set. */
#define SHIM_FROM "from "
enum { SHIM_WEIGHT_SCALE = 1000, SHIM_MOST_CANDIDATES = 64 };
