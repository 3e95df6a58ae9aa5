#include "views/page/view.h"

#include <assert.h>
#include <string.h>

#include "model/core/work.h"
#include "model/native/module.h"

const View *view_among(const View *const *views, const char *command)
{
    for (const View *const *view = views; *view; view++)
        if (strcmp((*view)->command, command) == 0)
            return *view;
    return NULL;
}

const Option *view_nth_option(const View *view, size_t n)
{
    static const Option *const of_every_view[] = {&OPTION_SORT, &OPTION_REVERSE, &OPTION_TOP,
                                                  &OPTION_DEPTH, &OPTION_DETAIL};
    for (const Option *const *option = view->options; *option; option++)
        if (n-- == 0)
            return *option;
    return n < COUNT_OF(of_every_view) ? of_every_view[n] : NULL;
}

const Option *view_option(const View *view, const char *name)
{
    const Option *option = NULL;
    for (size_t n = 0; (option = view_nth_option(view, n)) && strcmp(option->name, name) != 0;)
        n++;
    return option;
}

bool view_key_act(const ViewKey *key, const Page *page, RowId row, Jump *jump, Text *message)
{
    return key->act ? key->act(page, row, jump, message)
                    : key->act_with(page, row, jump, key->option, message);
}

/* The maps are read when a name is first needed, which any view may be the one to do. */
static void warn_of_bad_maps(Page *page)
{
    for (size_t i = 0; i < page->inputs.count; i++) {
        const Input *input = page->inputs.items[i].input;
        const NativeCode *native = input->trace ? &input->trace->native : input->symbols;
        const NativeStore *store = native ? native->store : NULL;
        for (size_t n = 0; store && n < store->bad_maps.count; n++)
            page_warn(page, "native.bad-map", "%s", store->bad_maps.items[n]);
    }
}

/* The file that is missing could have been the one to fail. */
static void allow_for_unread_files(Page *page)
{
    for (size_t i = 0; i < page->inputs.count; i++) {
        const PageInput *shown = &page->inputs.items[i];
        const char *problem = shown->input->unread_peer_problem;
        if (problem &&
            !query_has(&page->query, shown->as_base ? &OPTION_BASELINE : &OPTION_SUBJECT))
            verdicts_withhold_passes(
                &page->verdicts, arena_printf(&page->arena, "%s%s",
                                              shown->as_base ? "the baseline's " : "", problem));
    }
}

Page *view_build(const View *view, const Workspace *workspace, const Query *query, Error *error)
{
    assert(strcmp(query->command, view->command) == 0);
    Page *page = page_new(view, workspace, query);
    for (size_t i = 0; i < workspace->notes.count; i++)
        ARRAY_PUSH(page->warnings, workspace->notes.items[i]);
    bool built = work_state() != WORK_DISCARDED && view->build(page, error);
    if (work_state() == WORK_DISCARDED)
        built = error_set(error, "Cancelled.");
    if (!built) {
        page_free(page);
        return NULL;
    }
    /* Rows come from `children` or from `row_count`, never from both. */
    assert(!page->row_count || (page->rows && !page->rows->children));
    warn_of_bad_maps(page);
    if (!view->gathers_verdicts)
        allow_for_unread_files(page);
    return page;
}
