/* Turns the addresses of a heap dump into a graph of indices. */
#pragma once

#include "model/runtime/heap.h"

typedef struct {
    uint64_t address;
    RootKind kind;
    NameId field;
} RootAddress;

/* A dependent handle keeps its value alive for as long as its key is. */
typedef struct {
    uint64_t key, value;
} DependentPair;

typedef struct {
    ARRAY(uint64_t) objects;
    ARRAY(uint64_t) targets; /* each object takes its number of them, in turn */
    IdList target_counts;
    ARRAY(RootAddress) roots;
    ARRAY(DependentPair) dependents;
} HeapAddresses;

/* The target counts must add up to the targets. Returns how many references lead to no object of
 * the dump; they are left out. */
uint64_t heap_graph_link(const HeapAddresses *addresses, HeapDump *dump);
void heap_addresses_free(HeapAddresses *addresses);
