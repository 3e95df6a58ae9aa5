/* The functions of an ELF file or of the kernel, by address. A zeroed table is empty. */
#pragma once

#include <stdio.h>

#include "model/core/array.h"
#include "model/core/text.h"

typedef struct {
    uint64_t start, end;
    const char *name;
    uint8_t rank; /* among the names of one address, the highest is shown */
} Function;

typedef struct {
    Arena arena;
    ARRAY(Function) list;
} FunctionTable;

void function_table_add(FunctionTable *table, Function function); /* copies the name */
void function_table_seal(FunctionTable *table);                   /* before the first search */
/* NULL between functions: a stripped library's code must not take the nearest exported name. */
const Function *function_table_find(const FunctionTable *table, uint64_t address);
/* From the text of /proc/kallsyms. Stays empty where the kernel hides its addresses. */
void function_table_read_kallsyms(FunctionTable *table, FILE *kallsyms);
void function_table_free(FunctionTable *table);
/* As its source spells it, if it is a mangled C++ name. */
void function_add_name(const Function *function, Text *out);
