/* Single instructions of IL. */
#pragma once

#include "model/pgo/assemblies.h"

enum {
    OP_NOP = 0x00,
    OP_LDC_MINUS_1 = 0x15,
    OP_LDC_0 = 0x16,
    OP_LDC_8 = 0x1E,
    OP_LDC_BYTE = 0x1F,
    OP_LDC_I4 = 0x20,
    OP_LDC_I8 = 0x21,
    OP_LDC_R4 = 0x22,
    OP_LDC_R8 = 0x23,
    OP_POP = 0x26,
    OP_JMP = 0x27,
    OP_CALL = 0x28,
    OP_RET = 0x2A,
    OP_BR_S = 0x2B,
    OP_BR = 0x38,
    OP_SWITCH = 0x45,
    OP_CALLVIRT = 0x6F,
    OP_LDSTR = 0x72,
    OP_NEWOBJ = 0x73,
    OP_THROW = 0x7A,
    OP_LDTOKEN = 0xD0,
    OP_ENDFINALLY = 0xDC,
    OP_LEAVE = 0xDD,
    OP_LEAVE_S = 0xDE,
    OP_PREFIX = 0xFE,
    OP_ENDFILTER = 0xFE11,
    OP_TAIL = 0xFE14,
    OP_RETHROW = 0xFE1A,
};

typedef enum { OPERAND_NONE, OPERAND_NUMBER, OPERAND_TOKEN, OPERAND_SITE, OPERAND_TARGET } Operand;

typedef struct {
    unsigned op, bytes;
    Operand operand;
    const uint8_t *data; /* of the operand */
    uint32_t target_count;
    uint64_t next;
} IlInstruction;

/* It runs past the end when `next` exceeds the size. */
IlInstruction il_decode(const MethodIl *il, uint32_t at);
uint32_t il_number(const uint8_t *data, unsigned bytes); /* little-endian */
