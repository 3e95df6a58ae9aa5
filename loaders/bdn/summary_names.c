#include "loaders/bdn/summary_names.h"

#include <strings.h>

#include "loaders/bdn/job.h"
#include "loaders/io/text_row.h"
#include "model/core/names.h"

typedef enum {
    OF_PARAMETER,
    OF_SETTING,
    OF_METHOD,
    OF_TYPE,
    OF_NAMESPACE,
    OF_JOB,
    OF_NOTHING
} ColumnRole;

typedef struct {
    NamingColumns columns;
    BenchReport *report;
    ColumnRole *roles;
    const char *type; /* by the file's name */
    Names *job_texts; /* id n is the report's jobs.items[n - 1] */
    Text job, parameters, arguments;
} CaseNaming;

static bool is_setting(const char *title)
{
    static const char *const settings[] = {"Affinity",
                                           "AllowVeryLargeObjects",
                                           "AnalyzeLaunchVariance",
                                           "Arguments",
                                           "BuildConfiguration",
                                           "Clock",
                                           "Concurrent",
                                           "CpuGroups",
                                           "EngineFactory",
                                           "EnvironmentVariables",
                                           "EvaluateOverhead",
                                           "Force",
                                           "HeapAffinitizeMask",
                                           "HeapCount",
                                           "InvocationCount",
                                           "IsMutator",
                                           "IterationCount",
                                           "IterationTime",
                                           "Jit",
                                           "LargeAddressAware",
                                           "LaunchCount",
                                           "MaxAbsoluteError",
                                           "MaxIterationCount",
                                           "MaxRelativeError",
                                           "MaxWarmupIterationCount",
                                           "MemoryRandomization",
                                           "MinInvokeCount",
                                           "MinIterationCount",
                                           "MinIterationTime",
                                           "MinWarmupIterationCount",
                                           "NoAffinitize",
                                           "NuGetReferences",
                                           "OutlierMode",
                                           "Platform",
                                           "PowerPlanMode",
                                           "RetainVm",
                                           "RunStrategy",
                                           "Runtime",
                                           "Server",
                                           "TargetCount",
                                           "Toolchain",
                                           "UnrollFactor",
                                           "WarmupCount"};
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        if (text_row_is_named(slice_of(title), settings[i]))
            return true;
    return false;
}

static const char *cell(const CaseNaming *naming, size_t row, size_t column)
{
    return naming->columns.cells[row * naming->columns.column_count + column];
}

static bool varies(const CaseNaming *naming, size_t column)
{
    for (size_t row = 1; row < naming->columns.row_count; row++)
        if (strcmp(cell(naming, row, column), cell(naming, 0, column)) != 0)
            return true;
    return false;
}

static size_t find_title(const NamingColumns *columns, const char *title)
{
    size_t at = 0;
    while (at < columns->column_count && !text_row_is_named(slice_of(columns->titles[at]), title))
        at++;
    return at;
}

/* The CSV lists every setting, up to WarmupCount. Markdown has only those that differ by job. */
static ColumnRole role_of(const NamingColumns *columns, size_t column)
{
    static const char *const titles[] = {[OF_METHOD] = "Method",
                                         [OF_TYPE] = "Type",
                                         [OF_NAMESPACE] = "Namespace",
                                         [OF_JOB] = "Job",
                                         [OF_NOTHING] = "Categories"};
    size_t first = find_title(columns, "AnalyzeLaunchVariance");
    size_t last = find_title(columns, "WarmupCount");
    bool lists_all = first < last && last < columns->column_count;
    /* A parameter may be named Type too, but then it follows the method. */
    size_t method = find_title(columns, titles[OF_METHOD]);
    for (ColumnRole role = OF_METHOD; role <= OF_NOTHING; role++)
        if (find_title(columns, titles[role]) == column &&
            (column < method || (role != OF_TYPE && role != OF_NAMESPACE)))
            return role;
    bool of_job =
        lists_all ? column >= first && column <= last : is_setting(columns->titles[column]);
    return !*columns->titles[column] ? OF_NOTHING : of_job ? OF_SETTING : OF_PARAMETER;
}

/* A setting that all rows share does not tell jobs apart, and the CSV has forty of them. */
static void assign_roles(CaseNaming *naming)
{
    BenchReport *report = naming->report;
    for (size_t i = 0; i < naming->columns.column_count; i++) {
        naming->roles[i] = role_of(&naming->columns, i);
        if (naming->roles[i] != OF_SETTING || varies(naming, i))
            continue;
        naming->roles[i] = OF_NOTHING;
        const char *title = naming->columns.titles[i];
        const char *value = cell(naming, 0, i);
        if (strcasecmp(title, "Runtime") == 0 && !*report->runtime)
            report->runtime = arena_strdup(&report->arena, value);
        report->is_debug |=
            strcasecmp(title, "BuildConfiguration") == 0 && strcasecmp(value, "Debug") == 0;
    }
}

/* Namespace.Class-report.csv; the report of a joined run is named by its time. */
static void read_file_name(CaseNaming *naming)
{
    BenchReport *report = naming->report;
    Slice name = slice_file_name(slice_of(naming->columns.path));
    Slice stem = slice_until(name, slice_find(name, "-report"));
    bool names_class = stem.len < name.len && slice_find(stem, "-") == stem.len;
    report->title = arena_copy(&report->arena, stem.data, stem.len);
    naming->type = names_class ? report->title : "";
}

static const BenchJob *job_of(CaseNaming *naming, const char *id)
{
    BenchReport *report = naming->report;
    Text text = {0};
    text_printf(&text, naming->job.len ? "%s(%s)" : "%s%s", id, text_str(&naming->job));
    NameId number = names_intern(naming->job_texts, text_slice(&text));
    if (number > report->jobs.count)
        ARRAY_PUSH(report->jobs, bdn_job_parse(text_slice(&text), &report->arena));
    text_free(&text);
    return report->jobs.items[number - 1];
}

static void add_pair(Text *list, const char *separator, const char *name, const char *joint,
                     const char *value)
{
    text_separate(list, separator);
    text_printf(list, "%s%s%s", name, joint, value);
}

static BenchCase name_case(CaseNaming *naming, size_t row)
{
    Arena *arena = &naming->report->arena;
    const char *named[OF_NOTHING + 1] = {[OF_METHOD] = "",
                                         [OF_TYPE] = naming->type,
                                         [OF_NAMESPACE] = "",
                                         [OF_JOB] = naming->columns.job};
    text_clear(&naming->job);
    text_clear(&naming->parameters);
    text_clear(&naming->arguments);
    for (size_t i = 0; i < naming->columns.column_count; i++) {
        const char *title = naming->columns.titles[i];
        const char *value = cell(naming, row, i);
        if (naming->roles[i] == OF_SETTING && strcmp(value, "Default") != 0 &&
            strcmp(value, "Empty") != 0) {
            add_pair(&naming->job, ", ", title, "=", value);
        } else if (naming->roles[i] == OF_PARAMETER && strcmp(value, "?") != 0) {
            add_pair(&naming->parameters, "&", title, "=", value);
            add_pair(&naming->arguments, ", ", title, ": ", value);
        } else if (*value) {
            named[naming->roles[i]] = value;
        }
    }
    BenchCase out = {.job = job_of(naming, named[OF_JOB]),
                     .type = arena_printf(arena, "%s%s%s", named[OF_NAMESPACE],
                                          *named[OF_NAMESPACE] ? "." : "", named[OF_TYPE]),
                     .method = arena_strdup(arena, named[OF_METHOD]),
                     .parameters = arena_strdup(arena, text_str(&naming->parameters))};
    out.title = out.method;
    out.name = arena_printf(arena, naming->arguments.len ? "%s%s%s(%s)" : "%s%s%s%s", out.type,
                            *out.type ? "." : "", out.method, text_str(&naming->arguments));
    const char *dot = strrchr(out.type, '.');
    out.short_name = out.name + (dot ? dot + 1 - out.type : 0);
    return out;
}

void summary_names_add_cases(NamingColumns columns, BenchReport *report)
{
    CaseNaming naming = {columns, report, xmalloc(columns.column_count, sizeof *naming.roles),
                         .job_texts = names_new()};
    read_file_name(&naming);
    assign_roles(&naming);
    for (size_t row = 0; row < columns.row_count; row++)
        ARRAY_PUSH(report->cases, name_case(&naming, row));
    free(naming.roles);
    names_free(naming.job_texts);
    text_free(&naming.job);
    text_free(&naming.parameters);
    text_free(&naming.arguments);
}
