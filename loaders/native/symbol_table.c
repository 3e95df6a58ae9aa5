#include "loaders/native/symbol_table.h"

#include <string.h>

#include "loaders/native/decoration.h"
#include "model/core/sort.h"

static int by_address(const void *symbols, uint32_t a, uint32_t b)
{
    return COMPARE(((const RawSymbol *)symbols)[a].rva, ((const RawSymbol *)symbols)[b].rva);
}

static void sort_by_address(RawSymbols *symbols)
{
    uint32_t *order = sort_new_ids(symbols->count, by_address, symbols->items);
    RawSymbol *sorted = xmalloc(symbols->count, sizeof *sorted);
    for (size_t i = 0; i < symbols->count; i++)
        sorted[i] = symbols->items[order[i]];
    free(order);
    free(symbols->items);
    symbols->items = sorted;
    symbols->capacity = symbols->count;
}

typedef struct {
    FunctionRanges *ranges;
    FunctionRanges open; /* functions that have begun and not ended, the outermost first */
    uint32_t reached;
} Sweep;

/* A function inside another takes its bytes from it, so that each byte has one owner. */
static void sweep_to(Sweep *sweep, uint32_t rva)
{
    while (sweep->open.count && sweep->reached < rva) {
        FunctionRange inner = ARRAY_LAST(sweep->open);
        uint32_t end = MIN(inner.end, rva);
        if (end > sweep->reached)
            ARRAY_PUSH(*sweep->ranges, (FunctionRange){sweep->reached, end, inner.function});
        sweep->reached = MAX(sweep->reached, end);
        sweep->open.count -= inner.end <= rva;
    }
    sweep->reached = rva;
}

static uint32_t size_of_group(const SymbolTable *table, size_t first, size_t next, bool *exact)
{
    const RawSymbol *symbols = table->symbols.items;
    uint32_t size = 0;
    for (size_t i = first; i < next; i++)
        size = MAX(size, symbols[i].size);
    *exact = size != 0;
    if (size)
        return size;
    size = (next < table->symbols.count ? symbols[next].rva : UINT32_MAX) - symbols[first].rva;
    uint32_t limit = table->limit_of ? table->limit_of(table->context, &symbols[first]) : 0;
    return limit ? MIN(size, limit) : size;
}

void symbol_table_seal(SymbolTable *table, NativeModule *module)
{
    RawSymbols *symbols = &table->symbols;
    sort_by_address(symbols);
    Sweep sweep = {.ranges = &module->ranges};
    for (size_t first = 0, next; first < symbols->count; first = next) {
        uint32_t rva = symbols->items[first].rva;
        for (next = first + 1; next < symbols->count && symbols->items[next].rva == rva;)
            next++;
        const Section *section = native_section_at(&module->sections, rva);
        bool exact = false;
        uint32_t size = size_of_group(table, first, next, &exact);
        sweep_to(&sweep, rva);
        /* A public symbol within a procedure is a label. */
        if (!section || !section->is_code || (!exact && sweep.open.count))
            continue;
        size = MIN(size, MIN(section->size - (rva - section->rva), UINT32_MAX - rva));
        ARRAY_PUSH(sweep.open, (FunctionRange){rva, rva + size, (uint32_t)table->functions.count});
        ARRAY_PUSH(table->functions,
                   (TableEntry){(uint32_t)first, (uint32_t)(next - first), size, NULL});
    }
    sweep_to(&sweep, UINT32_MAX);
    ARRAY_FREE(sweep.open);
    module->function_count = (uint32_t)table->functions.count;
}

const RawSymbol *symbol_table_procedure(const SymbolTable *table, uint32_t index)
{
    const TableEntry *entry = &table->functions.items[index];
    for (uint32_t i = 0; i < entry->symbol_count; i++) {
        const RawSymbol *symbol = &table->symbols.items[entry->first_symbol + i];
        if (symbol->size)
            return symbol;
    }
    return NULL;
}

static int by_text(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static void sort_without_repeats(NameList *list)
{
    qsort((void *)list->items, list->count, sizeof *list->items, by_text);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < list->count; i++)
        if (!kept || strcmp(list->items[kept - 1], list->items[i]) != 0)
            list->items[kept++] = list->items[i];
    list->count = kept;
}

static bool has_name(const NameList *sorted, const char *name)
{
    return bsearch((const void *)&name, (const void *)sorted->items, sorted->count, sizeof name,
                   by_text);
}

/* A procedure and a public symbol are mostly one function under two spellings. But either may be
 * all that is left of a folded twin. */
static void name_functions(NativeFunction *function, InstructionSet machine, Arena *arena)
{
    NameList *names = &function->names;
    NameList unread = {(const char **)arena_alloc(arena, function->publics.count * sizeof(char *)),
                       0};
    uint32_t paired = 0;
    Text plain = {0};
    for (uint32_t i = 0; i < function->procedures.count; i++)
        names->items[names->count++] = function->procedures.items[i];
    for (uint32_t i = 0; i < function->publics.count; i++) {
        const char *name = function->publics.items[i];
        text_clear(&plain);
        if (decoration_alias_of(&plain, name) && has_name(&function->publics, text_str(&plain)))
            continue;
        text_clear(&plain);
        if (!decoration_remove(&plain, name, machine))
            unread.items[unread.count++] = name;
        else if (has_name(&function->procedures, text_str(&plain)) ||
                 has_name(&function->procedures, name))
            paired++;
        else
            names->items[names->count++] = arena_strdup(arena, text_str(&plain));
    }
    uint32_t unpaired = function->procedures.count - MIN(paired, function->procedures.count);
    for (uint32_t i = 0; unread.count > unpaired && i < unread.count; i++)
        names->items[names->count++] = unread.items[i];
    sort_without_repeats(names);
    text_free(&plain);
}

const NativeFunction *symbol_table_function(SymbolTable *table, uint32_t index,
                                            InstructionSet machine)
{
    TableEntry *entry = &table->functions.items[index];
    if (entry->named)
        return entry->named;
    const RawSymbol *symbols = &table->symbols.items[entry->first_symbol];
    NativeFunction *function = arena_alloc(&table->arena, sizeof *function);
    *function = (NativeFunction){symbols->rva, entry->size,
                                 .size_inferred = !symbol_table_procedure(table, index)};
    NameList *lists[] = {&function->names, &function->procedures, &function->publics};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        lists[i]->items =
            (const char **)arena_alloc(&table->arena, entry->symbol_count * sizeof(char *));
    for (uint32_t i = 0; i < entry->symbol_count; i++) {
        NameList *list = symbols[i].is_public ? &function->publics : &function->procedures;
        list->items[list->count++] = table->name_of(table->context, &symbols[i]);
    }
    sort_without_repeats(&function->procedures);
    sort_without_repeats(&function->publics);
    name_functions(function, machine, &table->arena);

    function->name = function->names.items[0];
    if (function->names.count > 1) {
        Text all = {0};
        for (uint32_t i = 0; i < function->names.count; i++)
            text_printf(&all, "%s%s", i ? " | " : "[folded] ", function->names.items[i]);
        function->name = arena_strdup(&table->arena, text_str(&all));
        text_free(&all);
    }
    return entry->named = function;
}

void symbol_table_free(SymbolTable *table)
{
    ARRAY_FREE(table->symbols);
    ARRAY_FREE(table->functions);
    arena_free(&table->arena);
}
