/* What a format gives the loader: a test on the first bytes, and a reader. */
#pragma once

#include "loaders/io/origin.h"
#include "loaders/load.h"

enum { FORMAT_HEAD_BYTES = 64 * 1024 };

typedef struct {
    Source *source;
    const Origin *origin; /* borrowed: keep it with origin_keep */
    Names *names;
    Input *input;             /* to fill */
    const Progress *progress; /* may be NULL; reading the source reports to it already */
    SymbolPlaces symbol_places;
    EventNeeds needs;
    bool *is_lookalike; /* set on failure if the file is sound, and only starts like one of ours */
} Loading;

typedef struct {
    const char *name; /* in JSON */
    /* `head` holds the first FORMAT_HEAD_BYTES, or the whole file if it is shorter. */
    bool (*recognise)(Slice head);
    /* The error gives the place within the file and the next step; the caller adds the name. */
    bool (*load)(const Loading *loading, Error *error);
} Format;

/* For a format whose recording can be several members of one archive. */
typedef struct {
    void *(*open)(const Loading *loading, Error *error); /* NULL on failure */
    bool (*join)(void *parts, void *part);               /* takes `part` if it belongs to them */
    bool (*finish)(void *parts, const Loading *loading, Error *error); /* takes them; no source */
    void (*discard)(void *parts);
} PartReader;

const Format *format_nth(size_t n); /* NULL past the last */
/* NULL when each file of the format stands alone. */
const PartReader *format_part_reader(const Format *format);
/* NULL when no format knows these bytes. */
const Format *format_recognise(Slice head);
