/* A PGO profile, from trace events, the runtime's text dump or a .mibc file. */
#pragma once

#include "model/core/array.h"
#include "model/trace/code.h"

#define PROFILE_PROVIDER "Microsoft-Windows-DotNETRuntime:0x14001080018:5"

/* The runtime's numbers for what a record holds. */
enum {
    KIND_BLOCK_32 = 65,
    KIND_BLOCK_64 = 66,
    KIND_EDGE_32 = 385,
    KIND_EDGE_64 = 386,
    KIND_TYPE_HISTOGRAM = 195,
    KIND_METHOD_HISTOGRAM = 196,
    KIND_VALUE_HISTOGRAM = 578,
};

/* The low bits of a kind. */
typedef enum { HOLDS_NOTHING, HOLDS_32, HOLDS_64, HOLDS_TYPES, HOLDS_METHODS } RecordContent;

/* Any other slot of types or methods holds a NameId: Ns.Outer`1+Inner[System.Int32], and for a
 * method "::Member" after it. A type that the input leaves nameless is Module#token, and one
 * whose outer type it may have left out is Inner#token. */
enum { SLOT_UNKNOWN = -1, SLOT_EMPTY = 0 };

/* The slots of a record that hold one value. Their order means nothing, so it is not kept. */
typedef struct {
    int64_t value;
    uint32_t slots;
    uint32_t handle; /* of a type or a method: see Profile.symbols */
} ProfileBin;

typedef struct {
    int32_t offset; /* in the IL */
    int32_t other;  /* the target of an edge, or the flags of a call site */
    uint32_t kind, slots;
    uint32_t first_bin, bin_count; /* by rising value */
} ProfileRecord;

typedef struct {
    NameId assembly; /* 0 when the input does not say */
    NameId type;     /* Ns.Outer`1+Inner[System.__Canon] */
    NameId member;
    NameId signature;         /* as profile_plain_signature spells it */
    NameId arguments;         /* the method's own generic arguments; 0 when it has none or unsaid */
    uint64_t exact_signature; /* a hash that also covers outer types and arity; 0 when unknown */
    uint32_t token, module_number; /* as a Method of the profile's trace has them; or 0 */
    bool has_hashes;               /* only a text dump gives the next three */
    uint32_t code_hash, method_hash, il_size;
    bool has_code_hash; /* a .mibc of ours may give that one too, though no compiler checks it */
    uint32_t handle;    /* see Profile.symbols */

    /* Set by profile_add_method. */

    uint64_t key; /* of type, name and parameters; instantiations share it */
    uint32_t first_record, record_count;
} ProfileMethod;

/* Something known about how a profile was made, and how it is known. */
typedef struct {
    const char *text; /* NULL when unknown */
    const char *source;
} ProfileFact;

/* An assembly that was profiled, and the id of its PDB, as a Module has them. */
typedef struct {
    NameId assembly, id;
} ProfileBuild;

typedef enum { FORM_TRACE, FORM_TEXT, FORM_MIBC } ProfileForm;

enum { LIKELIHOOD_STEPS = 10, MOST_TYPES_COUNTED = 8 };

typedef struct {
    size_t methods, with_data, with_zero_counts;
    size_t with_blocks_32, with_blocks_64, with_edges_32, with_edges_64;
    size_t with_blocks, with_edges, with_type_histograms;
    size_t type_histograms, method_histograms, value_histograms;
    size_t empty_sites, unknown_sites, devirtualized_sites; /* of the type histograms */
    size_t by_likelihood[LIKELIHOOD_STEPS];                 /* of the commonest type */
    size_t by_type_count[MOST_TYPES_COUNTED];               /* from 1; the last has the rest too */
    size_t records;
    double counts; /* of blocks and edges */
    uint64_t empty_slots;
} ProfileTotals;

typedef struct {
    Names *names; /* the workspace's */
    Arena arena;
    ProfileForm form;
    const struct Trace *trace; /* that it was recorded in; or NULL */
    bool omits_processes;      /* its trace holds the profiles of others too */
    ARRAY(ProfileMethod) methods;
    ARRAY(ProfileRecord) records;
    ARRAY(ProfileBin) bins;
    ProfileTotals totals;
    uint64_t file; /* equal for profiles that were read from one file; 0 when unknown */
    ProfileFact sha256, runtime, os, architecture, collected, command, build;
    ARRAY(ProfileBuild) builds;
    bool has_weights; /* or a call graph, which are not read */
    /* Names are not enough to write a profile again. So its loader keeps what a `handle` leads to:
     * see loaders/pgo/symbols.h. */
    struct ProfileSymbols *symbols;
    void (*free_symbols)(struct ProfileSymbols *symbols);
    Text scratch;
} Profile;

NEVER_NULL Profile *profile_new(Names *names, ProfileForm form);
void profile_free(Profile *profile); /* accepts NULL */

/* A record belongs to the last method, and a value to the last record. */
void profile_add_method(Profile *profile, ProfileMethod method);
void profile_add_record(Profile *profile, uint32_t kind, int32_t offset, int32_t other);
void profile_add_value(Profile *profile, int64_t value);
void profile_add_handle(Profile *profile, int64_t value, uint32_t handle);
void profile_drop_last_method(Profile *profile);
/* Merges the bins and adds up the totals. Call it once, when all is added. */
void profile_finish(Profile *profile);
void profile_set_fact(Profile *profile, ProfileFact *fact, const char *text, const char *source);

static inline RecordContent record_content(uint32_t kind)
{
    return (RecordContent)(kind & 15);
}

static inline bool record_is_edge(const ProfileRecord *record)
{
    return record->kind == KIND_EDGE_32 || record->kind == KIND_EDGE_64;
}

static inline bool record_is_block(const ProfileRecord *record)
{
    return record->kind == KIND_BLOCK_32 || record->kind == KIND_BLOCK_64;
}

static inline bool record_is_histogram(const ProfileRecord *record)
{
    return record->kind == KIND_TYPE_HISTOGRAM || record->kind == KIND_METHOD_HISTOGRAM ||
           record->kind == KIND_VALUE_HISTOGRAM;
}

static inline const ProfileRecord *profile_record(const Profile *profile,
                                                  const ProfileMethod *method, size_t n)
{
    return &profile->records.items[method->first_record + n];
}

static inline const ProfileBin *profile_bin(const Profile *profile, const ProfileRecord *record,
                                            size_t n)
{
    return &profile->bins.items[record->first_bin + n];
}

NameId profile_build_of(const Profile *profile, NameId assembly); /* 0 unless it names just one */
int profile_runtime_major(const Profile *profile);                /* 0 when it does not say */
/* Whether its signatures can be of the form that method_signature_is_awaited describes. */
bool profile_may_name_awaited(const Profile *profile);

const char *profile_record_kind_name(uint32_t kind); /* as dotnet-pgo names it; NULL when unknown */
double profile_counter(const Profile *profile, const ProfileRecord *record);
/* As C# spells it, and as a trace does. */
NameId profile_method_name(const Profile *profile, const ProfileMethod *method, NameParts *parts,
                           Text *scratch);
/* The same with its own generic arguments, if they are known. */
void profile_spell_method(Text *out, const Names *names, const ProfileMethod *method);
/* The sum of the method's edge counts, or without edges of its block counts. */
double profile_method_count(const Profile *profile, const ProfileMethod *method);

/* What a histogram holds most often, apart from unknown and empty slots. */
typedef struct {
    int64_t value;
    uint32_t slots;    /* 0 when there is no such value */
    uint32_t filled;   /* slots that are not empty */
    uint32_t distinct; /* known values */
    bool is_guess;     /* common enough for the JIT to test for it */
} Likely;

Likely profile_likely(const Profile *profile, const ProfileRecord *record);

size_t profile_count_sites(const Profile *profile,
                           const ProfileMethod *method); /* its histograms */
