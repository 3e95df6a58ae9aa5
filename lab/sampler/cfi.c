/* elfutils decodes the rules. Its own unwinder cannot hand a frame over to other rules and take the
 * next one back, so they are evaluated here. */
#include "lab/sampler/cfi.h"

#include <dwarf.h>

enum { MOST_OPERANDS = 8 };

typedef struct {
    const StackMemory *stack;
    const Registers *registers;
    uint64_t cfa;
    uint64_t operands[MOST_OPERANDS];
    size_t depth;
} RuleMachine;

static bool push(RuleMachine *machine, uint64_t value)
{
    if (machine->depth == MOST_OPERANDS)
        return false;
    machine->operands[machine->depth++] = value;
    return true;
}

static bool push_register(RuleMachine *machine, uint64_t number, uint64_t offset)
{
    return registers_know(machine->registers, number) &&
           push(machine, machine->registers->value[number] + offset);
}

static bool combine(uint8_t atom, uint64_t *left, uint64_t right)
{
    switch (atom) {
    case DW_OP_plus:
        *left += right;
        return true;
    case DW_OP_minus:
        *left -= right;
        return true;
    case DW_OP_mul:
        *left *= right;
        return true;
    case DW_OP_and:
        *left &= right;
        return true;
    case DW_OP_shl:
        *left <<= right & 63;
        return true;
    case DW_OP_ge:
        *left = (int64_t)*left >= (int64_t)right;
        return true;
    default:
        return false;
    }
}

static bool apply(RuleMachine *machine, const Dwarf_Op *op)
{
    uint8_t atom = op->atom;
    if (atom >= DW_OP_lit0 && atom <= DW_OP_lit31)
        return push(machine, (uint64_t)(atom - DW_OP_lit0));
    if (atom >= DW_OP_const1u && atom <= DW_OP_consts)
        return push(machine, op->number);
    if (atom >= DW_OP_breg0 && atom <= DW_OP_breg31)
        return push_register(machine, (uint64_t)(atom - DW_OP_breg0), op->number);
    if (atom == DW_OP_bregx || atom == DW_OP_regx)
        return push_register(machine, op->number, atom == DW_OP_bregx ? op->number2 : 0);
    if (atom == DW_OP_call_frame_cfa)
        return push(machine, machine->cfa);
    if (!machine->depth)
        return false;
    uint64_t *top = &machine->operands[machine->depth - 1];
    if (atom == DW_OP_deref)
        return stack_memory_word(machine->stack, *top, top);
    if (atom == DW_OP_plus_uconst || atom == DW_OP_stack_value)
        return combine(DW_OP_plus, top, atom == DW_OP_plus_uconst ? op->number : 0);
    return --machine->depth && combine(atom, top - 1, *top);
}

static bool evaluate(RuleMachine *machine, const Dwarf_Op *ops, size_t count, uint64_t *result)
{
    machine->depth = 0;
    for (size_t i = 0; i < count; i++)
        if (!apply(machine, &ops[i]))
            return false;
    *result = machine->depth ? machine->operands[machine->depth - 1] : 0;
    return machine->depth;
}

/* Returns false if the rules say that the caller has no such value. */
static bool restore(RuleMachine *machine, Dwarf_Frame *frame, unsigned number, Registers *caller)
{
    Dwarf_Op room[3];
    Dwarf_Op *ops = NULL;
    size_t count = 0;
    uint64_t value = 0;
    if (dwarf_frame_register(frame, (int)number, room, &ops, &count) != 0)
        return true;
    bool is_value =
        count && (ops[count - 1].atom == DW_OP_stack_value || ops[count - 1].atom == DW_OP_regx);
    if (count && !evaluate(machine, ops, count, &value))
        return true;
    /* An epilogue has popped what lies below the stack pointer, and the rules do not say so. */
    bool is_unchanged = !count || (!is_value && value < machine->registers->value[REGISTER_SP]);
    if (is_unchanged && registers_know(machine->registers, number) && number != REGISTER_PC)
        registers_set(caller, number, machine->registers->value[number]);
    else if (!is_unchanged && (is_value || stack_memory_word(machine->stack, value, &value)))
        registers_set(caller, number, value);
    return count || !ops;
}

UnwindStep cfi_step(Dwarf_Frame *frame, const StackMemory *stack, const Registers *callee,
                    Registers *caller)
{
    RuleMachine machine = {.stack = stack, .registers = callee};
    bool is_signal = false;
    int return_register = dwarf_frame_info(frame, NULL, NULL, &is_signal);
    Dwarf_Op *ops = NULL;
    size_t count = 0;
    if (return_register < 0 || return_register >= REGISTER_COUNT ||
        dwarf_frame_cfa(frame, &ops, &count) != 0 || !evaluate(&machine, ops, count, &machine.cfa))
        return STEP_FAILED;
    caller->known = 0;
    if (!restore(&machine, frame, (unsigned)return_register, caller))
        return STEP_AT_ROOT;
    if (!registers_know(caller, (unsigned)return_register))
        return STEP_FAILED;
    uint64_t return_address = caller->value[return_register];
    for (unsigned number = 0; number < REGISTER_PC; number++)
        if (is_signal || (uint64_t)CALLEE_SAVED_REGISTERS >> number & 1)
            restore(&machine, frame, number, caller);
    registers_set(caller, REGISTER_SP, machine.cfa);
    registers_set(caller, REGISTER_PC, return_address & CODE_ADDRESS_BITS);
    return is_signal ? STEP_TO_INTERRUPTED : STEP_TO_CALLER;
}
