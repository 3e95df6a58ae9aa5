/* A report in the list of inputs. */
#include <math.h>

#include "views/bench/state.h"

enum { JOBS_LISTED = 6 };

void bench_summarise(const Input *input, Text *out)
{
    const BenchReport *report = input->bench;
    text_add(out, show_counted((double)report->cases.count, "benchmark").text);
    if (report->jobs.count > 1)
        text_printf(out, ", %zu jobs", report->jobs.count);
}

void bench_describe(const Input *input, Lines *out)
{
    const BenchReport *report = input->bench;
    size_t launches = 0;
    for (size_t i = 0; i < report->cases.count; i++)
        launches = MAX(launches, report->cases.items[i].launch_count);
    lines_add_fact(out, "Holds", "%s, with up to %s each",
                   show_counted((double)report->cases.count, "benchmark").text,
                   show_counted((double)launches, "launch").text);
    if (*report->title)
        lines_add_fact(out, "Title", "%s", report->title);
    if (report->date_source != DATE_UNKNOWN)
        lines_add_fact(out, "Date", "%s%s", bench_show_date(report->date).text,
                       report->date_source == DATE_FROM_TITLE ? ", from the title"
                                                              : " UTC, from the file's time");
    lines_add_fact(out, "Machine", "%s", *report->processor ? report->processor : "not named");
    if (!isnan(report->cores))
        lines_extend(out, TONE_PLAIN, ", %s", show_counted(report->cores, "core").text);
    if (*report->os)
        lines_add_fact(out, "System", "%s %s", report->os, report->architecture);
    if (*report->runtime)
        lines_add_fact(out, "Runtime", "%s", report->runtime);
    for (size_t i = 0; i < MIN(report->jobs.count, (size_t)JOBS_LISTED); i++)
        lines_add_fact(out, i ? "" : "Job", "%s", report->jobs.items[i]->text);
    if (report->jobs.count > JOBS_LISTED)
        lines_add_fact(out, "", "and %zu more", report->jobs.count - JOBS_LISTED);
}
