#include "model/cse/listing.h"

#include <math.h>
#include <string.h>

#define HEADER "; Assembly listing for method "
#define FOOTER "; Total bytes of code "

static Slice next_line(Slice *rest)
{
    Slice line = slice_take_until(rest, "\n");
    line.len -= slice_ends(line, "\r");
    return line;
}

static Slice after(Slice line, const char *label)
{
    return slice_from(line, slice_find(line, label) + strlen(label));
}

static double number_after(Slice line, const char *label)
{
    char digits[32] = "";
    Slice rest = after(line, label);
    double number = NAN;
    memcpy(digits, rest.data, MIN(rest.len, sizeof digits - 1));
    digits[strspn(digits, "0123456789.")] = 0;
    return parse_decimal(digits, &number) ? number : NAN;
}

static Listing read_header(Slice line)
{
    Listing listing = {.text = line, .method = slice_trim(after(line, HEADER)), .tier = {"", 0}};
    size_t open = slice_find_last(listing.method, '(');
    if (slice_ends(listing.method, ")") && slice_ends(slice_until(listing.method, open), " ")) {
        listing.tier = slice_from(slice_until(listing.method, listing.method.len - 1), open + 1);
        listing.method.len = open - 1;
    }
    return listing;
}

static void read_footer(Slice line, size_t temps, Listing *listing)
{
    Slice hash = after(line, "(MethodHash=");
    listing->text.len = (size_t)(line.data + line.len - listing->text.data);
    listing->is_checked =
        cse_parse_mask(slice_until(hash, slice_find(hash, ")")), &listing->method_hash);
    listing->size = number_after(line, FOOTER);
    listing->score = number_after(line, "PerfScore ");
    listing->candidate_count = number_after(line, "num cand ");
    listing->cse_count = number_after(line, "num cse ");
    if (isnan(listing->cse_count) && listing->is_checked)
        listing->cse_count = (double)temps;
}

/* Such as ";  V32 cse0  [V32,T04] ...". */
static bool is_cse_temp(Slice line)
{
    Slice row = slice_trim(slice_from(line, 2));
    return slice_starts(line, ";") && slice_starts(row, "V") &&
           slice_starts(after(row, " "), "cse");
}

Listings listings_split(Slice text)
{
    Listings listings = {0};
    Listing listing = {0};
    size_t temps = 0;
    while (text.len) {
        Slice line = next_line(&text);
        if (slice_starts(line, "\xEF\xBB\xBF"))
            line = slice_from(line, 3);
        if (slice_starts(line, HEADER)) {
            listing = read_header(line);
            temps = 0;
        } else if (slice_starts(line, FOOTER) && listing.text.len) {
            read_footer(line, temps, &listing);
            ARRAY_PUSH(listings, listing);
            listing = (Listing){0};
        } else {
            temps += is_cse_temp(line);
        }
    }
    return listings;
}

bool listing_is_final(const Listing *listing)
{
    return slice_is(listing->tier, "Tier1") || slice_is(listing->tier, "FullOpts");
}

const Listing *listings_last(const Listings *listings, const char *method)
{
    const Listing *last = NULL;
    for (size_t i = 0; i < listings->count; i++) {
        const Listing *listing = &listings->items[i];
        if ((!method || slice_is(listing->method, method)) &&
            (!last || listing_is_final(listing) || !listing_is_final(last)))
            last = listing;
    }
    return last;
}

Slice listing_of_experiment(const CseResults *results, const CseBenchmark *benchmark,
                            uint32_t index, Text *storage)
{
    if (results->read_listing)
        results->read_listing(results, benchmark, index, storage);
    Listings listings = listings_split(text_slice(storage));
    const Listing *listing = listings_last(&listings, NULL);
    Slice text = listing ? listing->text : slice_of("");
    ARRAY_FREE(listings);
    return text;
}

void listing_code_lines(Slice text, Slices *out)
{
    while (text.len) {
        Slice line = next_line(&text);
        line = slice_until(line, slice_find(line, ";"));
        Slice code = slice_trim(line);
        if (code.len)
            ARRAY_PUSH(*out, slice_until(line, (size_t)(code.data + code.len - line.data)));
    }
}

bool listing_is_instruction(Slice line)
{
    return slice_starts(line, " ") || slice_starts(line, "\t");
}

uint64_t listing_hash(const Listing *listing)
{
    Slices lines = {0};
    uint64_t hash = 0;
    listing_code_lines(listing->text, &lines);
    for (size_t i = 0; i < lines.count; i++)
        hash = map_hash_bytes(lines.items[i].data, lines.items[i].len, hash);
    ARRAY_FREE(lines);
    return hash ? hash : 1;
}

NameParts listing_spell_method(Slice method, Text *out)
{
    /* Before .NET 10 the JIT says byte for a signed one, and ubyte for C#'s. Only a ubyte shows
     * that a listing is so old. */
    bool is_old = slice_find(method, "ubyte") < method.len;
    Text plain = {0};
    size_t close = slice_find_last(method, ')');
    for (Slice rest = slice_until(method, close + 1); rest.len; rest = slice_from(rest, 1)) {
        bool starts_type = plain.len && strchr("(,[", plain.data[plain.len - 1]);
        Slice past = slice_from(rest, strlen("byte"));
        if (starts_type && slice_starts(rest, "ubyte"))
            continue;
        if (is_old && starts_type && slice_starts(rest, "byte") && rest.data[-1] != 'u' &&
            past.len && strchr("),[]", past.data[0]))
            text_add_char(&plain, 's');
        text_add_char(&plain, rest.data[0]);
    }
    RawMethodName raw = method_name_split(text_slice(&plain));
    raw.member = slice_until(raw.member, slice_find(raw.member, "["));
    raw.mono = true; /* whose "int" has 32 bits, as the JIT's has */
    NameParts parts = method_name_spell(out, &raw);
    text_free(&plain);
    return parts;
}
