/* Finds files by name, in any letter case, in the folders and archives where symbols may be. */
#pragma once

#include "loaders/native/open_file.h"
#include "model/native/module.h"

typedef struct {
    const char *path;
    const char *member;   /* within that archive, or NULL */
    const char *name;     /* of the two together, for people */
    const Origin *origin; /* of a member */
    bool is_store_entry;  /* a folder with a file's name, which holds one folder for each build */
    bool is_used;
    uint32_t namesake;
} Found;

typedef enum {
    PLACE_NAMED,  /* a file, an archive, or a folder with all below it */
    PLACE_BESIDE, /* the folder that holds this file, and the folders there that tools make */
} PlaceKind;

typedef struct {
    PlaceKind kind;
    const char *path;
    Origin *origin; /* if set, the archive to list */
} Place;

/* A zeroed one is empty. Nothing is listed before the first search. */
typedef struct {
    ARRAY(Place) places;
    size_t listed_places, listed_entries;
    ARRAY(Found *) files;
    IdList loose; /* files that the user named, which may have any name */
    Map last_by_name;
    const char *root; /* to put before a recorded path; may be NULL */
    Arena arena;
} Finder;

typedef ARRAY(Found *) FoundList;

void finder_add_place(Finder *finder, PlaceKind kind, const char *path);
void finder_add_archive(Finder *finder, const Origin *origin);
void finder_free(Finder *finder);

/* Replaces `out` with the files of this name, in the order of their places. */
void finder_find(Finder *finder, Slice name, FoundList *out);
/* Appends the files that the user named, and that end as `name` does but have another name. */
void finder_add_renamed(Finder *finder, Slice name, FoundList *out);
/* Appends the plain file at a path that a trace or its symbols give, if there is one. Use it only
 * if its content proves it right. It never counts as used, so no bundle takes it. */
void finder_add_recorded(Finder *finder, const char *path, FoundList *out);
OpenFile found_open(const Found *found, Error *error);
/* Adds the file to those that the store has used. */
void found_use(Found *found, const char *role, NativeStore *store);
