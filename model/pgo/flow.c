#include "model/pgo/flow.h"

#include <string.h>

#include "model/core/map.h"
#include "model/pgo/il.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { STARTS_INSTRUCTION = 1, STARTS_BLOCK = 2, IS_SITE = 4 };

static uint64_t target_of(const IlInstruction *code, uint32_t n)
{
    const uint8_t *data = code->data + (code->op == OP_SWITCH ? 4 + 4 * (size_t)n : 0);
    return code->next +
           (uint64_t)(code->bytes == 1 ? (int8_t)data[0] : (int32_t)il_number(data, 4));
}

static bool leaves_for_good(unsigned op)
{
    return op == OP_RET || op == OP_JMP || op == OP_THROW || op == OP_RETHROW ||
           op == OP_ENDFINALLY || op == OP_ENDFILTER;
}

static void hash_word(XXH32_state_t *hash, uint32_t word)
{
    const uint8_t bytes[] = {(uint8_t)word, (uint8_t)(word >> 8), (uint8_t)(word >> 16),
                             (uint8_t)(word >> 24)};
    XXH32_update(hash, bytes, sizeof bytes);
}

static void hash_instruction(XXH32_state_t *hash, const IlInstruction *code)
{
    uint32_t opcode = code->op > UINT8_MAX ? code->op : 0xFF00 | code->op;
    hash_word(hash, opcode);
    if (code->op == OP_SWITCH) {
        hash_word(hash, opcode);
        for (size_t i = 0; i <= code->target_count; i++)
            hash_word(hash, il_number(code->data + 4 * i, 4));
    } else if (code->bytes != 4 || code->operand == OPERAND_NUMBER ||
               code->operand == OPERAND_TARGET) {
        for (unsigned at = 0; at < code->bytes; at += 4)
            hash_word(hash, il_number(code->data + at, MIN(code->bytes, 4U)));
    }
}

static bool mark_block(FlowGraph *graph, uint64_t offset)
{
    if (offset < graph->marks.count)
        graph->marks.items[offset] |= STARTS_BLOCK;
    return offset < graph->marks.count;
}

static void read_clauses(FlowGraph *graph, const MethodIl *il, XXH32_state_t *hash)
{
    for (size_t i = 0; i < il->clause_count; i++) {
        const IlClause *clause = &il->clauses[i];
        const uint32_t words[] = {clause->flags,          clause->try_offset,
                                  clause->try_length,     clause->handler_length,
                                  clause->handler_offset, clause->filter_offset};
        for (size_t word = 0; word < COUNT_OF(words) - (clause->flags != CLAUSE_FILTER); word++)
            hash_word(hash, words[word]);
        mark_block(graph, clause->try_offset);
        mark_block(graph, (uint64_t)clause->try_offset + clause->try_length);
        mark_block(graph, clause->handler_offset);
        mark_block(graph, (uint64_t)clause->handler_offset + clause->handler_length);
        mark_block(graph, clause->flags == CLAUSE_FILTER ? clause->filter_offset : 0);
    }
    hash_word(hash, il->max_stack);
    hash_word(hash, il->clause_count);
}

static bool mark_code(FlowGraph *graph, const MethodIl *il, bool *returns)
{
    XXH32_state_t hash;
    XXH32_reset(&hash, 0);
    read_clauses(graph, il, &hash);
    bool ok = mark_block(graph, 0);
    for (uint32_t at = 0; at < il->size;) {
        IlInstruction code = il_decode(il, at);
        if (code.next > il->size)
            return false;
        graph->marks.items[at] |= STARTS_INSTRUCTION | (code.operand == OPERAND_SITE ? IS_SITE : 0);
        hash_instruction(&hash, &code);
        for (uint32_t i = 0; i < code.target_count; i++)
            ok &= mark_block(graph, target_of(&code, i));
        if (code.target_count || code.op == OP_SWITCH || leaves_for_good(code.op))
            mark_block(graph, code.next);
        *returns |= code.op == OP_RET;
        at = (uint32_t)code.next;
    }
    graph->code_hash = XXH32_digest(&hash);
    return ok;
}

/* The start of the innermost handler around an offset; a filter counts with its handler. */
static uint32_t handler_around(const MethodIl *il, uint32_t offset)
{
    for (size_t i = 0; i < il->clause_count; i++) {
        const IlClause *clause = &il->clauses[i];
        uint32_t start =
            clause->flags == CLAUSE_FILTER ? clause->filter_offset : clause->handler_offset;
        if (offset >= start && offset < (uint64_t)clause->handler_offset + clause->handler_length)
            return clause->handler_offset;
    }
    return 0;
}

/* `last_source` holds for each block the last one that had an edge to it. */
static void add_edge(FlowGraph *graph, uint32_t from, uint64_t offset, uint32_t *last_source)
{
    uint32_t to = flow_block_at(graph, (int32_t)offset);
    if (to == NO_ID || last_source[to] == from + 1)
        return;
    last_source[to] = from + 1;
    ARRAY_PUSH(graph->edges, (FlowEdge){from, to});
    graph->blocks.items[from].edge_count++;
}

/* As in the JIT, an exit leads back to its entry, and a throw leads nowhere if the method can
 * return. */
static void link_block(FlowGraph *graph, const MethodIl *il, uint32_t index, bool returns,
                       uint32_t *last_source)
{
    FlowBlock *block = &graph->blocks.items[index];
    IlInstruction code = il_decode(il, block->last);
    block->first_edge = (uint32_t)graph->edges.count;
    block->exits = leaves_for_good(code.op);
    if (code.op == OP_ENDFINALLY || code.op == OP_ENDFILTER)
        add_edge(graph, index, handler_around(il, block->last), last_source);
    else if (block->exits && (code.op == OP_RET || code.op == OP_JMP || !returns))
        add_edge(graph, index, 0, last_source);
    else if (!block->exits && code.op != OP_BR && code.op != OP_BR_S && code.op != OP_LEAVE &&
             code.op != OP_LEAVE_S)
        add_edge(graph, index, code.next, last_source);
    for (uint32_t i = 0; i < code.target_count; i++)
        add_edge(graph, index, target_of(&code, i), last_source);
}

bool flow_build(FlowGraph *graph, const MethodIl *il)
{
    ARRAY_RESERVE(graph->marks, il->size + 1);
    memset(graph->marks.items, 0, graph->marks.count = il->size);
    graph->blocks.count = graph->edges.count = 0;
    bool returns = false;
    if (!mark_code(graph, il, &returns))
        return false;
    for (uint32_t at = 0; at < il->size; at++) {
        uint8_t mark = graph->marks.items[at];
        if (mark == STARTS_BLOCK)
            return false;
        if (mark & STARTS_BLOCK)
            ARRAY_PUSH(graph->blocks, (FlowBlock){.start = at});
        if (mark)
            ARRAY_LAST(graph->blocks).last = at;
    }
    uint32_t *last_source = xcalloc(graph->blocks.count, sizeof *last_source);
    for (uint32_t i = 0; i < graph->blocks.count; i++)
        link_block(graph, il, i, returns, last_source);
    free(last_source);
    return true;
}

void flow_free(FlowGraph *graph)
{
    ARRAY_FREE(graph->marks);
    ARRAY_FREE(graph->blocks);
    ARRAY_FREE(graph->edges);
}

bool flow_starts_block(const FlowGraph *graph, int32_t offset)
{
    return (uint32_t)offset < graph->marks.count && graph->marks.items[offset] & STARTS_BLOCK;
}

bool flow_has_site(const FlowGraph *graph, int32_t offset)
{
    return (uint32_t)offset < graph->marks.count && graph->marks.items[offset] & IS_SITE;
}

uint32_t flow_block_at(const FlowGraph *graph, int32_t offset)
{
    if (!flow_starts_block(graph, offset))
        return NO_ID;
    size_t at = 0;
    for (size_t count = graph->blocks.count; count > 1; count -= count / 2)
        at += graph->blocks.items[at + count / 2].start <= (uint32_t)offset ? count / 2 : 0;
    return (uint32_t)at;
}

NoisyCount flow_estimate_of_counter(double count)
{
    /* Past 2^13 the runtime adds larger steps at random, which errs by about 1%. */
    const double exact_until = 8192;
    const double error = 0.012;
    return (NoisyCount){count, count > exact_until ? error * count * error * count : 0};
}

/* What is known at one block. The ids of its open edges are xored, so a last one can be read. */
typedef struct {
    NoisyCount surplus; /* inflow less outflow */
    uint32_t open_count, open_ids;
} Balance;

static void settle(const FlowGraph *graph, uint32_t id, NoisyCount count, Balance *balances)
{
    const FlowEdge *edge = &graph->edges.items[id];
    for (int end = 0; end < 2 && edge->from != edge->to; end++) {
        Balance *balance = &balances[end ? edge->to : edge->from];
        balance->surplus.value += end ? count.value : -count.value;
        balance->surplus.variance += count.variance;
        balance->open_count--;
        balance->open_ids ^= id;
    }
}

static bool place_counts(const FlowGraph *graph, const Profile *profile,
                         const ProfileMethod *method, NoisyCount *by_edge, bool *known)
{
    bool any = false;
    for (size_t i = 0; i < method->record_count; i++) {
        const ProfileRecord *record = profile_record(profile, method, i);
        if (!record_is_edge(record))
            continue;
        uint32_t from = flow_block_at(graph, record->offset);
        uint32_t to = flow_block_at(graph, record->other);
        if (from == NO_ID || to == NO_ID)
            return false;
        const FlowBlock *block = &graph->blocks.items[from];
        uint32_t id = block->first_edge;
        while (id < block->first_edge + block->edge_count && graph->edges.items[id].to != to)
            id++;
        if (id < block->first_edge + block->edge_count) {
            by_edge[id] =
                flow_estimate_of_counter(by_edge[id].value + profile_counter(profile, record));
            any = known[id] = true;
        } else if (block->edge_count || profile_counter(profile, record) > 0) {
            return false;
        }
    }
    return any;
}

/* Settles the only open edge of a block, then of the block at its other end, and so on. */
static void peel(const FlowGraph *graph, uint32_t block, Balance *balances, NoisyCount *by_edge,
                 bool *known)
{
    while (balances[block].open_count == 1) {
        uint32_t id = balances[block].open_ids;
        const FlowEdge *edge = &graph->edges.items[id];
        NoisyCount count = balances[block].surplus;
        count.value = edge->from == block ? count.value : -count.value;
        settle(graph, id, count, balances);
        by_edge[id] = (NoisyCount){MAX(count.value, 0.0), count.variance};
        known[id] = true;
        block = edge->from == block ? edge->to : edge->from;
    }
}

bool flow_solve(const FlowGraph *graph, const Profile *profile, const ProfileMethod *method,
                Estimates *by_edge)
{
    size_t count = by_edge->count = graph->edges.count;
    ARRAY_RESERVE(*by_edge, count + 1);
    memset(by_edge->items, 0, count * sizeof *by_edge->items);
    bool *known = xcalloc(count + 1, sizeof *known);
    Balance *balances = xcalloc(graph->blocks.count, sizeof *balances);
    bool ok = place_counts(graph, profile, method, by_edge->items, known);
    for (uint32_t id = 0; id < count && ok; id++) {
        const FlowEdge *edge = &graph->edges.items[id];
        for (int end = 0; end < 2 && edge->from != edge->to; end++) {
            balances[end ? edge->to : edge->from].open_count++;
            balances[end ? edge->to : edge->from].open_ids ^= id;
        }
        if (known[id])
            settle(graph, id, by_edge->items[id], balances);
    }
    for (size_t block = graph->blocks.count; ok && block-- > 0;)
        peel(graph, (uint32_t)block, balances, by_edge->items, known);
    for (size_t id = 0; id < count; id++)
        ok &= known[id];
    free(known);
    free(balances);
    return ok;
}
