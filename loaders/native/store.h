/* The NativeStore that reads files. Once the work is discarded it reads no further, answers as if
 * nothing were found, and remembers none of that. */
#pragma once

#include "loaders/native/finder.h"
#include "loaders/native/linker_map.h"
#include "loaders/native/pdb.h"
#include "loaders/native/pe.h"
#include "loaders/source/managed_pdbs.h"
#include "model/core/work.h"

typedef struct SideFiles SideFiles;
typedef struct FileModule FileModule;

typedef struct {
    NativeStore base;
    Names *names;
    Finder finder;
    ARRAY(FileModule *) modules;
    ARRAY(NativeModule *) elf_modules;
    Map elf_module_by_file;
    SideFiles *side_files; /* NULL until one is asked for */
    ManagedPdbs managed;
    FileModule *unread; /* the answer to discarded work; NULL until it is needed */
} FileStore;

struct FileModule {
    NativeModule base;
    FileStore *store;
    NativeImage image;
    SymbolTable table;
    OpenFile pdb_file, binary_file;
    Pdb pdb;
    LinkerMap map;
    Pe binary;
    bool sought_binary;
    const char *binary_problem;
};

/* The store owns the module, which has no symbols yet. */
NEVER_NULL FileModule *file_module_new(FileStore *store, const NativeImage *image);
/* Looks for the image's PDB, and then for its map. */
void file_module_find_symbols(FileModule *module);
/* Each gives the module the symbols of a file that is open. `name` is copied. */
bool file_module_take_pdb(FileModule *module, const char *name, Error *error);
void file_module_take_map(FileModule *module, const char *name);
void file_module_take_exports(FileModule *module, const char *name);
/* Takes the binary's size, time stamp and PDB identity as the image's. */
void file_module_learn_from_binary(FileModule *module);
void file_module_free(FileModule *module);

/* Fills the store's functions for IL2CPP's side files and for source. */
void side_files_attach(FileStore *store);
void side_files_free(SideFiles *files); /* accepts NULL */
