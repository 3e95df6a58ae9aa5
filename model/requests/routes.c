#include "model/requests/routes.h"

#include <ctype.h>

enum {
    DEEPEST_SEGMENT = 16,
    /* More words than these after one prefix are values, such as the names of users... */
    MOST_FIXED_WORDS = 50,
    /* ...but for a word that has one in this many of their requests, as in /users/me. */
    BUSY_WORD = 5,
};

#define ID_SEGMENT "{id}"

/* Numbers, dates, GUIDs, hashes, mail addresses and order-7; not v2, oauth2, sha256 or 2fa. */
static bool looks_like_id(Slice word)
{
    size_t digits = 0;
    size_t letters = 0;
    bool is_hex = true;
    bool has_own_number = false;
    for (size_t i = 0; i < word.len; i++) {
        unsigned char c = (unsigned char)word.data[i];
        digits += isdigit(c) != 0;
        letters += isalpha(c) != 0;
        is_hex &= isxdigit(c) || c == '-';
        has_own_number |= isdigit(c) && i && strchr("-_(=:", word.data[i - 1]);
    }
    return (digits && !letters) || digits >= 4 || has_own_number ||
           (is_hex && word.len >= (digits ? 7U : 16U)) || slice_find(word, "@") < word.len;
}

/* 17.json gives {id}.json. */
static void add_segment(Text *out, Slice segment)
{
    Slice ending = slice_from(segment, slice_find_last(segment, '.'));
    bool is_extension = ending.len > 1 && isalpha((unsigned char)ending.data[1]) &&
                        slice_find(segment, "@") == segment.len;
    Slice word = slice_until(segment, segment.len - (is_extension ? ending.len : 0));
    text_add_slice(out, looks_like_id(word) ? slice_of(ID_SEGMENT) : word);
    text_add_slice(out, slice_from(segment, word.len));
}

/* A path that is being read, one segment in each round. */
typedef struct {
    Slice rest; /* starts with a slash, or is empty */
    NameId prefix, longer;
} PathProgress;

typedef struct {
    size_t requests;
    size_t words, word_requests; /* of the longer prefixes that start with it */
} Prefix;

typedef struct {
    Names *texts;
    ARRAY(Prefix) prefixes; /* by the id of their text */
    Text text;
} RouteGrouping;

static NameId intern_prefix(RouteGrouping *grouping)
{
    NameId id = names_intern(grouping->texts, text_slice(&grouping->text));
    while (grouping->prefixes.count <= id)
        ARRAY_PUSH(grouping->prefixes, (Prefix){0});
    return id;
}

static void start_text(RouteGrouping *grouping, NameId prefix)
{
    text_clear(&grouping->text);
    text_add_slice(&grouping->text, names_slice(grouping->texts, prefix));
}

static void read_segment(RouteGrouping *grouping, PathProgress *path, size_t requests)
{
    Slice segment = slice_from(path->rest, 1);
    segment = slice_until(segment, slice_find(segment, "/"));
    path->rest = slice_from(path->rest, segment.len + 1);
    start_text(grouping, path->prefix);
    text_add_char(&grouping->text, '/');
    add_segment(&grouping->text, segment);
    path->longer = intern_prefix(grouping);
    Prefix *prefixes = grouping->prefixes.items;
    prefixes[path->prefix].words += !prefixes[path->longer].requests;
    prefixes[path->prefix].word_requests += requests;
    prefixes[path->longer].requests += requests;
}

static void settle_segment(RouteGrouping *grouping, PathProgress *path)
{
    Prefix before = grouping->prefixes.items[path->prefix];
    if (before.words > MOST_FIXED_WORDS &&
        grouping->prefixes.items[path->longer].requests * BUSY_WORD < before.word_requests) {
        start_text(grouping, path->prefix);
        text_add(&grouping->text, "/" ID_SEGMENT);
        path->longer = intern_prefix(grouping);
    }
    path->prefix = path->longer;
    path->longer = 0;
}

Names *routes_assign(RoutedPaths *paths)
{
    RouteGrouping grouping = {.texts = names_new()};
    PathProgress *progress = xcalloc(paths->count + 1, sizeof *progress);
    for (size_t i = 0; i < paths->count; i++) {
        Slice text = paths->items[i].text;
        size_t slash = slice_find(text, "/");
        start_text(&grouping, 0);
        text_add_slice(&grouping.text, slice_until(text, slash));
        progress[i] = (PathProgress){slice_from(text, slash), .prefix = intern_prefix(&grouping)};
    }
    for (int depth = 0; depth < DEEPEST_SEGMENT; depth++) {
        for (size_t i = 0; i < paths->count; i++)
            if (progress[i].rest.len)
                read_segment(&grouping, &progress[i], paths->items[i].requests);
        for (size_t i = 0; i < paths->count; i++)
            if (progress[i].longer)
                settle_segment(&grouping, &progress[i]);
    }
    Names *routes = names_new();
    for (size_t i = 0; i < paths->count; i++) {
        start_text(&grouping, progress[i].prefix);
        text_add(&grouping.text, progress[i].rest.len ? "/..." : "");
        paths->items[i].route = names_intern(routes, text_slice(&grouping.text));
    }
    text_free(&grouping.text);
    ARRAY_FREE(grouping.prefixes);
    names_free(grouping.texts);
    free(progress);
    return routes;
}
