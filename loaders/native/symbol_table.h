/* Makes functions of the symbols of a PDB, a linker map or a PE file. */
#pragma once

#include "model/native/module.h"

typedef struct {
    uint32_t rva;
    uint32_t size;   /* 0 when the file gives none */
    uint32_t record; /* these three are for its reader, to find it again */
    uint16_t unit;
    uint8_t chunk;  /* 0 for a procedure's own code, and n for its nth piece of separated code */
    bool is_public; /* its name is decorated */
} RawSymbol;

typedef ARRAY(RawSymbol) RawSymbols;

typedef struct {
    uint32_t first_symbol, symbol_count, size;
    const NativeFunction *named; /* NULL until it is asked for */
} TableEntry;

/* Fill the first four fields, then seal it. */
typedef struct {
    RawSymbols symbols;
    const char *(*name_of)(void *context, const RawSymbol *symbol);
    /* The most bytes that a symbol with no size can have; 0 for no limit. May be NULL. */
    uint32_t (*limit_of)(void *context, const RawSymbol *symbol);
    void *context;

    ARRAY(TableEntry) functions;
    Arena arena;
} SymbolTable;

/* Gives the module its ranges, within the code among its sections. */
void symbol_table_seal(SymbolTable *table, NativeModule *module);
const NativeFunction *symbol_table_function(SymbolTable *table, uint32_t index,
                                            InstructionSet machine);
/* NULL when the function has only public symbols. */
const RawSymbol *symbol_table_procedure(const SymbolTable *table, uint32_t index);
void symbol_table_free(SymbolTable *table);
