#include "lab/sampler/unwind.h"

#include "lab/sampler/cfi.h"
#include "lab/sampler/code_scan.h"
#include "loaders/clr/address_space.h"

enum { WORD = 8, FARTHEST_SEARCH = 16384, LARGEST_ROUTINE = 1 << 16, MOST_SITES = 1 << 17 };
#define SITE_LIFE_NS UINT64_C(30000000000)

/* What is known of one address. */
typedef struct {
    Dwarf_Frame *rules; /* NULL outside ELF files */
    bool follows_call, follows_patchpoint;
} UnwindSite;

typedef struct {
    uint64_t pc, sp;
} WalkedFrame;

typedef ARRAY(WalkedFrame) WalkedFrames;

struct Unwinder {
    Mappings *mappings;
    Memory *code;
    CodeScan *scan;
    Map site_by_address;
    ARRAY(UnwindSite) sites;
    uint64_t stale_from;
    /* A thread's outer frames seldom change, so each stack's last walk is kept, outermost first. */
    Map walk_by_region;
    ARRAY(WalkedFrames) last_walks;
    WalkedFrames inner; /* of the present walk, innermost first */
};

Unwinder *unwinder_new(Mappings *mappings, Memory *code)
{
    Unwinder *unwinder = xcalloc(1, sizeof *unwinder);
    *unwinder = (Unwinder){.mappings = mappings, .code = code, .scan = code_scan_new(code)};
    return unwinder;
}

static void forget_sites(Unwinder *unwinder)
{
    for (size_t i = 0; i < unwinder->sites.count; i++)
        free(unwinder->sites.items[i].rules);
    ARRAY_FREE(unwinder->sites);
    map_free(&unwinder->site_by_address);
    code_scan_forget(unwinder->scan);
    for (size_t i = 0; i < unwinder->last_walks.count; i++)
        ARRAY_FREE(unwinder->last_walks.items[i]);
    ARRAY_FREE(unwinder->last_walks);
    map_free(&unwinder->walk_by_region);
}

void unwinder_free(Unwinder *unwinder)
{
    forget_sites(unwinder);
    code_scan_free(unwinder->scan);
    ARRAY_FREE(unwinder->inner);
    free(unwinder);
}

static UnwindSite site_at(Unwinder *unwinder, uint64_t address, bool is_return)
{
    uint64_t key = address * 2 + is_return;
    uint32_t known = map_get(&unwinder->site_by_address, key);
    if (known != NO_ID)
        return unwinder->sites.items[known];
    memory_forget(unwinder->code);
    UnwindSite site = {.follows_call =
                           is_return && code_scan_follows_call(unwinder->code, address)};
    site.follows_patchpoint =
        site.follows_call && code_scan_follows_patchpoint(unwinder->code, address);
    const CodeMapping *mapping = mappings_find(unwinder->mappings, address);
    /* Without sight of the code, any address could be in a new mapping. */
    if (!mapping && (!is_return || site.follows_call || unwinder->code->fd < 0) &&
        mappings_refresh(unwinder->mappings))
        mapping = mappings_find(unwinder->mappings, address);
    if (!mapping)
        return site;
    if (mapping->elf)
        site.rules = elf_file_frame(mapping->elf, address - is_return - mapping->bias);
    map_put(&unwinder->site_by_address, key, (uint32_t)unwinder->sites.count);
    ARRAY_PUSH(unwinder->sites, site);
    return site;
}

static bool is_code(Unwinder *unwinder, uint64_t address)
{
    return mappings_find(unwinder->mappings, address) ||
           site_at(unwinder, address, true).follows_call ||
           mappings_find(unwinder->mappings, address);
}

/* A signal handler returns to code that made no call. */
static bool is_return_address(Unwinder *unwinder, uint64_t address)
{
    UnwindSite site = site_at(unwinder, address, true);
    bool is_signal = false;
    return site.follows_call ||
           (site.rules && dwarf_frame_info(site.rules, NULL, NULL, &is_signal) >= 0 && is_signal);
}

static bool step_by_shape(FrameShape shape, const StackMemory *stack, const Registers *callee,
                          Registers *caller)
{
    unsigned base = shape.base == SHAPE_FROM_FP ? REGISTER_FP : REGISTER_SP;
    if (!shape.base || !registers_know(callee, base))
        return false;
    uint64_t top = callee->value[base] + (uint64_t)(int64_t)shape.top;
    uint64_t fp = callee->value[REGISTER_FP];
    uint64_t pc = 0;
    if (top <= callee->value[REGISTER_SP] || !stack_memory_word(stack, top - WORD, &pc) ||
        (shape.saved_fp && !stack_memory_word(stack, top - (uint64_t)shape.saved_fp, &fp)))
        return false;
    caller->known = 0;
    registers_set(caller, REGISTER_SP, top);
    registers_set(caller, REGISTER_PC, pc & CODE_ADDRESS_BITS);
    if (shape.saved_fp || registers_know(callee, REGISTER_FP))
        registers_set(caller, REGISTER_FP, fp);
    return true;
}

static const FrameShape usual_shape = {2 * WORD, 2 * WORD, SHAPE_FROM_FP};

/* Whether the slot holds a saved frame pointer and a return address. */
static bool holds_frame_record(Unwinder *unwinder, const StackMemory *stack, uint64_t slot,
                               uint64_t *fp)
{
    uint64_t pc = 0;
    return stack_memory_word(stack, slot, fp) && *fp > slot && *fp % WORD == 0 &&
           stack_memory_word(stack, slot + WORD, &pc) && mappings_find(unwinder->mappings, pc) &&
           site_at(unwinder, pc, true).follows_call;
}

/* An OSR method's frame seems to be called by its own Tier-0 code. That code's frame lies above it,
 * and saved the same frame pointer beside the true return address. */
static void skip_replaced_frame(Unwinder *unwinder, const StackMemory *stack, Registers *caller)
{
    uint64_t from = caller->value[REGISTER_SP];
    uint64_t until = MIN(caller->value[REGISTER_FP], from + FARTHEST_SEARCH);
    for (uint64_t slot = from, fp = 0; slot < until; slot += WORD) {
        if (!holds_frame_record(unwinder, stack, slot, &fp) || fp != caller->value[REGISTER_FP])
            continue;
        Registers replaced = *caller;
        replaced.value[REGISTER_FP] = slot;
        step_by_shape(usual_shape, stack, &replaced, caller);
        return;
    }
}

/* An earlier call of the same code can have left its return address in the present one's frame. */
static bool leads_to_a_caller(Unwinder *unwinder, const StackMemory *stack, const Registers *frame)
{
    UnwindSite site = site_at(unwinder, frame->value[REGISTER_PC], true);
    Registers caller = {0};
    return site.rules && cfi_step(site.rules, stack, frame, &caller) == STEP_TO_CALLER &&
           is_return_address(unwinder, caller.value[REGISTER_PC]);
}

/* For hand-written code that has no usable rules, as when OpenSSL keeps its frame's address below
 * the stack pointer, where the kernel copies nothing. The stack is searched for a call to this
 * code. */
static bool step_by_search(Unwinder *unwinder, const StackMemory *stack, const Registers *callee,
                           Registers *caller)
{
    uint64_t pc = callee->value[REGISTER_PC];
    const CodeMapping *home = mappings_find(unwinder->mappings, pc);
    uint64_t nearest = LARGEST_ROUTINE;
    bool is_sound = false;
    uint64_t from = callee->value[REGISTER_SP];
    uint64_t word = 0;
    for (uint64_t slot = from; home && home->elf && slot < from + FARTHEST_SEARCH &&
                               stack_memory_word(stack, slot, &word);
         slot += WORD) {
        uint64_t distance = word >= home->start && word < home->end
                                ? pc - code_scan_call_target(unwinder->code, word)
                                : LARGEST_ROUTINE;
        if (distance > nearest || distance == LARGEST_ROUTINE || (distance == nearest && is_sound))
            continue;
        Registers found = {0};
        registers_set(&found, REGISTER_SP, slot + WORD);
        registers_set(&found, REGISTER_PC, word);
        is_sound = leads_to_a_caller(unwinder, stack, &found);
        if (distance < nearest || is_sound)
            *caller = found;
        nearest = distance;
    }
    return nearest < LARGEST_ROUTINE;
}

static UnwindStep step(Unwinder *unwinder, const StackMemory *stack, const Registers *callee,
                       bool is_return, Registers *caller)
{
    uint64_t pc = callee->value[REGISTER_PC];
    UnwindSite site = site_at(unwinder, pc, is_return);
    UnwindStep by_rules = site.rules ? cfi_step(site.rules, stack, callee, caller) : STEP_FAILED;
    if (by_rules == STEP_AT_ROOT || by_rules == STEP_TO_INTERRUPTED ||
        (by_rules == STEP_TO_CALLER && is_code(unwinder, caller->value[REGISTER_PC]) &&
         caller->value[REGISTER_SP] + !is_return > callee->value[REGISTER_SP]))
        return by_rules;
    if (step_by_shape(code_scan_shape(unwinder->scan, pc), stack, callee, caller) &&
        is_return_address(unwinder, caller->value[REGISTER_PC]))
        return STEP_TO_CALLER;
    if (!step_by_shape(usual_shape, stack, callee, caller) ||
        !is_code(unwinder, caller->value[REGISTER_PC])) {
        if (!is_return)
            return step_by_search(unwinder, stack, callee, caller) ? STEP_TO_CALLER : STEP_FAILED;
        bool has_no_frame = registers_know(callee, REGISTER_FP) && !callee->value[REGISTER_FP];
        return has_no_frame && !site.rules ? STEP_AT_ROOT : STEP_FAILED;
    }
    if (site_at(unwinder, caller->value[REGISTER_PC], true).follows_patchpoint)
        skip_replaced_frame(unwinder, stack, caller);
    return STEP_TO_CALLER;
}

/* Goes on along the kernel's chain, if that passes through the frame `fp`. True at the root. */
static bool follow_chain(Unwinder *unwinder, const StackMemory *stack, uint64_t first_fp,
                         uint64_t fp, Cursor chain, Addresses *out)
{
    cursor_u64(&chain); /* the leaf */
    for (uint64_t at = first_fp; at != fp; cursor_u64(&chain))
        if (chain.failed || !stack_memory_word(stack, at, &at))
            return false;
    while (cursor_left(&chain)) {
        uint64_t address = cursor_u64(&chain);
        if (!is_code(unwinder, address))
            break;
        if (!site_at(unwinder, address, true).follows_patchpoint)
            ARRAY_PUSH(*out, address);
    }
    const CodeMapping *last = mappings_find(unwinder->mappings, ARRAY_LAST(*out));
    return last && last->role == MAPPING_STARTS_THREADS;
}

/* The frames of this stack's last walk whose return addresses are still in their places. */
static WalkedFrames *unchanged_frames(Unwinder *unwinder, const StackMemory *stack, uint64_t sp)
{
    enum { REGION = 1 << 18 };
    uint32_t *id = map_slot(&unwinder->walk_by_region, sp / REGION);
    if (*id == NO_ID) {
        *id = (uint32_t)unwinder->last_walks.count;
        ARRAY_PUSH(unwinder->last_walks, (WalkedFrames){0});
    }
    WalkedFrames *walk = &unwinder->last_walks.items[*id];
    size_t count = 0;
    for (uint64_t word = 0; count < walk->count &&
                            stack_memory_word(stack, walk->items[count].sp - WORD, &word) &&
                            word == walk->items[count].pc;)
        count++;
    walk->count = count;
    return walk;
}

/* Whether the walk has come to one of those frames. Drops the ones that it has passed. */
static bool reaches(WalkedFrames *outer, WalkedFrame frame)
{
    while (outer->count && ARRAY_LAST(*outer).sp < frame.sp)
        outer->count--;
    return outer->count && ARRAY_LAST(*outer).sp == frame.sp && ARRAY_LAST(*outer).pc == frame.pc;
}

void unwinder_walk(Unwinder *unwinder, Registers registers, const StackMemory *stack, Cursor chain,
                   Addresses *out)
{
    uint64_t now = clock_ns();
    if (now > unwinder->stale_from || unwinder->sites.count > MOST_SITES) {
        forget_sites(unwinder);
        unwinder->stale_from = now + SITE_LIFE_NS;
    }
    uint64_t first_fp = registers.value[REGISTER_FP];
    UnwindStep last = STEP_TO_INTERRUPTED;
    WalkedFrames *outer = unchanged_frames(unwinder, stack, registers.value[REGISTER_SP]);
    WalkedFrames *inner = &unwinder->inner;
    inner->count = 0;
    bool has_joined = false;
    while (out->count < DEEPEST_STACK) {
        WalkedFrame frame = {registers.value[REGISTER_PC], registers.value[REGISTER_SP]};
        has_joined = last == STEP_TO_CALLER && reaches(outer, frame) &&
                     out->count + outer->count <= DEEPEST_STACK;
        if (has_joined)
            break;
        ARRAY_PUSH(*out, frame.pc);
        ARRAY_PUSH(*inner, frame);
        Registers caller = {0};
        last = step(unwinder, stack, &registers, last == STEP_TO_CALLER, &caller);
        if (last == STEP_FAILED || last == STEP_AT_ROOT)
            break;
        registers = caller;
    }
    outer->count = has_joined ? outer->count : 0;
    for (size_t i = outer->count; i-- > 0;)
        ARRAY_PUSH(*out, outer->items[i].pc);
    bool is_at_root = has_joined || last == STEP_AT_ROOT;
    for (size_t i = inner->count; is_at_root && i-- > 0;)
        ARRAY_PUSH(*outer, inner->items[i]);
    bool is_whole =
        is_at_root ||
        (last == STEP_FAILED && chain.size && registers_know(&registers, REGISTER_FP) &&
         follow_chain(unwinder, stack, first_fp, registers.value[REGISTER_FP], chain, out));
    if (!is_whole)
        ARRAY_PUSH(*out, ADDRESS_OF_CUT);
}
