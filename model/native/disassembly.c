#include "model/native/disassembly.h"

#include <capstone/capstone.h>

enum { LONGEST_INSTRUCTION = 15 };

/* Capstone 4 lacks some AVX-512, and resuming inside such an instruction would invent others.
 * EVEX has a fixed layout, so its length is known without its meaning. */
static size_t evex_length(const uint8_t *code, size_t left, InstructionSet machine)
{
    enum { PREFIX = 0x62, MODRM_AT = 5 };
    if (left <= MODRM_AT + 1 || code[0] != PREFIX || (machine == MACHINE_X86 && code[1] < 0xC0))
        return 0;
    unsigned map = code[1] & 7U;
    unsigned opcode = code[4];
    unsigned mode = code[MODRM_AT] >> 6;
    unsigned base = code[MODRM_AT] & 7U;
    if (map == 0 || map == 4 || map == 7)
        return 0;
    bool has_sib = mode != 3 && base == 4;
    bool far = mode == 2 || (mode == 0 && (has_sib ? code[MODRM_AT + 1] & 7U : base) == 5);
    bool has_byte =
        map == 3 || (map == 1 && ((opcode >= 0x70 && opcode <= 0x73) || opcode == 0xC2 ||
                                  (opcode >= 0xC4 && opcode <= 0xC6)));
    size_t length = MODRM_AT + 1U + has_sib + (far ? 4U : mode == 1) + has_byte;
    return length <= left ? length : 0;
}

static void add_bytes(Disassembly *out, Flow flow, uint32_t rva, const uint8_t *code, size_t size)
{
    Text text = {0};
    for (size_t i = 0; i < size; i++)
        text_printf(&text, "%s0x%02x", i ? ", " : "db ", code[i]);
    ARRAY_PUSH(out->instructions, (Instruction){rva, (uint32_t)size, flow, NO_ID,
                                                arena_strdup(&out->arena, text_str(&text))});
    out->counts.undecoded += flow == FLOW_UNDECODED ? (uint32_t)size : 0;
    text_free(&text);
}

/* Microsoft's compiler ends a function with the tables of its switches, which would decode as
 * instructions. One is known by an indexed read of an entry that points back into the function.
 * `origin` is what both call the function's start. Returns where the code ends. */
static size_t end_before_table(const cs_insn *decoded, Slice bytes, size_t next, uint32_t origin,
                               size_t end)
{
    const cs_x86 *x86 = &decoded->detail->x86;
    for (unsigned i = 0; i < x86->op_count; i++) {
        if (x86->operands[i].type != X86_OP_MEM || x86->operands[i].mem.scale != 4)
            continue;
        size_t table = (uint32_t)x86->operands[i].mem.disp - origin;
        if (table < next || table >= end || bytes.len - table < 4)
            continue;
        uint32_t entry = 0;
        for (size_t byte = 4; byte-- > 0;)
            entry = entry << 8 | (uint8_t)bytes.data[table + byte];
        end = entry - origin < table ? table : end;
    }
    return end;
}

static void add_decoded(Disassembly *out, csh capstone, const cs_insn *decoded)
{
    bool loops = decoded->id == X86_INS_LOOP || decoded->id == X86_INS_LOOPE ||
                 decoded->id == X86_INS_LOOPNE;
    Flow flow = cs_insn_group(capstone, decoded, CS_GRP_CALL)            ? FLOW_CALL
                : cs_insn_group(capstone, decoded, CS_GRP_JUMP) || loops ? FLOW_BRANCH
                                                                         : FLOW_NONE;
    const cs_x86 *operands = &decoded->detail->x86;
    bool direct = flow && operands->op_count == 1 && operands->operands[0].type == X86_OP_IMM;
    ARRAY_PUSH(out->instructions,
               (Instruction){(uint32_t)decoded->address, decoded->size, flow,
                             direct ? (uint32_t)operands->operands[0].imm : NO_ID,
                             arena_printf(&out->arena, "%s%s%s", decoded->mnemonic,
                                          *decoded->op_str ? " " : "", decoded->op_str)});
    out->counts.instructions++;
    out->counts.calls += flow == FLOW_CALL;
    out->counts.branches += flow == FLOW_BRANCH;
}

static void decode(Disassembly *out, csh capstone, const NativeModule *module, uint32_t start)
{
    cs_option(capstone, CS_OPT_DETAIL, CS_OPT_ON);
    cs_insn *decoded = cs_malloc(capstone);
    if (!decoded)
        alloc_fail();
    const uint8_t *code = (const uint8_t *)text_str(&out->bytes);
    uint32_t origin = start + (module->machine == MACHINE_X86 ? (uint32_t)module->linked_base : 0);
    size_t at = 0;
    for (size_t end = out->bytes.len, size; at < end; at += size) {
        size_t known_length = evex_length(code + at, end - at, module->machine);
        const uint8_t *next = code + at;
        size_t room = known_length ? known_length : MIN(end - at, (size_t)LONGEST_INSTRUCTION);
        uint64_t address = start + at;
        bool ok = cs_disasm_iter(capstone, &next, &room, &address, decoded) &&
                  (!known_length || decoded->size == known_length);
        size = ok ? decoded->size : MAX(known_length, 1U);
        if (ok) {
            add_decoded(out, capstone, decoded);
            end = end_before_table(decoded, text_slice(&out->bytes), at + size, origin, end);
        } else {
            add_bytes(out, FLOW_UNDECODED, start + (uint32_t)at, code + at, size);
        }
    }
    for (; at < out->bytes.len; at += 4)
        add_bytes(out, FLOW_TABLE, start + (uint32_t)at, code + at, MIN(out->bytes.len - at, 4U));
    cs_free(decoded, 1);
}

Disassembly disassembly_of(NativeModule *module, uint32_t function)
{
    const NativeFunction *known = module->function(module, function);
    Disassembly out = {0};
    out.problem = module->code(module, known->rva, known->size, &out.bytes);
    if (!out.problem && module->machine == MACHINE_OTHER)
        out.problem = "only x86 and x64 code is disassembled";
    csh capstone = 0;
    if (!out.problem &&
        cs_open(CS_ARCH_X86, module->machine == MACHINE_X86 ? CS_MODE_32 : CS_MODE_64, &capstone) !=
            CS_ERR_OK)
        out.problem = "this build of Capstone cannot decode x86";
    if (out.problem)
        return out;
    while (known->size_inferred && slice_ends(text_slice(&out.bytes), "\xCC"))
        text_truncate(&out.bytes, out.bytes.len - 1);
    decode(&out, capstone, module, known->rva);
    cs_close(&capstone);
    return out;
}

void disassembly_free(Disassembly *disassembly)
{
    text_free(&disassembly->bytes);
    ARRAY_FREE(disassembly->instructions);
    arena_free(&disassembly->arena);
}
