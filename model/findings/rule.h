/* What a rule is given, and how it reports. */
#pragma once

#include "model/findings/cpu_use.h"
#include "model/findings/diagnosis.h"
#include "model/findings/standstill.h"
#include "model/requests/starvation.h"
#include "model/runtime/gc_figures.h"

typedef struct Examination Examination;

typedef struct {
    const char *id, *cause;
    void (*test)(Examination *trace);
    const char *remedy;
    const char *basis; /* see TraceFinding */
} FindingRule;

struct Examination {
    const Trace *trace;
    const Scope *scope;
    Diagnosis *diagnosis;
    Arena *arena;
    const FindingRule *rule; /* that is running */
    SiteIndex sites;
    bool *is_users; /* by method */
    CpuUses cpu;
    Standstill standstill;
    GcFigures gc;
    Requests requests;
    Owners owners;
    Accounts accounts;
    IdList served; /* every request but the connections, in rising order of length */
    Starvation starvation;
    SiteCosts taken;
    Map with_overhead;  /* the centers that have a finding for their throwing or their waiting */
    bool is_congested;  /* ready work waited long for a thread or a CPU */
    double recompiling; /* ns of compilation that a finding has taken */
};

/* What a finding points at: a method, and the measure in which it has its cost. */
typedef struct {
    MethodId method;        /* or NO_ID */
    const Measure *measure; /* NULL when no line can be given */
    HotBy by;
} FindingSite;

/* The text follows the method's name and line, if it has them. The evidence is the measure's list
 * of methods, unless the caller sets another. Valid until the next call. */
PRINTF_LIKE(4, 5)
TraceFinding *rule_report(Examination *exam, FindingSite where, double cost, const char *format,
                          ...);
/* The samples of one measure of events by site, without those that `keeps` refuses. It may be NULL.
 * `total` gets their weight, with or without a site. */
SiteCosts rule_sites(Examination *exam, MeasureKind kind, bool (*keeps)(const SampleCursor *),
                     double *total);
/* The runtime's native code has no names, so a rule claims of a site's time there no more than its
 * cause could take, and none that an earlier rule took. All are in ns. */
double rule_runtime_time(const Examination *exam, CenterId site, double most);
void rule_take_runtime_time(Examination *exam, CenterId site, double ns);
/* For CPU time, which a service pays for however long its requests await. */
bool rule_is_notable_work(const Examination *exam, double cost);
const char *rule_method_name(Examination *exam, MethodId method); /* as the Cost pane has it */
/* Without namespaces: List<Order>. */
const char *rule_short_type(Examination *exam, NameId type);

static inline bool rule_is_notable(const Examination *exam, double cost)
{
    return diagnosis_is_notable(exam->diagnosis, cost);
}
