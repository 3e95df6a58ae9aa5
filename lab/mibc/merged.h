/* The methods of several profiles as one list, by their tokens in the file being written. */
#pragma once

#include "lab/mibc/naming.h"

typedef struct {
    int32_t offset, other;
    uint32_t kind;
    ARRAY(ProfileBin) bins; /* the value of a type or a method is its token */
} MergedRecord;

typedef ARRAY(MergedRecord) MergedRecords;

typedef struct {
    Token token;
    NameId group; /* "Defining;Other;" */
    bool has_code_hash;
    uint32_t code_hash;
    MergedRecords records;
    const Profile *source; /* of the records; the last, if they were added up */
    const ProfileMethod *original;
} MergedMethod;

/* What was left out for one reason. */
typedef struct {
    size_t profiled, others; /* methods with data, and without */
    size_t targets;          /* types and methods in histograms, which become unknown */
    NameId example;          /* the name of one of the first, or else of the last */
    IdList wanted;           /* assemblies */
} LeftOut;

/* Start it with the names and the filter, which may be NULL, and the rest zeroed. */
typedef struct {
    Names *names;
    const char *filter;
    bool has_assemblies; /* the user gave some */
    MetadataWriter writer;
    ARRAY(MergedMethod) methods;
    LeftOut left_out[GAP_COUNT];
    size_t guessed; /* methods with data whose signature is a guess */
    Map token_by_key, method_by_token;
} MergedProfile;

/* Add the oldest first: where two profiles of a method do not add up, the later one is kept. */
void merged_add(MergedProfile *merge, const Profile *profile, NamingFiles files);
void merged_free(MergedProfile *merge);
