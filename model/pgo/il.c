#include "model/pgo/il.h"

static const struct {
    uint16_t first, last;
    uint8_t bytes, operand;
} operands[] = {
    {0x0E, 0x13, 1, OPERAND_NUMBER},     {0x1F, 0x1F, 1, OPERAND_NUMBER},
    {0x20, 0x20, 4, OPERAND_NUMBER},     {0x21, 0x21, 8, OPERAND_NUMBER},
    {0x22, 0x22, 4, OPERAND_NUMBER},     {0x23, 0x23, 8, OPERAND_NUMBER},
    {0x27, 0x27, 4, OPERAND_TOKEN},      {0x28, 0x29, 4, OPERAND_SITE},
    {0x2B, 0x37, 1, OPERAND_TARGET},     {0x38, 0x44, 4, OPERAND_TARGET},
    {0x45, 0x45, 4, OPERAND_NUMBER},     {0x6F, 0x6F, 4, OPERAND_SITE},
    {0x70, 0x72, 4, OPERAND_TOKEN},      {0x73, 0x75, 4, OPERAND_SITE},
    {0x79, 0x79, 4, OPERAND_SITE},       {0x7B, 0x81, 4, OPERAND_TOKEN},
    {0x8C, 0x8D, 4, OPERAND_TOKEN},      {0x8F, 0x8F, 4, OPERAND_TOKEN},
    {0xA3, 0xA4, 4, OPERAND_TOKEN},      {0xA5, 0xA5, 4, OPERAND_SITE},
    {0xC2, 0xC2, 4, OPERAND_TOKEN},      {0xC6, 0xC6, 4, OPERAND_TOKEN},
    {0xD0, 0xD0, 4, OPERAND_TOKEN},      {0xDD, 0xDD, 4, OPERAND_TARGET},
    {0xDE, 0xDE, 1, OPERAND_TARGET},     {0xFE06, 0xFE07, 4, OPERAND_TOKEN},
    {0xFE09, 0xFE0E, 2, OPERAND_NUMBER}, {0xFE12, 0xFE12, 1, OPERAND_SITE},
    {0xFE14, 0xFE14, 0, OPERAND_SITE},   {0xFE15, 0xFE15, 4, OPERAND_TOKEN},
    {0xFE16, 0xFE16, 4, OPERAND_SITE},   {0xFE19, 0xFE19, 1, OPERAND_NUMBER},
    {0xFE1C, 0xFE1C, 4, OPERAND_TOKEN},
};

uint32_t il_number(const uint8_t *data, unsigned bytes)
{
    uint32_t value = 0;
    while (bytes-- > 0)
        value = value << 8 | data[bytes];
    return value;
}

IlInstruction il_decode(const MethodIl *il, uint32_t at)
{
    IlInstruction code = {.op = il->code[at++]};
    if (code.op == OP_PREFIX && at < il->size)
        code.op = code.op << 8 | il->code[at++];
    for (size_t i = 0; i < COUNT_OF(operands) && operands[i].first <= code.op; i++) {
        if (code.op <= operands[i].last) {
            code.bytes = operands[i].bytes;
            code.operand = operands[i].operand;
        }
    }
    code.data = il->code + at;
    code.next = (uint64_t)at + code.bytes;
    code.target_count = code.operand == OPERAND_TARGET;
    if (code.op == OP_SWITCH && code.next <= il->size) {
        code.target_count = il_number(code.data, 4);
        code.next += 4 * (uint64_t)code.target_count;
    }
    return code;
}
