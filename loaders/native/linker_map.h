/* The text that link.exe and lld-link write for /MAP. It has no sizes, lines or GUID. */
#pragma once

#include "loaders/io/source.h"
#include "loaders/native/symbol_table.h"

typedef struct {
    uint32_t timestamp; /* 0 when the build was reproducible, and lld-link wrote none */
    uint64_t base;
    InstructionSet machine;
    Sections sections;
    ARRAY(const char *) names;
    Arena arena;
} LinkerMap;

bool linker_map_recognise(Slice head);
/* Free the map even on failure. The table borrows it. */
bool linker_map_read(LinkerMap *map, Source *source, SymbolTable *table, Error *error);
void linker_map_free(LinkerMap *map);
