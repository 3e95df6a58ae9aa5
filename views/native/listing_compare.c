/* Two listings as one: another tier of a method, or its code in another build. */
#include <ctype.h>

#include "model/core/line_diff.h"
#include "views/native/listing.h"

enum { SHORTEST_ADDRESS = 7 }; /* hex digits */

/* An address differs from run to run. A constant is taken for one if it may be a pointer. */
static void add_without_addresses(Text *out, Slice text)
{
    for (size_t at; (at = slice_find(text, "0x")) < text.len;) {
        size_t end = at + 2;
        while (end < text.len && isxdigit((unsigned char)text.data[end]))
            end++;
        Slice before = slice_until(text, at);
        bool is_relative = slice_ends(before, "rip + ") || slice_ends(before, "rip - ");
        bool is_pointer = end - at - 2 >= SHORTEST_ADDRESS && end - at - 2 <= 12 &&
                          (end - at - 2 > 8 || slice_ends(before, "["));
        text_add_slice(out, slice_until(text, is_relative ? at - 2 : is_pointer ? at : end));
        text = slice_from(text, end);
    }
    text_add_slice(out, text);
}

static Slices keys_of(const FunctionListing *listing, Arena *arena)
{
    Slices keys = {0};
    Text key = {0};
    for (size_t i = 0; i < listing->entries.count; i++) {
        const ListingEntry *entry = &listing->entries.items[i];
        Slice text = slice_of(entry->text);
        text_clear(&key);
        if (entry->kind < ENTRY_INSTRUCTION && !text.len)
            text_printf(&key, "%u %s", entry->frame.line,
                        entry->frame.between_lines ? entry->frame.between_lines : "");
        else if (entry->kind >= ENTRY_INSTRUCTION && entry->instruction.target != NO_ID)
            text_add_slice(&key, slice_until(text, slice_find(text, " ")));
        else
            add_without_addresses(&key, text);
        if (entry->target)
            il2cpp_without_hashes(&key, slice_of(entry->target));
        ARRAY_PUSH(keys, (Slice){arena_strdup(arena, text_str(&key)), key.len});
    }
    text_free(&key);
    return keys;
}

void listing_compare(FunctionListing *listing, const FunctionListing *base)
{
    Arena arena = {0};
    Slices before = keys_of(base, &arena);
    Slices after = keys_of(listing, &arena);
    DiffLines lines = {0};
    line_diff(&before, &after, &lines);
    ListingEntry *own = listing->entries.items;
    const ListingEntry *next = own;
    const ListingEntry *next_of_base = base->entries.items;
    listing->entries.items = NULL;
    listing->entries.count = listing->entries.capacity = 0;
    for (size_t i = 0; i < lines.count; i++) {
        char sign = lines.items[i].sign;
        ListingEntry entry = sign == '-' ? *next_of_base : *next++;
        entry.sign = sign;
        entry.base_self = sign == '+' ? 0 : next_of_base++->self;
        if (sign == '-')
            entry.self = entry.called = 0;
        ARRAY_PUSH(listing->entries, entry);
    }
    listing->base = base;
    free(own);
    ARRAY_FREE(lines);
    ARRAY_FREE(before);
    ARRAY_FREE(after);
    arena_free(&arena);
}
