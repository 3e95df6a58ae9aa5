/* x86 and x64 code as instructions, by Capstone. */
#pragma once

#include "model/native/module.h"

typedef enum { FLOW_NONE, FLOW_CALL, FLOW_BRANCH, FLOW_UNDECODED, FLOW_TABLE } Flow;

typedef struct {
    uint32_t rva, size;
    Flow flow;
    uint32_t target; /* of a direct call or branch; NO_ID otherwise */
    const char *text;
} Instruction;

typedef struct {
    uint32_t instructions, calls, branches;
    uint32_t undecoded; /* bytes; with any, the other counts are incomplete */
} CodeCounts;

typedef struct {
    const char *problem; /* why there is none; NULL otherwise */
    Text bytes;
    ARRAY(Instruction) instructions;
    CodeCounts counts;
    Arena arena;
} Disassembly;

Disassembly disassembly_of(NativeModule *module, uint32_t function);
void disassembly_free(Disassembly *disassembly);
