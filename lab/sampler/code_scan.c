#include "lab/sampler/code_scan.h"

#include <capstone/capstone.h>

enum { LONGEST_INSTRUCTION = 15, MOST_INSTRUCTIONS = 4000, WORD = 8, LARGEST_FRAME = 1 << 24 };

/* What an instruction does to the stack and frame pointers, or to the way on. */
typedef enum {
    DOES_NOTHING,
    MOVES_SP, /* by `amount` */
    PUSHES_FP,
    POPS_FP,
    SETS_FP_FROM_SP, /* plus `amount` */
    SETS_SP_FROM_FP,
    LEAVES,
    SPOILS_SP,
    SPOILS_FP,
    RETURNS,
    JUMPS_AWAY, /* through a register or memory: a tail call, or a switch */
    ENDS,
} StackEffect;

typedef struct {
    uint64_t address, next, branch; /* each 0 when there is none left to try */
    StackEffect effect;
    int32_t amount;
} ScannedInstruction;

struct CodeScan {
    Memory *code;
    csh capstone;
    cs_insn *decoded; /* NULL where the code is not x64 */
    Map shape_by_address;
    ARRAY(FrameShape) shapes;
    ARRAY(ScannedInstruction) path;
};

CodeScan *code_scan_new(Memory *code)
{
    CodeScan *scan = xcalloc(1, sizeof *scan);
    scan->code = code;
#if defined(__x86_64__)
    if (cs_open(CS_ARCH_X86, CS_MODE_64, &scan->capstone) == CS_ERR_OK) {
        cs_option(scan->capstone, CS_OPT_DETAIL, CS_OPT_ON);
        scan->decoded = cs_malloc(scan->capstone);
    }
#endif
    return scan;
}

void code_scan_forget(CodeScan *scan)
{
    map_free(&scan->shape_by_address);
    scan->shapes.count = 0;
}

void code_scan_free(CodeScan *scan)
{
    if (scan->decoded) {
        cs_free(scan->decoded, 1);
        cs_close(&scan->capstone);
    }
    code_scan_forget(scan);
    ARRAY_FREE(scan->shapes);
    ARRAY_FREE(scan->path);
    free(scan);
}

/* Of the byte that names the operands, with the index and the displacement after it. */
static size_t operand_length(const uint8_t *bytes)
{
    unsigned mode = bytes[0] >> 6;
    bool has_index = mode != 3 && (bytes[0] & 7) == 4;
    bool is_absolute = mode == 0 && (bytes[has_index] & 7) == 5;
    return 1U + has_index + (mode == 1 ? 1 : mode == 2 || is_absolute ? 4 : 0);
}

/* Capstone 4 lacks much of AVX-512, which the JIT uses. None of it moves the stack. */
static size_t vector_length(const uint8_t *bytes)
{
    enum { VEX_2 = 0xC5, VEX_3 = 0xC4, EVEX = 0x62, ZERO_UPPER = 0x77 };
    size_t prefix = bytes[0] == VEX_2 ? 2 : bytes[0] == VEX_3 ? 3 : bytes[0] == EVEX ? 4 : 0;
    unsigned map = bytes[0] == VEX_2 ? 1 : bytes[1] & 7;
    unsigned opcode = bytes[prefix];
    if (!prefix || map == 4) /* APX, which can */
        return 0;
    if (map == 1 && opcode == ZERO_UPPER)
        return prefix + 1;
    bool has_constant =
        map == 3 ||
        (map == 1 && ((opcode >= 0x70 && opcode <= 0x73) || (opcode >= 0xC2 && opcode <= 0xC6)));
    return prefix + 1 + operand_length(bytes + prefix + 1) + has_constant;
}

static bool is_register(const cs_x86_op *operand, x86_reg name)
{
    return operand->type == X86_OP_REG && operand->reg == name;
}

/* Whether the instruction copies the register, plus the amount that it gives. */
static bool copies(const cs_insn *decoded, x86_reg from, int32_t *amount)
{
    const cs_x86_op *source = &decoded->detail->x86.operands[1];
    if (decoded->id != X86_INS_LEA)
        return decoded->id == X86_INS_MOV && is_register(source, from);
    *amount = (int32_t)source->mem.disp;
    return source->mem.base == from && source->mem.index == X86_REG_INVALID;
}

static StackEffect effect_on_registers(const cs_insn *decoded, int32_t *amount)
{
    const cs_x86 *x86 = &decoded->detail->x86;
    const cs_x86_op *first = &x86->operands[0];
    bool is_fp = x86->op_count && is_register(first, X86_REG_RBP);
    bool is_sp = x86->op_count && is_register(first, X86_REG_RSP);
    if (decoded->id == X86_INS_PUSH || decoded->id == X86_INS_PUSHFQ) {
        *amount = -WORD;
        return is_fp ? PUSHES_FP : MOVES_SP;
    }
    if (decoded->id == X86_INS_POP || decoded->id == X86_INS_POPFQ) {
        *amount = WORD;
        return is_fp ? POPS_FP : is_sp ? SPOILS_SP : MOVES_SP;
    }
    if (decoded->id == X86_INS_CMP || decoded->id == X86_INS_TEST || (!is_fp && !is_sp))
        return DOES_NOTHING;
    if (is_fp)
        return copies(decoded, X86_REG_RSP, amount) ? SETS_FP_FROM_SP : SPOILS_FP;
    if ((decoded->id == X86_INS_ADD || decoded->id == X86_INS_SUB) &&
        x86->operands[1].type == X86_OP_IMM) {
        *amount =
            (int32_t)(decoded->id == X86_INS_ADD ? x86->operands[1].imm : -x86->operands[1].imm);
        return MOVES_SP;
    }
    return copies(decoded, X86_REG_RSP, amount)   ? MOVES_SP
           : copies(decoded, X86_REG_RBP, amount) ? SETS_SP_FROM_FP
                                                  : SPOILS_SP;
}

static ScannedInstruction decode(CodeScan *scan, uint64_t address)
{
    uint8_t bytes[LONGEST_INSTRUCTION + 1] = {0};
    size_t size = memory_read(scan->code, address, bytes, LONGEST_INSTRUCTION);
    size_t vector = vector_length(bytes);
    if (vector)
        return (ScannedInstruction){address, .next = address + vector};
    const cs_insn *decoded = scan->decoded;
    ScannedInstruction found = {address, .next = address};
    if (!(bytes[0] | bytes[1]) ||
        !cs_disasm_iter(scan->capstone, &(const uint8_t *){bytes}, &size, &found.next,
                        scan->decoded) ||
        decoded->id == X86_INS_INT3 || decoded->id == X86_INS_UD2 || decoded->id == X86_INS_HLT)
        return (ScannedInstruction){address, .effect = ENDS};
    const cs_x86_op *target = &decoded->detail->x86.operands[0];
    if (decoded->id == X86_INS_RET)
        return (ScannedInstruction){address, .effect = RETURNS};
    if (!cs_insn_group(scan->capstone, decoded, CS_GRP_JUMP)) {
        found.effect =
            decoded->id == X86_INS_LEAVE ? LEAVES : effect_on_registers(decoded, &found.amount);
        return found;
    }
    if (target->type != X86_OP_IMM)
        return (ScannedInstruction){address, .effect = JUMPS_AWAY};
    found.branch = (uint64_t)target->imm;
    found.next = decoded->id == X86_INS_JMP ? 0 : found.next;
    return found;
}

/* The shape before an instruction, from the one after it. */
static FrameShape shape_before(const ScannedInstruction *instruction, FrameShape after)
{
    static const FrameShape unknown = {0};
    StackEffect effect = instruction->effect;
    if (!after.base || abs(after.top) > LARGEST_FRAME || labs(instruction->amount) > LARGEST_FRAME)
        return unknown;
    if (after.base == SHAPE_FROM_FP)
        return effect == SETS_FP_FROM_SP
                   ? (FrameShape){after.top + instruction->amount, after.saved_fp, SHAPE_FROM_SP}
               : effect == POPS_FP || effect == SPOILS_FP || effect == LEAVES ? unknown
                                                                              : after;
    FrameShape before = {after.top + instruction->amount, after.saved_fp, SHAPE_FROM_SP};
    switch (effect) {
    case PUSHES_FP:
        before.saved_fp = after.saved_fp == after.top ? 0 : after.saved_fp;
        return before;
    case POPS_FP:
        before.saved_fp = after.saved_fp ? after.saved_fp : before.top;
        return before;
    case LEAVES:
        return (FrameShape){after.top + WORD, after.top + WORD, SHAPE_FROM_FP};
    case SETS_SP_FROM_FP:
        before.base = SHAPE_FROM_FP;
        return before;
    case MOVES_SP:
        return before;
    case SPOILS_SP:
        return unknown;
    default:
        return after;
    }
}

/* A jump that follows an epilogue leaves the method. So does that of a stub, which has no other. */
static bool is_tail_call(const CodeScan *scan)
{
    size_t count = scan->path.count;
    const ScannedInstruction *before = count > 1 ? &scan->path.items[count - 2] : NULL;
    return before && (before->effect == POPS_FP || before->effect == LEAVES ||
                      (before->effect == MOVES_SP && before->amount > 0));
}

static bool is_stub(const CodeScan *scan, uint64_t jump)
{
    enum { GROUP_5 = 0xFF, JUMP_BY_RIP = 0x25, REX_W = 0x48 };
    uint8_t bytes[2] = {0};
    memory_read(scan->code, jump, bytes, sizeof bytes);
    /* A switch jumps to a register or by an index. The JIT marks a tail call with a prefix. */
    return bytes[0] == REX_W ||
           (bytes[0] == GROUP_5 && (bytes[1] == JUMP_BY_RIP || bytes[1] >> 6 == 1));
}

static void remember(CodeScan *scan, uint64_t address, FrameShape shape)
{
    const FrameShape *last = scan->shapes.count ? &ARRAY_LAST(scan->shapes) : NULL;
    if (!last || memcmp(last, &shape, sizeof shape) != 0)
        ARRAY_PUSH(scan->shapes, shape);
    map_put(&scan->shape_by_address, address, (uint32_t)scan->shapes.count - 1);
}

/* Depth first, until the path leads to an address whose shape it gives. */
static FrameShape find_way_out(CodeScan *scan, uint64_t address, Map *seen)
{
    while (seen->count < MOST_INSTRUCTIONS) {
        uint32_t known = map_get(&scan->shape_by_address, address);
        if (known != NO_ID && scan->shapes.items[known].base)
            return scan->shapes.items[known];
        if (known == NO_ID && map_get(seen, address) == NO_ID) {
            map_put(seen, address, 0);
            ScannedInstruction found = decode(scan, address);
            ARRAY_PUSH(scan->path, found);
            if (found.effect == RETURNS ||
                (found.effect == JUMPS_AWAY && (is_tail_call(scan) || is_stub(scan, address))))
                return (FrameShape){WORD, 0, SHAPE_FROM_SP};
        }
        while (scan->path.count && !ARRAY_LAST(scan->path).next && !ARRAY_LAST(scan->path).branch)
            scan->path.count--;
        if (!scan->path.count)
            break;
        /* A branch forward is often to code that throws, so the next instruction comes first. */
        ScannedInstruction *last = &ARRAY_LAST(scan->path);
        uint64_t *way = last->next ? &last->next : &last->branch;
        address = *way;
        *way = 0;
    }
    return (FrameShape){0};
}

FrameShape code_scan_shape(CodeScan *scan, uint64_t address)
{
    uint32_t known = map_get(&scan->shape_by_address, address);
    if (known != NO_ID || !scan->decoded)
        return known != NO_ID ? scan->shapes.items[known] : (FrameShape){0};
    Map seen = {0};
    scan->path.count = 0;
    memory_forget(scan->code);
    FrameShape shape = find_way_out(scan, address, &seen);
    for (size_t i = scan->path.count; shape.base && i-- > 0;) {
        shape = shape_before(&scan->path.items[i], shape);
        if (shape.base)
            remember(scan, scan->path.items[i].address, shape);
    }
    if (!shape.base)
        remember(scan, address, shape);
    map_free(&seen);
    return shape;
}

bool code_scan_follows_call(Memory *code, uint64_t address)
{
    enum { DIRECT = 0xE8, GROUP_5 = 0xFF, LONGEST = 7 };
    uint8_t bytes[LONGEST + 1] = {0};
    if (memory_read(code, address - LONGEST, bytes, LONGEST) != LONGEST)
        return false;
#if defined(__aarch64__)
    return bytes[6] >> 2 == 0x25 || (bytes[6] == 0xD6 && bytes[5] == 0x3F); /* bl, blr */
#endif
    for (size_t at = 0; at + 1 < LONGEST; at++)
        if (bytes[at] == GROUP_5 && (bytes[at + 1] >> 3 & 7) == 2 &&
            at + 1 + operand_length(bytes + at + 1) == LONGEST)
            return true;
    return bytes[LONGEST - 5] == DIRECT;
}

uint64_t code_scan_call_target(Memory *code, uint64_t return_address)
{
    uint8_t bytes[5] = {0};
    int32_t distance = 0;
    memory_read(code, return_address - sizeof bytes, bytes, sizeof bytes);
    memcpy(&distance, bytes + 1, sizeof distance);
    return bytes[0] == 0xE8 ? return_address + (uint64_t)(int64_t)distance : 0;
}

bool code_scan_follows_patchpoint(Memory *code, uint64_t address)
{
    /* lea rdi, [rbp - counter]; then mov esi, IL offset, or xor esi, esi; then call */
    static const struct {
        size_t before;
        const char *start;
    } forms[] = {
        {14, "\x48\x8D\x7D"}, {17, "\x48\x8D\xBD"}, {11, "\x48\x8D\x7D"}, {14, "\x48\x8D\xBD"}};
    enum { LONGEST = 17 };
    char bytes[LONGEST];
    if (memory_read(code, address - LONGEST, bytes, LONGEST) != LONGEST ||
        bytes[LONGEST - 5] != '\xE8')
        return false;
    for (size_t i = 0; i < COUNT_OF(forms); i++)
        if (memcmp(bytes + LONGEST - forms[i].before, forms[i].start, 3) == 0 &&
            (i < 2 ? bytes[LONGEST - 10] == '\xBE'
                   : memcmp(bytes + LONGEST - 7, "\x33\xF6", 2) == 0))
            return true;
    return false;
}
