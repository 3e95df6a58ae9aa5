#include "cli/complete.h"

#include "cli/arguments.h"
#include "views/registry.h"

typedef ARRAY(const Option *) OptionList;

static void add_options(OptionList *list, const Option *const *options)
{
    for (; *options; options++)
        ARRAY_PUSH(*list, *options);
}

static OptionList options_of(const char *command)
{
    OptionList list = {0};
    Arguments arguments = {.tool = tool_named(command), .view = registry_view(command)};
    add_options(&list, program_options);
    if (arguments.tool)
        add_options(&list, arguments.tool->options);
    for (const View *const *view = views; *view; view++)
        for (size_t n = 0;
             arguments_take_options_of(&arguments, *view) && view_nth_option(*view, n); n++)
            ARRAY_PUSH(list, view_nth_option(*view, n));
    return list;
}

typedef struct {
    const char *typed;
    Names *offered;
    FILE *out;
} Offers;

static void offer(const Offers *offers, const char *dashes, Slice word, const char *help)
{
    Text whole = {0};
    text_add(&whole, dashes);
    text_add_slice(&whole, word);
    size_t known = names_count(offers->offered);
    if (slice_starts(text_slice(&whole), offers->typed) &&
        names_intern(offers->offered, text_slice(&whole)) == known)
        fprintf(offers->out, "%s\t%s\n", text_str(&whole), help);
    text_free(&whole);
}

static void offer_commands(const Offers *offers)
{
    for (const Tool *const *tool = tools; *tool; tool++)
        offer(offers, "", slice_of((*tool)->command), (*tool)->purpose);
    for (const View *const *view = views; *view; view++)
        offer(offers, "", slice_of((*view)->command), (*view)->purpose);
}

static void offer_choices(const Offers *offers, const Option *option)
{
    for (Slice rest = slice_of(option->choices); rest.len;) {
        size_t end = slice_find(rest, "|");
        offer(offers, "", slice_until(rest, end), "");
        rest = slice_from(rest, end + 1);
    }
}

void complete_write(char **words, FILE *out)
{
    size_t count = 0;
    for (; words[count]; count++)
        if (words[count + 1] && strcmp(words[count], "--") == 0)
            return;
    Offers offers = {count ? words[count - 1] : "", names_new(), out};
    const char *before = count > 1 ? words[count - 2] : "";
    OptionList options = options_of(count > 1 ? words[0] : "");
    bool wants_option = offers.typed[0] == '-';
    for (size_t i = 0; i < options.count; i++) {
        const Option *option = options.items[i];
        if (wants_option)
            offer(&offers, "--", slice_of(option->name), option->help);
        else if (option->choices && slice_starts(slice_of(before), "--") &&
                 strcmp(before + 2, option->name) == 0)
            offer_choices(&offers, option);
    }
    if (wants_option)
        offer(&offers, "--", slice_of("help"), "list the options");
    else if (count < 2 || (count == 2 && strcmp(before, "help") == 0))
        offer_commands(&offers);
    ARRAY_FREE(options);
    names_free(offers.offered);
}
