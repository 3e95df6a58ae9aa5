#include "model/findings/rule.h"

#include <ctype.h>
#include <math.h>
#include <stdarg.h>
#include <string.h>

/* Less than this is within what two runs of one program differ by. */
#define NOTABLE_SHARE 0.1
/* Nobody waits noticeably for less, or for less than 1% of a long recording. */
#define NOTABLE_NS 100e6
#define NOTABLE_SHARE_OF_ELAPSED 0.01

double diagnosis_time_here(const Diagnosis *diagnosis)
{
    const Account *time = &diagnosis->time;
    return time->total - fmax(time->ns[PART_CHILD], 0) - fmax(time->ns[PART_AWAIT], 0) -
           fmax(time->ns[PART_OTHER], 0);
}

/* Time spent here can also be what queues the rest, which then dwarfs it. */
bool diagnosis_is_notable(const Diagnosis *diagnosis, double cost)
{
    return cost >= NOTABLE_NS && cost >= NOTABLE_SHARE_OF_ELAPSED * diagnosis->elapsed &&
           (cost >= NOTABLE_SHARE * diagnosis->time.total ||
            (2 * cost >= diagnosis_time_here(diagnosis) && 2 * cost >= diagnosis->elapsed));
}

bool rule_is_notable_work(const Examination *exam, double cost)
{
    return rule_is_notable(exam, cost) || (exam->diagnosis->of_requests && cost >= NOTABLE_NS &&
                                           cost >= NOTABLE_SHARE * exam->diagnosis->elapsed);
}

const char *rule_method_name(Examination *exam, MethodId method)
{
    CenterId center = sites_center_of(&exam->sites, method);
    return arena_strdup(exam->arena, exam->sites.centers.list.items[center].name);
}

TraceFinding *rule_report(Examination *exam, FindingSite where, double cost, const char *format,
                          ...)
{
    const Account *time = &exam->diagnosis->time;
    TraceFinding finding = {exam->rule->id,
                            exam->rule->cause,
                            cost,
                            .remedy = exam->rule->remedy,
                            .basis = exam->rule->basis,
                            .share = cost > 0 && time->total > 0 ? fmin(cost / time->total, 1) : 0};
    Text text = {0};
    /* Library code has no row of its own among the user's methods. */
    bool is_library = where.method != NO_ID && !exam->is_users[where.method];
    if (where.measure)
        finding.evidence = (EvidenceQuery){
            "cost",
            {{"measure", measure_key(where.measure)}, {is_library ? "inclusive" : "mine", ""}}};
    if (where.method != NO_ID) {
        finding.name = rule_method_name(exam, where.method);
        if (strcmp(finding.cause, "exceptions") == 0 || strcmp(finding.cause, "lock") == 0 ||
            strcmp(finding.cause, "blocked") == 0)
            map_put(&exam->with_overhead, sites_center_of(&exam->sites, where.method), true);
        text_printf(&text, "%s ", sites_short_name(&exam->sites, where.method, exam->arena));
        if (where.measure)
            finding.line =
                line_cost_hottest(exam->trace, where.measure, exam->scope, where.method, where.by);
    }
    if (finding.line.path)
        text_printf(&text, "(%s) ", hot_line_text(finding.line, exam->arena));
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(&text, format, arguments);
    va_end(arguments);
    finding.text = arena_strdup(exam->arena, text_str(&text));
    text_free(&text);
    ARRAY_PUSH(exam->diagnosis->findings, finding);
    return &ARRAY_LAST(exam->diagnosis->findings);
}

SiteCosts rule_sites(Examination *exam, MeasureKind kind, bool (*keeps)(const SampleCursor *),
                     double *total)
{
    const Measure *measure = trace_events_measure(exam->trace, kind);
    *total = 0;
    if (!measure->samples.count)
        return (SiteCosts){0};
    CostProfile profile =
        cost_profile(exam->trace, measure, exam->scope, (ProfileRules){.keeps = keeps});
    SiteCosts sites = sites_of_events(&exam->sites, &profile);
    *total = profile.total_work;
    cost_profile_free(&profile);
    return sites;
}

double rule_runtime_time(const Examination *exam, CenterId site, double most)
{
    double left = cpu_uses_time(&exam->cpu, USE_RUNTIME, site);
    for (size_t i = 0; i < exam->taken.count; i++)
        left -= exam->taken.items[i].center == site ? exam->taken.items[i].weight : 0;
    return fmin(left, most);
}

void rule_take_runtime_time(Examination *exam, CenterId site, double ns)
{
    ARRAY_PUSH(exam->taken, (SiteCost){site, .weight = ns});
}

const char *rule_short_type(Examination *exam, NameId type)
{
    char *name = arena_strdup(exam->arena, trace_text(exam->trace, type));
    char *end = name;
    char *word = name;
    for (const char *at = name; *at; at++) {
        *end++ = *at;
        if (*at == '.')
            end = word;
        else if (!isalnum((unsigned char)*at) && *at != '_' && (unsigned char)*at < 0x80)
            word = end;
    }
    *end = 0;
    return name;
}
