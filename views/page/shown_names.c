#include "views/page/shown_names.h"

#include <stdio.h>
#include <string.h>

#define SEPARATORS " .,()<>"

static bool same(const Text *a, const Text *b)
{
    return strcmp(text_str(a), text_str(b)) == 0;
}

static bool look_alike(const ShownName *a, const ShownName *b)
{
    return same(&a->shown, &b->shown) && !same(&a->whole, &b->whole);
}

/* The start of the first word of `name` that `other` does not have. */
static size_t first_difference(const char *name, const char *other)
{
    size_t at = 0;
    while (name[at] && name[at] == other[at])
        at++;
    while (at > 0 && !strchr(SEPARATORS, name[at - 1]))
        at--;
    return at;
}

/* "(…, int)" for a parameter, and " [Orders]" for a word of a namespace or a type. Returns the
 * width up to the end of the word that differs. */
static int add_difference(Text *out, const char *name, size_t at, Charset charset)
{
    size_t open = strcspn(name, "(");
    Slice word = {name + at, strcspn(name + at, SEPARATORS)};
    const char *lead = at <= open            ? " ["
                       : at == open + 1      ? "("
                       : name[at - 1] == ' ' ? "(…, "
                                             : "(…";
    display_add(out, slice_of(lead), charset);
    text_add_slice(out, word);
    int width = display_width(text_slice(out)) + 1;
    text_add(out, at <= open ? "]" : word.data + word.len);
    return width;
}

/* The difference gets up to half of the room, and whatever the rest of the name leaves. */
static void shorten_around(const ShownName *name, size_t at, Charset charset, Text *out)
{
    Text ending = {0};
    int needed = add_difference(&ending, text_str(&name->whole), at, charset);
    Slice brief = text_slice(&name->brief);
    Slice path = slice_until(brief, slice_find(brief, "("));
    int least = MIN(needed, name->room / 2);
    display_clip(&ending, MAX(least, name->room - display_width(path)), charset);
    text_add_slice(out, path);
    display_shorten_name(out, name->room - display_width(text_slice(&ending)), charset);
    text_add_slice(out, text_slice(&ending));
    text_free(&ending);
}

/* It is set apart from the name that is most like it. Leaves `out` empty if none looks alike. */
static void show_difference(const ShownNames *names, const ShownName *name, Charset charset,
                            Text *out)
{
    const char *whole = text_str(&name->whole);
    bool found = false;
    size_t at = 0;
    for (size_t i = 0; i < names->count; i++) {
        if (look_alike(name, &names->items[i])) {
            found = true;
            size_t difference = first_difference(whole, text_str(&names->items[i].whole));
            at = MAX(at, difference);
        }
    }
    if (found)
        shorten_around(name, at, charset, out);
}

/* The last resort, for differences that are too long or too many. */
static void show_number(const ShownNames *names, const ShownName *name, Charset charset, Text *out)
{
    size_t number = 1;
    for (const ShownName *earlier = names->items; earlier < name; earlier++)
        number += look_alike(name, earlier);
    if (number == 1)
        return;
    char mark[32];
    int width = snprintf(mark, sizeof mark, " #%zu", number);
    text_add_slice(out, text_slice(&name->shown));
    display_clip(out, MAX(name->room - width, 0), charset);
    text_add(out, mark);
}

/* Every name is judged by how the others looked before. */
static void show_again(ShownNames *names, Charset charset,
                       void (*show)(const ShownNames *, const ShownName *, Charset, Text *))
{
    ARRAY(Text) again = {0};
    for (size_t i = 0; i < names->count; i++) {
        ARRAY_PUSH(again, (Text){0});
        show(names, &names->items[i], charset, &ARRAY_LAST(again));
    }
    for (size_t i = 0; i < again.count; i++) {
        if (again.items[i].len) {
            text_clear(&names->items[i].shown);
            text_add_slice(&names->items[i].shown, text_slice(&again.items[i]));
        }
        text_free(&again.items[i]);
    }
    ARRAY_FREE(again);
}

void shown_names_tell_apart(ShownNames *names, Charset charset)
{
    show_again(names, charset, show_difference);
    show_again(names, charset, show_number);
}

void shown_names_free(ShownNames *names)
{
    for (size_t i = 0; i < names->count; i++) {
        text_free(&names->items[i].whole);
        text_free(&names->items[i].brief);
        text_free(&names->items[i].shown);
    }
    ARRAY_FREE(*names);
}
