/* The way from a managed method, through its generated C++ and its symbol, to its instructions. */
#pragma once

#include "model/native/disassembly.h"
#include "model/native/frames.h"
#include "model/native/il2cpp.h"

typedef enum { MANAGED_NONE, MANAGED_GUESS, MANAGED_COMMENT, MANAGED_METHOD_MAP } ManagedEvidence;

typedef struct {
    ManagedEvidence evidence;
    BodyKind body;
    NameParts parts;
    Slice assembly; /* only from the method map */
} ManagedName;

/* Appends the managed method that a symbol was generated from, if it was. `store` may be NULL. */
ManagedName managed_name_of(NativeStore *store, Slice symbol, Text *out);
const char *managed_evidence_key(ManagedEvidence evidence); /* NULL for none */
/* Against an IL2CPP symbol without its hashes, and against its managed name. */
bool chain_generated_name_matches(NativeStore *store, const char *pattern, Slice symbol);
/* The same, and against any symbol as it is. */
bool chain_symbol_matches(NativeStore *store, const char *pattern, Slice symbol);

typedef struct {
    const char *symbol;
    NativeModule *module; /* these two are NULL when an export gave only the name */
    const NativeFunction *function;
    Text managed_text;
    ManagedName managed;
    SourceFrame start;        /* the function's first line */
    const SourceText *source; /* NULL without a line */
    ManagedLine managed_line;
    bool has_stack_size;
    uint32_t stack_size;
    Disassembly code;
    bool owns_module;
    const char *no_lines; /* why not, if that is known */
} Chain;

/* `image` is NO_ID for a function that is known only by its `symbol`, which is borrowed. */
Chain chain_follow(const NativeCode *native, uint32_t image, uint32_t function, const char *symbol);
Chain chain_in_module(NativeStore *store, NativeModule *module, uint32_t function);
void chain_free(Chain *chain);
/* Which link is missing and why, or NULL when the chain reaches from C++ line to instructions. */
const char *chain_gap(const Chain *chain);
/* The C# line that a C++ line was generated from. It is not looked for above `first_line`. */
ManagedLine chain_managed_line(NativeStore *store, const SourceFrame *frame, uint32_t first_line,
                               Arena *arena);
/* Reads every file that the chains of the trace's frames need, so that the store lists them. */
void native_use_all_files(const Trace *trace);
