/* Finds the shape of a frame from its x64 code, by following that code to a return. The runtime
 * publishes no unwind rules, and frame pointers alone skip the caller of a method that has no
 * frame, is in its prologue or epilogue, or was replaced on the stack. */
#pragma once

#include "lab/sampler/memory.h"
#include "model/core/array.h"
#include "model/core/map.h"

typedef enum { SHAPE_UNKNOWN, SHAPE_FROM_SP, SHAPE_FROM_FP } ShapeBase;

/* The frame's top is the caller's stack pointer, just above the return address. */
typedef struct {
    int32_t top;      /* from the base register */
    int32_t saved_fp; /* how far below the top; 0 while the register still holds it */
    ShapeBase base;
} FrameShape;

typedef struct CodeScan CodeScan;

NEVER_NULL CodeScan *code_scan_new(Memory *code);
void code_scan_free(CodeScan *scan);
FrameShape code_scan_shape(CodeScan *scan, uint64_t address);
void code_scan_forget(CodeScan *scan); /* since code can be freed, and its place used again */

bool code_scan_follows_call(Memory *code, uint64_t address);
uint64_t code_scan_call_target(Memory *code,
                               uint64_t return_address); /* 0 unless the call is direct */
/* Whether Tier-0 code goes on here after it has asked to be replaced on the stack. */
bool code_scan_follows_patchpoint(Memory *code, uint64_t address);
