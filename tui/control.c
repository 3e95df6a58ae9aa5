#include "tui/control.h"

#include <math.h>
#include <string.h>

#include "model/core/clock.h"
#include "tui/keys.h"
#include "tui/pager.h"
#include "tui/prompt.h"
#include "tui/screen.h"
#include "tui/terminal.h"
#include "views/page/progress_text.h"

const Workspace *explorer_workspace(const Explorer *explorer)
{
    return explorer->workspace;
}

const Query *explorer_query(const Explorer *explorer)
{
    return &explorer->query;
}

const Page *explorer_page(const Explorer *explorer)
{
    return explorer->pane->page;
}

RowId explorer_selected(const Explorer *explorer)
{
    return list_selected(&explorer->pane->list);
}

void explorer_select(Explorer *explorer, const char *identity)
{
    list_select_named(&explorer->pane->list, identity);
}

void explorer_say(Explorer *explorer, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    text_clear(&explorer->message);
    text_vprintf(&explorer->message, format, args);
    va_end(args);
}

bool explorer_ask(Explorer *explorer, const char *label, Text *answer)
{
    return prompt_text(explorer, label, answer);
}

bool explorer_confirm(Explorer *explorer, const char *question)
{
    return prompt_yes(explorer, question);
}

void explorer_show(Explorer *explorer, const Lines *lines)
{
    explorer->quitting |= !pager_show(lines);
}

bool explorer_apply(Explorer *explorer, Query query)
{
    return session_apply(explorer, query);
}

void explorer_quit(Explorer *explorer)
{
    explorer->quitting = true;
}

bool explorer_is_quitting(const Explorer *explorer)
{
    return explorer->quitting;
}

static bool report_load(void *context, const char *path, uint64_t done, uint64_t total)
{
    ProgressText *progress = context;
    if (!progress_text_update(progress, path, done, total, "Esc"))
        return true;
    screen_draw_footer(text_str(&progress->text), NULL, "");
    refresh();
    return !terminal_wants_to_cancel();
}

static ProgressText start_load(void)
{
    enum { QUIET_MS = 70 };
    terminal_keep_typed_keys();
    return (ProgressText){.next_ms = clock_ms() + QUIET_MS};
}

bool explorer_reload(Explorer *explorer)
{
    Error error;
    ProgressText text = start_load();
    Workspace *workspace = explorer->actions->reload(explorer->actions->context,
                                                     &(Progress){report_load, &text}, &error);
    text_free(&text.text);
    if (workspace)
        session_replace_workspace(explorer, workspace);
    else
        explorer_say(explorer, "%s", error.message);
    if (workspace && explorer->actions->reloaded)
        explorer->actions->reloaded(explorer);
    return workspace != NULL;
}

bool explorer_edit_workspace(Explorer *explorer, WorkspaceEdit edit, void *context)
{
    Error error;
    ProgressText text = start_load();
    session_drop_pages(explorer);
    bool edited = edit(context, explorer->workspace, &(Progress){report_load, &text}, &error);
    text_free(&text.text);
    session_replace_workspace(explorer, explorer->workspace);
    if (!edited)
        explorer_say(explorer, "%s", error.message);
    return edited;
}

void explorer_follow(Explorer *explorer, Follower follower)
{
    explorer->follower = follower;
    explorer->next_tick_ms = clock_ms() + follower.every_ms;
}

void explorer_cover(Explorer *explorer, Page *page, const char *hints)
{
    Pane *cover = &explorer->cover;
    ListPlace place =
        cover->page && cover->view == page->view ? list_place(&cover->list) : (ListPlace){0};
    explorer_uncover(explorer);
    *cover = (Pane){.view = page->view, .page = page, .list = list_build(page, &place)};
    list_place_free(&place);
    explorer->covered = explorer->pane;
    explorer->pane = cover;
    explorer->cover_hints = hints;
}

void explorer_uncover(Explorer *explorer)
{
    search_forget_rows(&explorer->search);
    if (!explorer->covered)
        return;
    list_free(&explorer->cover.list);
    page_free(explorer->cover.page);
    explorer->cover = (Pane){0};
    explorer->pane = explorer->covered;
    explorer->covered = NULL;
}

static void browse(Explorer *explorer, Action action)
{
    List *list = &explorer->pane->list;
    if (action == ACTION_REDRAW)
        clearok(curscr, true);
    else if (!list->outline.rows.count)
        return;
    else if (action == ACTION_SEARCH)
        prompt_search(explorer);
    else if (action == ACTION_NEXT_MATCH || action == ACTION_PREVIOUS_MATCH)
        search_step(&explorer->search, list,
                    action == ACTION_NEXT_MATCH ? SEARCH_NEXT : SEARCH_PREVIOUS,
                    &explorer->message);
    else
        list->cursor = keys_position_after(action, list->cursor, list->outline.rows.count - 1,
                                           explorer->list_height);
}

int explorer_wait(Explorer *explorer, const char *keys, int timeout_ms)
{
    double until_ms = timeout_ms == EXPLORER_FOREVER ? INFINITY : clock_ms() + timeout_ms;
    for (;;) {
        screen_draw(explorer);
        refresh();
        int key = explorer->quitting ? KEY_QUIT_NOW : terminal_wait(until_ms);
        if (key == KEY_NONE)
            return 0;
        if (key != FUNCTION_KEY(KEY_RESIZE))
            text_clear(&explorer->message);
        if (key > 0 && key <= '~' && strchr(keys, key))
            return key;
        Action action = action_of_key(key);
        explorer->quitting |= key == KEY_QUIT_NOW;
        if (explorer->quitting || action == ACTION_BACK || action == ACTION_QUIT)
            return EXPLORER_ESCAPE;
        browse(explorer, action);
    }
}
