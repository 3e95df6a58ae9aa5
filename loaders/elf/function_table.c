#include "loaders/elf/function_table.h"

#include <ctype.h>

#include "model/core/sort.h"

/* NOLINTNEXTLINE(bugprone-reserved-identifier): the C++ runtime has no C header for it */
char *__cxa_demangle(const char *name, char *buffer, size_t *length, int *status);

void function_table_add(FunctionTable *table, Function function)
{
    function.name = arena_strdup(&table->arena, function.name);
    ARRAY_PUSH(table->list, function);
}

/* Of aliases, malloc is a better name than __libc_malloc. */
static int by_start_then_best_name(const void *left, const void *right)
{
    const Function *a = left;
    const Function *b = right;
    if (a->start != b->start)
        return COMPARE(a->start, b->start);
    int order = COMPARE(strspn(a->name, "_"), strspn(b->name, "_"));
    order = order ? order : COMPARE(b->rank, a->rank);
    order = order ? order : COMPARE(strlen(a->name), strlen(b->name));
    return order ? order : strcmp(a->name, b->name);
}

void function_table_seal(FunctionTable *table)
{
    Function *items = table->list.items;
    if (!items)
        return;
    qsort(items, table->list.count, sizeof *items, by_start_then_best_name);
    size_t kept = 0;
    for (size_t i = 0; i < table->list.count; i++) {
        if (kept && items[kept - 1].start == items[i].start)
            continue;
        if (kept)
            items[kept - 1].end = MIN(items[kept - 1].end, items[i].start);
        items[kept++] = items[i];
    }
    table->list.count = kept;
}

const Function *function_table_find(const FunctionTable *table, uint64_t address)
{
    size_t low = 0;
    for (size_t high = table->list.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (table->list.items[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low && address < table->list.items[low - 1].end ? &table->list.items[low - 1] : NULL;
}

void function_table_read_kallsyms(FunctionTable *table, FILE *kallsyms)
{
    enum { LONGEST_FUNCTION = 1 << 17 }; /* the list has no sizes, so the next name ends each */
    char *line = NULL;
    for (size_t room = 0; getline(&line, &room, kallsyms) > 0;) {
        char *rest = NULL;
        uint64_t start = strtoull(line, &rest, 16);
        if (!start || rest[0] != ' ' || !rest[1] || !strchr("tTwW", rest[1]) || rest[2] != ' ')
            continue;
        char *name = rest + 3;
        name[strcspn(name, "\t\n")] = 0;
        function_table_add(table, (Function){start, start + LONGEST_FUNCTION, name,
                                             isupper((unsigned char)rest[1]) != 0});
    }
    free(line);
    function_table_seal(table);
}

void function_table_free(FunctionTable *table)
{
    arena_free(&table->arena);
    ARRAY_FREE(table->list);
}

void function_add_name(const Function *function, Text *out)
{
    Slice versioned = slice_of(function->name); /* memcpy@@GLIBC_2.14 */
    char *name = xstrndup(versioned.data, slice_find(versioned, "@"));
    char *plain =
        slice_starts(versioned, "_Z") ? __cxa_demangle(name, NULL, NULL, &(int){0}) : NULL;
    text_add(out, plain ? plain : name);
    free(plain);
    free(name);
}
