/* The state of a page of requests, and what its files share. */
#pragma once

#include "model/core/number.h"
#include "model/requests/accounts.h"
#include "model/requests/latency.h"
#include "model/requests/starvation.h"
#include "views/page/page.h"

/* A route, a step of the histogram, or all that the page is about. */
typedef struct {
    const char *name;
    IdList members; /* in rising order of length */
    Latency latency;
    Account account;
    const char *slowest; /* of a step: the identity of that request's row */
} RequestGroup;

typedef struct {
    const Input *input;
    const Trace *trace;
    const char *noun; /* request, call or occurrence */
    Requests requests;
    Accounts accounts;
    Starvation starvation;
    RequestGroup chosen;  /* by --route and --filter */
    RequestGroup *routes; /* by route, of the chosen; some may be empty */
    uint32_t *medians;    /* by route, of all its requests; or NO_ID */
    RequestGroup steps[LATENCY_STEPS];
    size_t first_step, end_step; /* the part of the histogram that is in use */
    size_t routes_in_use;
    bool has_several_processes;
} RequestsState;

extern const Option OPTION_REQUESTS_GROUP, OPTION_ROUTE, OPTION_ACTIVITY, OPTION_POOL;

static inline const RequestsState *requests_state(const Page *page)
{
    return page->state;
}

/* words.c */
typedef struct {
    const char *key, *column, *title, *help;
} PartWords;

const PartWords *requests_part_words(TimePart part);
/* As its source names it, with or without the namespace. */
void requests_add_site(const Trace *trace, MethodId site, bool in_full, Text *out);
void requests_add_wait(const Trace *trace, NameId label, Text *out); /* Thread.Sleep */
/* "Audit.Record, 3 times" */
void requests_describe_site_time(const Trace *trace, const SiteTime *time, TimePart part,
                                 Text *out);
Cell requests_percentile_cell(Percentile percentile, Text *scratch);
void requests_add_histogram(const RequestsState *state, const IdList *members, Text *out);
Shown requests_show_step(size_t step); /* where it starts: 20 ms */
Cell requests_part_cell(double ns);
/* People see the parts with 1% of all time or of the slowest requests', and on a narrow screen
 * the largest; `audience`, which may be
 * NULL, overrides that. */
void requests_add_part_columns(Page *page, Cell (*get)(const Page *, RowId, size_t, Text *),
                               const Audience *audience);

/* detail.c */
void requests_detail_one(const Page *page, RowId row, Lines *out);
void requests_detail_group(const RequestsState *state, const RequestGroup *group, Lines *out);

const char *requests_identity(const Page *page, RowId row, Text *scratch);

void requests_summarise(Page *page);
void requests_show_singly(Page *page);
void requests_show_routes(Page *page);
void requests_show_histogram(Page *page);
void requests_show_blockers(Page *page);
