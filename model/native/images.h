/* The native images of a trace, and the places in them that its stacks name. */
#pragma once

#include "model/core/array.h"
#include "model/core/map.h"
#include "model/trace/code.h"

enum { GUID_BYTES = 16 };

/* What ties a PDB to the image that was linked with it. */
typedef struct {
    uint8_t guid[GUID_BYTES]; /* as files store it: the first three fields are little-endian */
    uint32_t age;
} PdbIdentity;

/* What is known about an address. */
typedef enum {
    NAMING_RESOLVED,
    NAMING_AMBIGUOUS,   /* folded functions share it */
    NAMING_NO_IDENTITY, /* the trace does not say which PDB belongs to the image */
    NAMING_PDB_MISSING,
    NAMING_PDB_MISMATCH,
    NAMING_PDB_UNREADABLE,
    NAMING_NO_FUNCTION, /* the symbols match, and none of them covers the address */
    NAMING_NO_IMAGE,
    NAMING_NOT_NAMED, /* by the recorder or the export, which gives no address */
    NAMING_NO_STACK,
    NAMING_COUNT
} Naming;

typedef struct NativeModule NativeModule;
typedef struct NativeStore NativeStore;

typedef struct {
    NameId name, path; /* the name is a module's: without folder, .dll or .exe */
    uint64_t base;
    uint32_t size;
    uint32_t timestamp; /* of the PE header; 0 when unknown */
    NameId pdb_path;    /* 0 when the trace has no PDB identity for it */
    PdbIdentity pdb;
    NameId build_id;      /* of an ELF image, in hex; otherwise 0 */
    NativeModule *module; /* the store's; NULL until native_module has looked for its symbols */
} NativeImage;

/* A frame in an image. Such frames are versions of their method that its history does not list. */
typedef struct {
    uint32_t image;
    uint32_t function; /* NO_ID when there is none */
    uint32_t rva;      /* only with a function; in a caller, within the call instruction */
    Naming naming;
} NativeSite;

typedef struct {
    Names *names;
    NativeStore *store; /* may be NULL while there is no image */
    ARRAY(NativeImage) images;
    ARRAY(NativeSite) sites;
    Map image_by_content, site_by_version, version_by_place;
} NativeCode;

void native_code_free(NativeCode *native);

const char *naming_key(Naming naming);   /* pdb_missing */
const char *naming_brief(Naming naming); /* PDB missing */

/* Appends the GUID in hex and then the age, as a symbol store spells them. */
void pdb_identity_spell(Text *out, const PdbIdentity *identity);
bool pdb_identity_equal(const PdbIdentity *a, const PdbIdentity *b);
/* Appends its PDB's path within a symbol store, or nothing when the identity is not known. */
void image_pdb_store_path(Text *out, const Names *names, const NativeImage *image);
