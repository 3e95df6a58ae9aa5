/* Where the time of requests went, in parts that add up to their length. */
#pragma once

#include "model/requests/delays.h"

typedef struct {
    const Requests *requests;
    bool recorded[PART_COUNT]; /* the time of a part that is not lies in PART_OTHER */
    Delays delays;             /* by request, part and start */
    size_t *first_delay;       /* by request, and one more */
    int64_t *paused;           /* by request: its time in GC pauses */
} Accounts;

Accounts accounts_new(const Owners *owners);
void accounts_free(Accounts *accounts);

typedef struct {
    double ns[PART_COUNT]; /* NAN for a part that was not recorded */
    double total;
} Account;

/* The sum over some requests. A CPU sample can stand for more time than its request took, so CPU
 * is cut to what the other parts leave: of the sum, since cutting each request's would bias it. */
Account accounts_sum(const Accounts *accounts, const uint32_t *chosen, size_t count);

typedef struct {
    MethodId site; /* or NO_ID */
    NameId label;  /* of its longest delay */
    size_t count;
    double ns;
    size_t requests; /* that those delays are in */
    uint32_t last_request;
} SiteTime;

typedef ARRAY(SiteTime) SiteTimes;

/* One part of that sum by site, largest first, with CPU uncut. The caller frees the list. */
SiteTimes accounts_by_site(const Accounts *accounts, const uint32_t *chosen, size_t count,
                           TimePart part);
