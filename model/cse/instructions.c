#include "model/cse/instructions.h"

#include <ctype.h>
#include <string.h>

#include "model/cse/listing.h"
#include "model/cse/listing_loops.h"

typedef struct {
    CseInstruction shown;
    Slice operation; /* with the target of a call; empty for a plain load */
    bool loads;      /* from other than the stack */
    const char *key; /* equal for instructions that differ only in where their values live */
} ListedInstruction;

typedef ARRAY(ListedInstruction) ListedInstructions;

static bool is_among(Slice word, const char *const *words)
{
    while (*words && !slice_is(word, *words))
        words++;
    return *words != NULL;
}

/* A register, a label or a constant's slot. All but x64's oldest registers have a number. */
static bool is_renamable(Slice word)
{
    static const char *const registers[] = {"rax", "rbx", "rcx", "rdx", "rsi", "rdi", "rbp",
                                            "eax", "ebx", "ecx", "edx", "esi", "edi", "ebp",
                                            "ax",  "bx",  "cx",  "dx",  "si",  "di",  "al",
                                            "bl",  "cl",  "dl",  "sil", "dil", "bpl", NULL};
    bool has_digit = false;
    for (size_t i = 0; i < word.len; i++)
        has_digit |= isdigit((unsigned char)word.data[i]) != 0;
    return !isdigit((unsigned char)word.data[0]) && (has_digit || is_among(word, registers));
}

static void add_without_names(Slice operands, Text *out)
{
    while (operands.len) {
        size_t len = 0;
        while (len < operands.len &&
               (isalnum((unsigned char)operands.data[len]) || operands.data[len] == '_'))
            len++;
        Slice word = slice_until(operands, MAX(len, 1));
        operands = slice_from(operands, word.len);
        if (slice_is(word, "SHORT"))
            operands = slice_trim(operands);
        else
            text_add_slice(out, len && is_renamable(word) ? slice_of("_") : word);
    }
}

/* Such as "qword ptr [rbp-0x30]". rbp can be an ordinary register, but then hardly with a minus. */
static size_t find_stack_slot(Slice operands)
{
    static const char *const slots[] = {"[rsp", "[rbp-", "[sp", "[fp"};
    size_t at = operands.len;
    for (size_t i = 0; i < COUNT_OF(slots); i++)
        at = MIN(at, slice_find(operands, slots[i]));
    return at;
}

static void add_instruction(Slice line, unsigned loops, ListedInstructions *out, Arena *arena)
{
    static const char *const copies[] = {"mov", "movaps", "vmovaps", "fmov", NULL};
    static const char *const loads[] = {"mov",    "movsd", "vmovsd", "movss", "vmovss", "vmovups",
                                        "movups", "movzx", "movsx",  "ldr",   NULL};
    static const char *const ignored[] = {"align", "nop", "push", "pop", "jmp", NULL};
    Slice operands = slice_trim(line);
    Slice mnemonic = slice_take_until(&operands, " ");
    operands = slice_trim(operands);
    size_t slot = find_stack_slot(operands);
    bool calls = slice_is(mnemonic, "call") || slice_is(mnemonic, "bl");
    Text key = {0};
    if (calls)
        text_add_slice(&key, operands);
    else
        add_without_names(slice_until(operands, slot), &key);
    bool copies_register = is_among(mnemonic, copies) && slice_is(text_slice(&key), "_, _");
    if (!copies_register && !is_among(mnemonic, ignored) && !slice_starts(operands, "rsp")) {
        const char *text = arena_printf(arena, "%.*s%s%.*s", (int)mnemonic.len, mnemonic.data,
                                        operands.len ? " " : "", (int)operands.len, operands.data);
        bool reads = slice_find(operands, "[") < operands.len && !calls &&
                     !slice_is(mnemonic, "lea") &&
                     (!is_among(mnemonic, loads) || slice_ends(operands, "]"));
        Slice callee = slice_from(operands, slice_starts(operands, "["));
        Slice operation = calls ? slice_of(arena_printf(arena, "call %.*s",
                                                        (int)slice_find(callee, "("), callee.data))
                                : mnemonic;
        /* A layout can reverse any condition. */
        if (slice_starts(mnemonic, "j"))
            operation = mnemonic = slice_of("branch");
        bool only_moves = is_among(mnemonic, loads) && (reads || slot < operands.len);
        ARRAY_PUSH(*out,
                   (ListedInstruction){{text, loops},
                                       slice_until(operation, only_moves ? 0 : operation.len),
                                       reads && slot == operands.len,
                                       arena_printf(arena, "%u %.*s %s", loops, (int)mnemonic.len,
                                                    mnemonic.data, text_str(&key))});
    }
    text_free(&key);
}

static ListedInstructions read_instructions(Slice listing, Slices *keys, Arena *arena)
{
    ListedInstructions all = {0};
    Slices lines = {0};
    listing_code_lines(listing, &lines);
    unsigned *loops = listing_loops_count(&lines);
    for (size_t i = 0; i < lines.count && !slice_starts(lines.items[i], "RWD"); i++)
        if (listing_is_instruction(lines.items[i]))
            add_instruction(lines.items[i], loops[i], &all, arena);
    for (size_t i = 0; i < all.count; i++)
        ARRAY_PUSH(*keys, slice_of(all.items[i].key));
    free(loops);
    ARRAY_FREE(lines);
    return all;
}

/* Leaves those that only one side has, wherever they stand within their loops. */
static void keep_differences(ListedInstructions sides[2], const Slices keys[2])
{
    DiffLines diff = {0};
    size_t seen[2] = {0};
    line_diff(&keys[0], &keys[1], &diff);
    sides[0].count = sides[1].count = 0;
    for (size_t i = 0; i < diff.count; i++) {
        for (size_t side = 0; side < 2; side++) {
            if (diff.items[i].sign == "-+"[side])
                sides[side].items[sides[side].count++] = sides[side].items[seen[side]];
            seen[side] += diff.items[i].sign != "+-"[side];
        }
    }
    for (size_t i = 0; i < sides[0].count; i++) {
        ListedInstruction *removed = &sides[0].items[i];
        for (size_t at = 0; at < sides[1].count && removed->key; at++)
            if (sides[1].items[at].key && strcmp(sides[1].items[at].key, removed->key) == 0)
                removed->key = sides[1].items[at].key = NULL;
    }
    ARRAY_FREE(diff);
}

static CseInstructions shown_of(const ListedInstructions *side, Arena *arena)
{
    CseInstruction *items = arena_alloc(arena, (side->count + 1) * sizeof *items);
    size_t count = 0;
    for (size_t i = 0; i < side->count; i++)
        if (side->items[i].key)
            items[count++] = side->items[i].shown;
    return (CseInstructions){items, count};
}

static bool does(const ListedInstruction *instruction, Slice operation, unsigned loops)
{
    return instruction->key && instruction->shown.loops == loops &&
           (slice_is(operation, "load") ? instruction->loads
                                        : slice_equal(instruction->operation, operation));
}

static void add_if_saved(const ListedInstructions sides[2], size_t first, Slice operation,
                         Text *out)
{
    unsigned loops = sides[0].items[first].shown.loops;
    long saved = 0;
    for (size_t side = 0; side < 2; side++) {
        for (size_t i = 0; i < sides[side].count; i++) {
            if (!does(&sides[side].items[i], operation, loops))
                continue;
            if (!side && i < first)
                return; /* told already */
            saved += side ? -1 : 1;
        }
    }
    if (saved <= 0 || !operation.len || !does(&sides[0].items[first], operation, loops))
        return;
    text_separate(out, ", ");
    if (saved > 1)
        text_printf(out, "%ld ", saved);
    text_add_slice(out, operation);
}

/* Only of the innermost loop in which it saves anything, which is what counts. */
static const char *saved_of(const ListedInstructions sides[2], Arena *arena)
{
    Text saved = {0};
    unsigned loops = 0;
    for (size_t i = 0; i < sides[0].count; i++)
        loops = MAX(loops, sides[0].items[i].shown.loops + 1);
    while (loops-- && !saved.len) {
        for (size_t i = 0; i < sides[0].count; i++) {
            if (sides[0].items[i].shown.loops != loops)
                continue;
            add_if_saved(sides, i, slice_of("load"), &saved);
            add_if_saved(sides, i, sides[0].items[i].operation, &saved);
        }
    }
    const char *kept = arena_strdup(arena, text_str(&saved));
    text_free(&saved);
    return kept;
}

CseCodeChange cse_instructions_between(Slice without, Slice with, Arena *arena)
{
    Slices keys[2] = {{0}};
    ListedInstructions sides[] = {read_instructions(without, &keys[0], arena),
                                  read_instructions(with, &keys[1], arena)};
    keep_differences(sides, keys);
    CseCodeChange change = {NO_ID, NO_ID, shown_of(&sides[0], arena), shown_of(&sides[1], arena),
                            saved_of(sides, arena)};
    for (size_t side = 0; side < 2; side++) {
        ARRAY_FREE(sides[side]);
        ARRAY_FREE(keys[side]);
    }
    return change;
}

static bool is_listed(const CseExperiment *experiment)
{
    return experiment->compiled && experiment->has_mask && experiment->code.hash;
}

static void choose_pair(const CseBenchmark *benchmark, uint64_t bit, uint32_t pair[2])
{
    const CseExperiment *all = benchmark->experiments.items;
    Map by_mask = {0};
    int nearest = CSE_MOST_BITS + 1;
    for (uint32_t i = (uint32_t)benchmark->experiments.count; i--;)
        if (is_listed(&all[i]))
            map_put(&by_mask, all[i].code.performed, i);
    for (uint32_t i = 0; i < benchmark->experiments.count; i++) {
        uint64_t with = all[i].code.performed;
        uint32_t without = map_get(&by_mask, with & ~bit);
        int distance = __builtin_popcountll((with ^ all[CSE_DEFAULT].code.performed) & ~bit);
        if (!is_listed(&all[i]) || !(with & bit) || without == NO_ID)
            continue;
        /* Equal code tells nothing, and other CSEs may be why it is equal. */
        distance = all[i].code.hash == all[without].code.hash ? CSE_MOST_BITS : distance;
        if (distance < nearest) {
            nearest = distance;
            pair[0] = without;
            pair[1] = i;
        }
    }
    map_free(&by_mask);
}

CseCodeChange cse_instructions_of(const CseResults *results, const CseBenchmark *benchmark,
                                  unsigned bit, Arena *arena)
{
    CseCodeChange change = {.without = NO_ID, .with = NO_ID};
    uint32_t pair[] = {NO_ID, NO_ID};
    Text files[2] = {{0}};
    Slice listings[2] = {{0}};
    choose_pair(benchmark, (uint64_t)1 << bit, pair);
    for (size_t side = 0; side < 2 && pair[0] != NO_ID; side++)
        listings[side] = listing_of_experiment(results, benchmark, pair[side], &files[side]);
    if (listings[0].len && listings[1].len) {
        change = cse_instructions_between(listings[0], listings[1], arena);
        change.without = pair[0];
        change.with = pair[1];
    }
    text_free(&files[0]);
    text_free(&files[1]);
    return change;
}
