#include "model/core/names.h"

#include <assert.h>
#include <string.h>

#include "model/core/array.h"
#include "model/core/map.h"

struct Names {
    Arena bytes;
    ARRAY(Slice) texts;
    Map by_hash;
    bool holds_strings;
};

Names *names_new(void)
{
    Names *names = xcalloc(1, sizeof *names);
    ARRAY_PUSH(names->texts, slice_of(""));
    return names;
}

Names *names_new_of_strings(void)
{
    Names *names = names_new();
    names->holds_strings = true;
    return names;
}

void names_free(Names *names)
{
    if (!names)
        return;
    arena_free(&names->bytes);
    ARRAY_FREE(names->texts);
    map_free(&names->by_hash);
    free(names);
}

static NameId intern(Names *names, Slice text)
{
    /* Different texts with one hash take the keys that follow it. */
    for (uint64_t key = map_hash_bytes(text.data, text.len, 0);; key++) {
        uint32_t *id = map_slot(&names->by_hash, key);
        if (*id == NO_ID) {
            *id = (NameId)names->texts.count;
            ARRAY_PUSH(names->texts,
                       (Slice){arena_copy(&names->bytes, text.data, text.len), text.len});
            return *id;
        }
        Slice known = names->texts.items[*id];
        if (slice_equal(known, text))
            return *id;
    }
}

NameId names_intern(Names *names, Slice text)
{
    if (text.len == 0)
        return 0;
    if (!names->holds_strings || !memchr(text.data, 0, text.len))
        return intern(names, text);
    Text string = {0};
    text_add_slice(&string, text);
    text_replace(&string, 0, '\0', '?');
    NameId id = intern(names, text_slice(&string));
    text_free(&string);
    return id;
}

size_t names_count(const Names *names)
{
    return names->texts.count;
}

const char *names_text(const Names *names, NameId id)
{
    assert(id < names->texts.count);
    return names->texts.items[id].data;
}

Slice names_slice(const Names *names, NameId id)
{
    assert(id < names->texts.count);
    return names->texts.items[id];
}
