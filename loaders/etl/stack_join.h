/* Gives events their stacks. A stack follows its event, in up to two halves: the kernel's at once,
 * and the user's when the thread leaves the kernel. A half may be a key, which is defined only when
 * the kernel's cache drops it, and is then used again for another stack. */
#pragma once

#include "loaders/clr/address_space.h"
#include "loaders/etl/merge.h"

/* An event that wants a stack. */
typedef struct {
    int64_t ticks;
    uint32_t tid; /* with the processor too, for the idle thread that every processor has */
    union {
        uint32_t address; /* an index into `addresses`; 0 for none */
        uint32_t stack;   /* in its place, after stack_join_finish */
    };
    uint32_t kernel, user; /* the pieces of its stack; 0 for none */
} StackOwner;

typedef struct {
    uint64_t kernel_from; /* the lowest kernel address */
    ARRAY(StackOwner) owners;
    ARRAY(uint64_t) addresses; /* that were sampled */
    Names *fragments;          /* runs of addresses */
    IdList promises;           /* the fragment of each use of a key, or 0 until it is defined */
    Map address_ids, promise_by_key, waiting_by_thread, last_owner_by_thread;
    ARRAY(IdList) waiting; /* owners that have a kernel half, and lack the user's */
    ARRAY(uint64_t) scratch;
    bool saw_stacks;
} StackJoin;

typedef struct {
    uint64_t with_stack;
    uint64_t foreign; /* the stack does not start at the sampled address */
} StackAudit;

StackJoin stack_join_begin(unsigned pointer_size);
/* Owners are numbered from 0, and must come in time order. `address` is the sampled one, or 0. */
void stack_join_add_owner(StackJoin *join, const EtlEvent *event, uint32_t tid, uint64_t address);
/* Takes every event of the runtime, with its number as an owner or NO_ID. The runtime logs a stack
 * that it walked itself as its next event on the thread. */
void stack_join_follow_runtime(StackJoin *join, const EtlRecord *record, uint32_t owner);
/* Takes any event of the kernel's stack group. False when its payload is too short. */
bool stack_join_read(StackJoin *join, const EtlEvent *event);

StackAudit stack_join_audit(const StackJoin *join);
/* Gives each owner a stack of `raw`. Without `trusted`, or where its stack does
 * not fit it, a sample keeps only its own address. */
void stack_join_finish(StackJoin *join, RawStacks *raw, bool trusted);
void stack_join_free(StackJoin *join);
