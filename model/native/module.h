/* The symbols, code and source of a native image. A loader reads each part when it is asked for,
 * and all that it returns is valid as long as the store. */
#pragma once

#include "model/native/images.h"

typedef enum { SYMBOLS_NONE, SYMBOLS_PDB, SYMBOLS_MAP, SYMBOLS_EXPORTS, SYMBOLS_ELF } SymbolKind;
typedef enum { MACHINE_OTHER, MACHINE_X86, MACHINE_X64 } InstructionSet;

typedef struct {
    char name[9];
    uint32_t rva, size;
    bool is_code;
} Section;

typedef ARRAY(Section) Sections;

typedef struct {
    uint32_t rva, end, function;
} FunctionRange;

typedef ARRAY(FunctionRange) FunctionRanges;

typedef struct {
    const char **items;
    uint32_t count;
} NameList;

/* The code at one address. */
typedef struct {
    uint32_t rva, size;
    const char *name;             /* of a folded function, all its names */
    NameList names;               /* one for each function that is here, so at least one */
    NameList procedures, publics; /* as the file spells them */
    const char *managed;          /* the method that NativeAOT compiled it from, or NULL */
    bool size_inferred;           /* it has only a start, and is taken to reach the next symbol */
} NativeFunction;

typedef struct {
    const char *path; /* on the machine that built it */
    Slice checksum;   /* MD5, SHA-1 or SHA-256, by its length; may be empty */
} SourceFile;

typedef struct {
    const char *function;
    SourceFile file; /* its path is NULL when there is no line */
    uint32_t line;
    const char *between_lines; /* what the code is, where lines are known and it has none */
} SourceFrame;

/* The function first, and then what was inlined into it. */
typedef ARRAY(SourceFrame) SourceFrames;

struct NativeModule {
    Naming naming;       /* NAMING_RESOLVED when it has symbols */
    const char *problem; /* why it has none, or why they are weak; NULL otherwise */
    SymbolKind kind;
    const char *file; /* that the symbols are from */
    InstructionSet machine;
    uint64_t linked_base; /* known once `code` has succeeded */
    Sections sections;
    FunctionRanges ranges; /* in order and apart */
    uint32_t function_count;

    const NativeFunction *(*function)(NativeModule *self, uint32_t index);
    /* Replaces `out`. A folded function has no lines, since they could be any of its twins'. */
    void (*locate)(NativeModule *self, uint32_t function, uint32_t rva, SourceFrames *out);
    /* Replaces `out` with bytes of the binary. Returns NULL, or why there are none. */
    const char *(*code)(NativeModule *self, uint32_t rva, uint32_t size, Text *out);
    /* Without the return address. False when it is not known. */
    bool (*stack_size)(NativeModule *self, uint32_t function, uint32_t *bytes);
};

typedef struct {
    const char *problem; /* why it has no lines, or NULL */
    bool verified;       /* by its checksum */
    ARRAY(Slice) lines;
} SourceText;

/* A row of IL2CPP's MethodMap.tsv. */
typedef struct {
    Slice signature, assembly;
} MappedMethod;

typedef struct {
    const char *path; /* NULL when it is not known */
    uint32_t line;
} ManagedLine;

typedef struct {
    const char *role;   /* pdb, map, binary, source, method-map or line-map */
    const char *path;   /* starts with the place that it was found under */
    const char *member; /* within that archive, or NULL */
} UsedFile;

typedef struct ManagedSymbols ManagedSymbols;

struct NativeStore {
    Arena arena;
    ARRAY(UsedFile) used; /* what has been read so far */
    ARRAY(const char *)
    bad_maps; /* a sentence on each of those that was of no use, in whole or part */

    NativeModule *(*open)(NativeStore *self, const NativeImage *image); /* never NULL */
    /* Of an assembly, by what a trace's Module says of it. Never NULL. */
    ManagedSymbols *(*managed_symbols)(NativeStore *self, NameId path, NameId pdb_path,
                                       NameId build);
    bool (*mapped_method)(NativeStore *self, Slice symbol, MappedMethod *out);
    const SourceText *(*source)(NativeStore *self, const SourceFile *file); /* never NULL */
    /* The C# line that LineNumberMappings.json gives for the last C++ line in [from, to]. */
    ManagedLine (*mapped_line)(NativeStore *self, const SourceFile *file, uint32_t from,
                               uint32_t to);
    void (*free)(NativeStore *self);
};

NativeModule *native_module(const NativeCode *native, uint32_t image);     /* never NULL */
uint32_t native_function_at_rva(const NativeModule *module, uint32_t rva); /* NO_ID when none */
const char *native_symbol_kind_key(SymbolKind kind);                       /* NULL for none */
const Section *native_section_at(const Sections *sections,
                                 uint32_t rva); /* NULL when none holds it */
