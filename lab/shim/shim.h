/* What clrlens and its JIT shim agree on. */
#pragma once

#define SHIM_FILE "libclrlens-jit.so"

/* Variables of the benchmark process. Without the first, or the last, the shim does nothing. */
#define SHIM_LOG "CLRLENS_SHIM_LOG"       /* the file that gets the lines below */
#define SHIM_METHOD "CLRLENS_SHIM_METHOD" /* the key of the method to mask, in hex */
#define SHIM_MASK "CLRLENS_SHIM_MASK"     /* in hex; bit i decides attempt i */
#define SHIM_JIT "CLRLENS_SHIM_JIT"       /* load this JIT as it is, in place of the stock one */

/* The lines of the log:
 *   refused REASON
 *   compiled KEY CODE-BYTES    for each compilation during which a listing was written, and then
 *   cse ATTEMPT NUMBER COST SIZE DEFS USES CHOSEN PERFORMED    for each viable candidate.
 * Weights are in thousandths, since the process's locale is not ours to set. */
enum { SHIM_WEIGHT_SCALE = 1000, SHIM_MOST_CANDIDATES = 64 };
