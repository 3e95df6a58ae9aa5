/* A file that takes its name only when it is whole. */
#pragma once

#include "lab/process/cleanup.h"
#include "model/core/error.h"
#include "model/core/text.h"

typedef struct {
    /* It may take the place of another, or of what a link leads to. A device, a pipe or an open
     * descriptor is then written to directly. */
    bool replaces;
    bool is_private; /* only its owner may read it */
    bool is_durable; /* it is on the disk before it has its name */
    /* If set, it is there meanwhile with this after its name, and stays if we are killed. */
    const char *draft_ending;
} NewFileRules;

typedef struct {
    int fd;
    int folder;       /* -1 when writing directly */
    const char *path; /* as it was given */
    NewFileRules rules;
    Text target; /* the path, with links followed */
    Text draft;  /* its path meanwhile; empty while it has none */
    bool replaces_content;
    Cleanup removal;
} NewFile;

/* Borrows the path. The working folder may change afterwards. */
bool new_file_open(NewFile *file, const char *path, NewFileRules rules, Error *error);
bool new_file_write(NewFile *file, Slice bytes, Error *error);
bool new_file_keep(NewFile *file, Error *error);
/* Keeps it as the draft, and leaves the name to the earlier file. */
void new_file_keep_draft(NewFile *file);
void new_file_close(NewFile *file); /* after a successful open, whether it was kept or not */
/* All four steps at once. */
bool new_file_save(const char *path, Slice bytes, NewFileRules rules, Error *error);
