/* What an action may see of the explorer, and do with it. */
#pragma once

#include "tui/explorer.h"

/* Each is valid until the query, the workspace or the cover changes. */
const Workspace *explorer_workspace(const Explorer *explorer);
const Query *explorer_query(const Explorer *explorer); /* of every pane */
const Page *explorer_page(const Explorer *explorer);   /* NULL when it could not be built */
RowId explorer_selected(const Explorer *explorer);     /* ROOT_ROW when there is no row */
void explorer_select(Explorer *explorer, const char *identity); /* on a page that was built */

/* On the last line, until the next key. */
PRINTF_LIKE(2, 3) void explorer_say(Explorer *explorer, const char *format, ...);
/* Lets the user edit `answer` on the last line. Esc leaves it as it was, and gives false. */
bool explorer_ask(Explorer *explorer, const char *label, Text *answer);
bool explorer_confirm(Explorer *explorer, const char *question); /* one key; all but y is no */
void explorer_show(Explorer *explorer, const Lines *lines); /* over the whole screen, until Esc */
/* Takes over the query, and shows its command's page, or says why not. */
bool explorer_apply(Explorer *explorer, Query query);
void explorer_quit(Explorer *explorer);
bool explorer_is_quitting(const Explorer *explorer); /* also after a signal or a hang-up */

/* These show a long load, which Esc cancels, keep each pane's place, and say why they fail. The
 * first loads every file again; the second lets `edit` change the workspace in place. */
bool explorer_reload(Explorer *explorer);
typedef bool (*WorkspaceEdit)(void *context, Workspace *workspace, const Progress *progress,
                              Error *error);
bool explorer_edit_workspace(Explorer *explorer, WorkspaceEdit edit, void *context);

/* Something that goes on while the user looks around. It is not asked while a prompt, the pager
 * or a cover is open. */
typedef struct {
    int every_ms;
    bool (*tick)(Explorer *explorer); /* the screen is then drawn; false ends it */
} Follower;

void explorer_follow(Explorer *explorer, Follower follower); /* in place of an earlier one */

/* A cover is a page of the action's own, in place of the panes. This takes over the page, which
 * replaces an earlier cover at the same row, and borrows the hints for the last line. While there
 * is a cover, do not apply a query or change the workspace. */
void explorer_cover(Explorer *explorer, Page *page, const char *hints);
void explorer_uncover(Explorer *explorer);
enum { EXPLORER_ENTER = '\r', EXPLORER_ESCAPE = 27, EXPLORER_FOREVER = -1 };
/* Lets the user move and search until they press one of `keys`, and returns it. Esc, q and
 * quitting give EXPLORER_ESCAPE, and the end of the time gives 0. */
int explorer_wait(Explorer *explorer, const char *keys, int timeout_ms);
