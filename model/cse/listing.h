/* The JIT's assembly listings, as JitDisasm prints them. Unknown is NaN. */
#pragma once

#include "model/core/line_diff.h"
#include "model/cse/cse.h"
#include "model/method/name.h"

/* Every slice borrows the text that was split. */
typedef struct {
    Slice text;   /* from its header to its footer */
    Slice method; /* K:Hot(int[],int,int):long */
    Slice tier;   /* empty in old listings */
    double size, score, cse_count, candidate_count;
    uint64_t method_hash;
    bool is_checked; /* it has the footer of a checked JIT, with the hash */
} Listing;

typedef ARRAY(Listing) Listings;

/* The whole ones, in order. */
Listings listings_split(Slice text);
/* Tier1 or FullOpts: no other code will replace it. */
bool listing_is_final(const Listing *listing);
/* The last final one of the method, or else its last one; NULL when it has none. Any method will
 * do when `method` is NULL. */
const Listing *listings_last(const Listings *listings, const char *method);
/* The experiment's listing, which borrows `storage`. Empty when its folder has no whole one. */
Slice listing_of_experiment(const CseResults *results, const CseBenchmark *benchmark,
                            uint32_t index, Text *storage);
/* Appends its labels, instructions and data, without comments and padding. */
void listing_code_lines(Slice text, Slices *out);
bool listing_is_instruction(Slice line);       /* of those lines */
uint64_t listing_hash(const Listing *listing); /* of those lines; never 0 */
/* Appends the method's name as C# spells it, as far as a listing tells. */
NameParts listing_spell_method(Slice method, Text *out);
