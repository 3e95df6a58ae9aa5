#include "views/command_line.h"

#include <string.h>

#include "model/core/unicode.h"
#include "views/view.h"

static bool holds_controls(const char *word)
{
    for (Slice rest = slice_of(word); rest.len;) {
        uint32_t code = utf8_next(&rest);
        if (unicode_is_control(code) || code == REPLACEMENT_CHARACTER)
            return true;
    }
    return false;
}

void shell_add_word(Text *out, const char *word)
{
    static const char harmless[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+./:,%@";
    text_separate(out, " ");
    if (*word && !word[strspn(word, harmless)]) {
        text_add(out, word);
        return;
    }
    bool escaped = holds_controls(word);
    text_add(out, escaped ? "$'" : "'");
    for (const char *c = word; *c; c++) {
        if (escaped && !strchr(harmless, *c))
            text_printf(out, "\\%03o", (unsigned char)*c);
        else if (*c == '\'')
            text_add(out, "'\\''");
        else
            text_add_char(out, *c);
    }
    text_add_char(out, '\'');
}

static void add_path(Text *out, const char *path, bool as_base)
{
    Text word = {0};
    text_printf(&word, "%s%s", path[0] == '-' && path[1] ? "./" : "", path);
    text_add(out, as_base ? " --base" : "");
    shell_add_word(out, text_str(&word));
    text_free(&word);
}

/* A page on one or two files names just those, so that the command loads nothing else. */
static bool names_its_files(const Page *page)
{
    bool few =
        page->inputs.count == 1 || (page->inputs.count == 2 && !page->inputs.items[0].as_base &&
                                    page->inputs.items[1].as_base);
    for (size_t i = 0; i < page->inputs.count; i++)
        few &= !page->inputs.items[i].input->shares_path;
    return few && page->view != views[0];
}

void command_line_of(const Page *page, Text *out)
{
    text_printf(out, "clrlens %s", page->view->command);
    bool own_files = names_its_files(page);
    for (size_t i = 0; own_files && i < page->inputs.count; i++)
        add_path(out, page->inputs.items[i].input->path, page->inputs.items[i].as_base);
    for (size_t i = 0; !own_files && i < page->workspace->arguments.count; i++)
        add_path(out, page->workspace->arguments.items[i].path,
                 page->workspace->arguments.items[i].is_base);
    for (size_t i = 0; i < page->workspace->symbol_places.count; i++) {
        text_add(out, " --symbols");
        shell_add_word(out, page->workspace->symbol_places.items[i]);
    }

    for (size_t i = 0; i < page->query.settings.count; i++) {
        const Setting *setting = &page->query.settings.items[i];
        const Option *option = setting->option;
        bool applies =
            query_sees(&page->query, setting) && view_option(page->view, option->name) == option;
        /* The overview shows the verdicts of the other panes. */
        applies |= page->view == views[0] && (option->gate || option->shared);
        if (!applies || (own_files && (option == &OPTION_SUBJECT || option == &OPTION_BASELINE)))
            continue;
        text_printf(out, " --%s", option->name);
        if (option->kind != VALUE_NONE)
            shell_add_word(out, setting->value);
    }
}
