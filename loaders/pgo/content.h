/* The bytes of a profile, and their hash. */
#pragma once

#include "loaders/format.h"

enum { LARGEST_PROFILE = 1 << 30 };

typedef bool (*ContentParser)(void *context, Slice content, Error *error);

/* Reads the whole source and parses it, and gives the input's profile the hash of it. */
bool content_parse(const Loading *loading, ContentParser parse, void *context, Error *error);
/* For a trace, which is not kept in memory: reads it again, unless it came through a pipe. */
void content_hash_origin(const Loading *loading);
/* A zip around one .mibc is the file that people know, so it gives the name and the hash. */
void content_adopt_container(const Loading *loading);
