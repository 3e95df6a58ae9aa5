/* The explorer's state: a pane for each view, all on one query. */
#pragma once

#include "tui/control.h"
#include "tui/search.h"

/* What Esc returns to. */
typedef struct {
    Query query; /* its command is the pane to return to */
    ListPlace place;
    Query arrived; /* what the jump made of it */
} Step;

typedef struct {
    const View *view;
    Page *page; /* NULL until it is shown, and when it cannot be built */
    Error error;
    List list;
    ListPlace place; /* while there is no page */
    unsigned zoom;   /* of a flame graph */
    bool stale;
    double build_ms;
    ARRAY(Step) steps;
} Pane;

typedef struct Session {
    Workspace *workspace;
    const ExplorerActions *actions;
    Query query; /* its command names the current pane */
    ARRAY(Pane) panes;
    Pane *pane;
    Pane cover;    /* an action's own page */
    Pane *covered; /* while the cover is the current pane */
    const char *cover_hints;
    Follower follower;
    double next_tick_ms;
    Search search;
    Text message; /* on the last line until the next key */
    bool hides_detail;
    bool quitting;
    size_t list_height; /* as last drawn */
    int list_width;
} Session;

/* Takes over the workspace. Fails when the first pane cannot be built; free it either way. */
bool session_start(Session *session, Workspace *workspace, const Query *query,
                   const ExplorerActions *actions, Error *error);
void session_free(Session *session);

/* On the last line, until the next key. */
PRINTF_LIKE(2, 3) void session_say(Session *session, const char *format, ...);
void session_show(Session *session, Pane *pane);
/* Takes over the query, and shows its command's page. If that cannot be built, nothing changes,
 * and the message says why. */
bool session_apply(Session *session, Query query);
/* The same, with a step that Esc returns to. */
void session_jump(Session *session, Jump jump);
void session_back(Session *session);
void session_drop_pages(Session *session); /* before the workspace is changed in place */
/* Takes over the workspace, which may be the one that it has. */
void session_replace_workspace(Session *session, Workspace *workspace);
