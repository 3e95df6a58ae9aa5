/* Every loaded input. The workspace owns them, and the names that they share. */
#pragma once

#include "model/bench/bench.h"
#include "model/cse/cse.h"
#include "model/harness/harness.h"
#include "model/pgo/assemblies.h"
#include "model/pgo/history.h"
#include "model/pgo/profile.h"
#include "model/trace/trace.h"

/* Something that a reader of the results should know. */
typedef struct {
    const char *id; /* stable, such as "trace.no-rundown" */
    const char *text;
} Note;

typedef ARRAY(Note) Notes;

#define INPUT_PASSED_OVER "input.passed-over" /* the id of a note */

/* Where the evidence may have gaps. */
typedef struct {
    bool truncated;
    bool unchecked_packing;  /* it is cut or fails its checksum, so any byte may be wrong */
    uint64_t whole_bytes;    /* when truncated: where the usable part ends, unpacked */
    const char *cut_reason;  /* when truncated */
    uint64_t lost_events;    /* gaps in sequence numbers */
    uint64_t lost_at_start;  /* events that threads numbered before their first recorded one */
    uint64_t damaged_events; /* too short for their own layout */
} Quality;

typedef struct Input {
    Arena arena;
    const char *name; /* the path, and for an archive member "path:member" */
    const char *path;
    const char *member;        /* NULL outside an archive */
    bool shares_path;          /* the path alone opens other inputs too */
    bool is_base;              /* given with --base */
    const char *format;        /* such as "nettrace" */
    const char *format_detail; /* such as "NetTrace 4" */
    uint64_t bytes;            /* unpacked */
    Quality quality;
    Notes notes; /* what is doubtful about it */
    /* A file beside it that is of the same kind by its name, and could not be read. */
    const char *unread_peer_path, *unread_peer_problem; /* both are NULL when there is none */

    const struct ScopeRequest *scope; /* what a study says of it; both are NULL outside one */
    const struct StudyBuild *build;
    const struct Input *lender; /* owns the content, when a study names one file twice */

    Trace *trace; /* each kind of content is NULL when the input has none */
    BenchReport *bench;
    Profile *profile;
    HarnessResults *harness;
    CseResults *cse;
    NativeCode *symbols; /* of a PDB, a binary or a linker map, as its one image */
} Input;

typedef ARRAY(const Input *) InputList;

/* A PATH of the command line. */
typedef struct {
    const char *path;
    bool is_base;
} Argument;

typedef struct {
    Names *names;
    Arena arena;
    ARRAY(Argument) arguments;
    ARRAY(const char *) symbol_places; /* given with --symbols */
    ARRAY(Input *) inputs;
    Notes notes;               /* about files that were passed over */
    AssemblyStore *assemblies; /* may be NULL */
    GitFactsList git;          /* empty unless an option asked for it */
    struct Study *study;       /* may be NULL */
} Workspace;

NEVER_NULL Workspace *workspace_new(void);
void workspace_free(Workspace *workspace); /* accepts NULL */
void input_free(Input *input);
/* Equal for inputs that can stand in for each other. */
unsigned input_kind(const Input *input);

/* `id` is not copied. */
PRINTF_LIKE(4, 5)
void notes_add(Notes *notes, Arena *arena, const char *id, const char *format, ...);
bool quality_has_gaps(const Quality *quality);
