/* What a loader keeps of a profile, so that its types and methods can be written as a .mibc. */
#pragma once

#include "loaders/pgo/handles.h"
#include "model/pgo/profile.h"

/* A handle is, in a .mibc, a token of `bytes`; in a trace, an index of the types or methods of
 * `handles`; and in a text dump, the NameId of a slot's line. */
typedef struct ProfileSymbols {
    Text bytes; /* the file, or the payloads that the handles borrow */
    Handles handles;
} ProfileSymbols;

/* The keys of MibcConfig, and of a method's section, that only we write. */
#define MIBC_COLLECTED "Collected"
#define MIBC_RUNTIME_VERSION "RuntimeVersion"
#define MIBC_COMMAND "Command"
#define MIBC_BUILD_NAME "Build"
#define MIBC_BUILDS "Assemblies" /* NAME=ID; for each, where the id may be empty */
#define MIBC_CODE_HASH "CodeHash"

/* Takes over the bytes. */
NEVER_NULL ProfileSymbols *profile_symbols_keep(Profile *profile, Text *bytes);
