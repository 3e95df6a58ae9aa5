#include "tui/session.h"

#include <string.h>

#include "model/core/clock.h"
#include "tui/busy.h"
#include "views/method/view.h"
#include "views/page/inputs.h"
#include "views/registry.h"

static Pane *pane_of(Session *session, const char *command)
{
    for (size_t i = 0; i < session->panes.count; i++)
        if (session->panes.items[i].view->digit == registry_view(command)->digit)
            return &session->panes.items[i];
    return session->pane;
}

/* Keeps the pane's place, so that the next page can open there. */
static void drop_page(Session *session, Pane *pane)
{
    if (pane->page) {
        list_place_free(&pane->place);
        pane->place = list_place(&pane->list);
    }
    search_forget_rows(&session->search);
    list_free(&pane->list);
    page_free(pane->page);
    pane->page = NULL;
    pane->stale = true;
}

typedef enum { BUILD_DONE, BUILD_FAILED, BUILD_CANCELLED } BuildOutcome;

/* The new page opens at `place`, or else where the pane is. The pane changes only if it is done. */
static BuildOutcome rebuild(Session *session, Pane *pane, const Query *query,
                            const ListPlace *place, Error *error)
{
    double started = clock_ms();
    busy_begin(WORK_DISCARDED);
    ListPlace current = pane->page && !place ? list_place(&pane->list) : (ListPlace){0};
    Page *page = registry_build(session->workspace, query, error);
    List list = {0};
    if (page)
        list = list_build(page, place ? place : pane->page ? &current : &pane->place);
    list_place_free(&current);
    bool finished = busy_end();
    pane->build_ms = clock_ms() - started;
    if (!finished) {
        list_free(&list);
        page_free(page);
        error_set(error, "Cancelled.");
        return BUILD_CANCELLED;
    }
    if (!page)
        return BUILD_FAILED;
    search_forget_rows(&session->search);
    list_free(&pane->list);
    page_free(pane->page);
    pane->page = page;
    pane->list = list;
    pane->view = page->view;
    pane->stale = false;
    pane->zoom = page->flame_box ? pane->zoom : 0;
    return BUILD_DONE;
}

/* If that is cancelled, the pane that was shown stays, unless its page is out of date too. */
static void make_current(Session *session, Pane *pane)
{
    Pane *from = session->pane;
    search_forget_rows(&session->search);
    session->query.command = pane->view->command;
    BuildOutcome outcome =
        pane->stale ? rebuild(session, pane, &session->query, NULL, &pane->error) : BUILD_DONE;
    if (outcome == BUILD_CANCELLED && !from->stale) {
        session->query.command = from->view->command;
        session_say(session, "%s", pane->error.message);
        return;
    }
    session->pane = pane;
    if (outcome == BUILD_DONE)
        return;
    drop_page(session, pane);
    pane->stale = outcome == BUILD_CANCELLED;
    pane->zoom = 0;
    if (pane->stale)
        error_set(&pane->error, "Cancelled. To try again, leave this pane and come back.");
}

static bool has_input(const Workspace *workspace, const View *view)
{
    for (size_t i = 0; view->suits && i < workspace->inputs.count; i++)
        if (view->suits(workspace->inputs.items[i]))
            return true;
    return false;
}

static void prefer_views_with_input(Session *session)
{
    for (const View *const *view = views; *view; view++) {
        Pane *pane = pane_of(session, (*view)->command);
        if (has_input(session->workspace, *view) && !has_input(session->workspace, pane->view))
            pane->view = *view;
    }
}

/* Adds the panes that the workspace calls for, in order. The current pane stays current. */
static void offer_panes(Session *session)
{
    size_t at = 0;
    size_t current = session->pane ? (size_t)(session->pane - session->panes.items) : 0;
    for (const View *const *view = views; *view; view++) {
        if (!(*view)->digit || (view != views && (*view)->digit == view[-1]->digit))
            continue;
        if (at < session->panes.count && session->panes.items[at].view->digit == (*view)->digit) {
            at++;
        } else if (!(*view)->is_offered || (*view)->is_offered(session->workspace)) {
            ARRAY_PUSH(session->panes, (Pane){0});
            Pane *pane = &session->panes.items[at];
            memmove(pane + 1, pane, (session->panes.count - at - 1) * sizeof *pane);
            *pane = (Pane){.view = *view, .stale = true};
            current += session->pane && at <= current;
            at++;
        }
    }
    session->pane = &session->panes.items[current];
    prefer_views_with_input(session);
}

bool session_start(Session *session, Workspace *workspace, const Query *query,
                   const ExplorerActions *actions, Error *error)
{
    *session = (Session){.workspace = workspace, .actions = actions, .query = query_copy(query)};
    session->query.on_screen = true;
    /* The pane without a tab stays last, and gets its view from the row that leads there. */
    ARRAY_PUSH(session->panes, (Pane){.view = &method_view, .stale = true});
    offer_panes(session);
    session->pane = session->panes.items;
    Pane *first = pane_of(session, query->command);
    first->view = registry_view(query->command);
    make_current(session, first);
    *error = session->pane->error;
    return session->pane->page || session->pane->stale; /* which it is after a cancel */
}

static void step_free(Step *step)
{
    query_free(&step->query);
    query_free(&step->arrived);
    list_place_free(&step->place);
}

void session_free(Session *session)
{
    search_free(&session->search);
    for (size_t i = 0; i < session->panes.count; i++) {
        Pane *pane = &session->panes.items[i];
        list_free(&pane->list);
        page_free(pane->page);
        list_place_free(&pane->place);
        for (size_t step = 0; step < pane->steps.count; step++)
            step_free(&pane->steps.items[step]);
        ARRAY_FREE(pane->steps);
    }
    ARRAY_FREE(session->panes);
    query_free(&session->query);
    text_free(&session->message);
    workspace_free(session->workspace);
}

void session_show(Session *session, Pane *pane)
{
    const Pane *from = session->pane;
    Text scratch = {0};
    char *method = NULL;
    if (pane != from && from->page && from->page->names_methods &&
        list_selected(&from->list) != ROOT_ROW)
        method = xstrdup(page_identity(from->page, list_selected(&from->list), &scratch));
    make_current(session, pane);
    if (method && session->pane == pane && pane->page && pane->page->names_methods) {
        RowId selected = list_selected(&pane->list);
        if (selected != ROOT_ROW &&
            strcmp(page_identity(pane->page, selected, &scratch), method) != 0)
            list_select_named(&pane->list, method);
    }
    free(method);
    text_free(&scratch);
}

/* The next setting from `*at` on that other panes depend on, or NULL. */
static const Setting *next_shared(const Query *query, size_t *at)
{
    while (*at < query->settings.count) {
        const Setting *setting = &query->settings.items[(*at)++];
        if (!setting->owner)
            return setting;
    }
    return NULL;
}

static bool same_shared_settings(const Query *a, const Query *b)
{
    for (size_t in_a = 0, in_b = 0;;) {
        const Setting *left = next_shared(a, &in_a);
        const Setting *right = next_shared(b, &in_b);
        if (!left || !right)
            return left == right;
        if (left->option != right->option || strcmp(left->value, right->value) != 0)
            return false;
    }
}

static BuildOutcome apply_at(Session *session, Query query, const ListPlace *place)
{
    Pane *pane = pane_of(session, query.command);
    Error error;
    BuildOutcome outcome = rebuild(session, pane, &query, place, &error);
    /* A pane that could not be built before may need several options changed. */
    bool worked_before = pane->page || pane->stale || place;
    if (outcome == BUILD_CANCELLED || (outcome == BUILD_FAILED && worked_before)) {
        session_say(session, "%s", error.message);
        query_free(&query);
        return outcome;
    }
    if (outcome == BUILD_FAILED)
        pane->error = error;
    bool affects_all = !same_shared_settings(&session->query, &query);
    for (size_t i = 0; i < session->panes.count; i++) {
        Pane *other = &session->panes.items[i];
        other->stale |= other != pane && (affects_all || other->view == views[0]);
    }
    query_free(&session->query);
    session->query = query;
    make_current(session, pane);
    return BUILD_DONE;
}

bool session_apply(Session *session, Query query)
{
    return apply_at(session, query, NULL) == BUILD_DONE;
}

void session_jump(Session *session, Jump jump)
{
    Pane *to = pane_of(session, jump.query.command);
    Step step = {query_copy(&session->query), list_place(&session->pane->list),
                 query_copy(&jump.query)};
    char *select = jump.select ? xstrdup(jump.select) : NULL;
    if (apply_at(session, jump.query, &(ListPlace){0}) == BUILD_DONE) {
        ARRAY_PUSH(to->steps, step);
        if (select && to->page)
            list_select_named(&to->list, select);
    } else {
        step_free(&step);
    }
    free(select);
}

static bool same_values(const Query *a, const Query *b, const Option *option)
{
    for (size_t n = 0;; n++) {
        const char *left = query_nth(a, option, n);
        const char *right = query_nth(b, option, n);
        if (!left || !right || strcmp(left, right) != 0)
            return !left && !right;
    }
}

/* Takes back what the jump did to the scope and the inputs. What was chosen since stays. */
static void undo_shared_settings(Query *query, const Step *step)
{
    const Query *sides[] = {&step->query, &step->arrived};
    for (size_t side = 0; side < COUNT_OF(sides); side++) {
        const Setting *setting = NULL;
        for (size_t at = 0; (setting = next_shared(sides[side], &at));) {
            const Option *option = setting->option;
            if (same_values(&step->query, &step->arrived, option) ||
                !same_values(query, &step->arrived, option))
                continue;
            query_unset(query, option);
            for (size_t n = 0; query_nth(&step->query, option, n); n++)
                query_set(query, option, query_nth(&step->query, option, n));
        }
    }
}

static void return_a_step(Session *session)
{
    Pane *from = session->pane;
    Step step = ARRAY_LAST(from->steps);
    Query query = query_copy(&session->query);
    const char *leaving = query.command;
    for (size_t i = query.settings.count; i-- > 0;)
        if (query.settings.items[i].owner && query_sees(&query, &query.settings.items[i]))
            query_remove(&query, i);
    for (size_t i = 0; i < step.query.settings.count; i++) {
        const Setting *setting = &step.query.settings.items[i];
        if (setting->owner && strcmp(setting->owner, leaving) == 0)
            query_set(&query, setting->option, setting->value);
    }
    undo_shared_settings(&query, &step);
    query.command = step.query.command;
    if (apply_at(session, query, &step.place) == BUILD_CANCELLED)
        return;
    from->stale |= from != session->pane;
    from->steps.count--;
    step_free(&step);
}

/* Without a step to return to, the latest drilling option goes. */
static bool undo_drilling(Query *query)
{
    for (size_t i = query->settings.count; i-- > 0;) {
        if (query->settings.items[i].option->drills &&
            query_sees(query, &query->settings.items[i])) {
            query_remove(query, i);
            return true;
        }
    }
    return false;
}

void session_back(Session *session)
{
    Pane *pane = session->pane;
    const char *filter = query_text(&session->query, &OPTION_FILTER);
    const Step *step = pane->steps.count ? &ARRAY_LAST(pane->steps) : NULL;
    bool inherited = filter && step && strcmp(step->query.command, session->query.command) == 0 &&
                     query_is(&step->query, &OPTION_FILTER, filter);
    if (step && (!filter || inherited)) {
        return_a_step(session);
        return;
    }
    Query query = query_copy(&session->query);
    query_unset(&query, &OPTION_FILTER);
    if (filter || undo_drilling(&query)) {
        session_apply(session, query);
        return;
    }
    query_free(&query);
    if (session->actions->went_back)
        *session->actions->went_back = session->quitting = true;
}

void session_drop_pages(Session *session)
{
    for (size_t i = 0; i < session->panes.count; i++)
        drop_page(session, &session->panes.items[i]);
}

void session_replace_workspace(Session *session, Workspace *workspace)
{
    session_drop_pages(session);
    if (workspace != session->workspace)
        workspace_free(session->workspace);
    session->workspace = workspace;
    offer_panes(session);
    /* A chosen input may be gone. */
    for (size_t i = session->query.settings.count; i-- > 0;) {
        const Setting *setting = &session->query.settings.items[i];
        Error unused;
        bool chooses = setting->option == &OPTION_SUBJECT || setting->option == &OPTION_BASELINE;
        if (chooses && !input_named(workspace, setting->value, &unused))
            query_remove(&session->query, i);
    }
    make_current(session, session->pane);
}

void session_say(Session *session, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    text_clear(&session->message);
    text_vprintf(&session->message, format, args);
    va_end(args);
}
