#include "views/command_line.h"

#include "views/page/inputs.h"
#include "views/page/shell_word.h"
#include "views/registry.h"

static void add_path(Text *out, const char *path, bool as_base)
{
    Text word = {0};
    text_printf(&word, "%s%s", path[0] == '-' && path[1] ? "./" : "", path);
    text_add(out, as_base ? " --base" : "");
    shell_word_add(out, text_str(&word));
    text_free(&word);
}

/* A page on one or two files names just those, so that the command loads nothing else. */
static bool names_its_files(const Page *page)
{
    const PageInput *shown = page->inputs.items;
    bool few = (page->inputs.count == 1 || (page->inputs.count == 2 && shown[1].as_base)) &&
               !shown[0].as_base;
    for (size_t i = 0; i < page->inputs.count; i++)
        few &= !shown[i].input->shares_path;
    /* A symbol file serves the traces, and a report gives a benchmark's trace its name. */
    bool needs_others =
        (few && shown[0].input->trace && inputs_any(page->workspace, input_is_symbol_file)) ||
        query_has(&page->query, &OPTION_TRACED_CASE);
    return few && !needs_others && page->view != views[0];
}

/* The overview shows the verdicts of the other panes, which depend on those panes' options too. */
static bool bears_on_overview(const Query *query, const Setting *setting)
{
    if (!setting->owner)
        return true;
    Query of_owner = *query;
    of_owner.command = setting->owner;
    return query_has_gate(&of_owner) &&
           option_is_among(setting->option, registry_view(setting->owner)->options);
}

static bool applies(const Page *page, const Setting *setting)
{
    if (page->view == views[0] && bears_on_overview(&page->query, setting))
        return true;
    /* The explorer passes over the key of a column that has gone, which batch would refuse. */
    if (setting->option == &OPTION_SORT && !page_column(page, setting->value))
        return false;
    return query_sees(&page->query, setting) &&
           view_option(page->view, setting->option->name) == setting->option;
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
        shell_word_add(out, page->workspace->symbol_places.items[i]);
    }

    for (size_t i = 0; i < page->query.settings.count; i++) {
        const Setting *setting = &page->query.settings.items[i];
        const Option *option = setting->option;
        if (!applies(page, setting) ||
            (own_files && (option == &OPTION_SUBJECT || option == &OPTION_BASELINE)))
            continue;
        text_printf(out, " --%s", option->name);
        if (option->kind != VALUE_NONE)
            shell_word_add(out, setting->value);
    }
}
