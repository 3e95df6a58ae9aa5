#include "loaders/cse/plan.h"

#include <math.h>
#include <string.h>
#include <strings.h>

enum { USUAL_BUDGET = 32, USUAL_LAUNCHES = 3, USUAL_CONFIRM_LAUNCHES = 8 };
enum { MOST_LAUNCHES = 100, MOST_SLOTS = 256, MOST_RUNNERS = 64, MOST_BENCHMARKS = 10000 };
#define USUAL_MIN_SHARE 0.20
#define USUAL_NOISE 0.01
#define USUAL_THRESHOLD 0.02
#define USUAL_TIMEOUT_NS 600e9
#define USUAL_BUILD_TIMEOUT_NS 3600e9

/* The keys that a plan sets for all benchmarks, and that a benchmark may set for itself. */
#define SHARED_KEYS "build", "env", "inputs", "arguments", "interval", "providers", "min_share"

bool cse_is_plain_word(const char *word)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+./:,%@";
    return *word && !word[strspn(word, plain)];
}

static Strings strings_or(Strict *strict, const cJSON *object, const char *key, Strings fallback)
{
    return json_member(object, key) ? strict_strings(strict, object, key) : fallback;
}

static void read_shared(Strict *strict, const cJSON *object, PlannedBenchmark *benchmark)
{
    benchmark->build = strings_or(strict, object, "build", benchmark->build);
    benchmark->inputs = strings_or(strict, object, "inputs", benchmark->inputs);
    benchmark->arguments = strings_or(strict, object, "arguments", benchmark->arguments);
    benchmark->environment = strict_environment(strict, object, "env", benchmark->environment);
    benchmark->interval = strict_text(strict, object, "interval", benchmark->interval);
    benchmark->providers = strict_text(strict, object, "providers", benchmark->providers);
    benchmark->min_share = strict_percent(strict, object, "min_share", benchmark->min_share);
}

static void read_benchmark(Strict *strict, const cJSON *item, const CsePlan *plan,
                           PlannedBenchmark *benchmark)
{
    static const char *const keys[] = {"name",   "command",    "project",   "filter", "framework",
                                       "method", "collection", SHARED_KEYS, NULL};
    strict_keys(strict, item, keys);
    read_shared(strict, item, benchmark);
    benchmark->command = strict_strings(strict, item, "command");
    benchmark->project = strict_text(strict, item, "project", NULL);
    benchmark->filter = strict_text(strict, item, "filter", NULL);
    benchmark->framework = strict_text(strict, item, "framework", NULL);
    benchmark->method = strict_text(strict, item, "method", NULL);
    benchmark->collection = strict_text(strict, item, "collection", NULL);
    benchmark->name = strict_text(strict, item, "name", benchmark->filter);
    if (!benchmark->project == !benchmark->command.count)
        strict_fail(strict, "give either a \"command\", or a \"project\" and its \"filter\"");
    if (!benchmark->project != !benchmark->filter)
        strict_fail(strict, "\"project\" and \"filter\" go together; \"*\" takes every case");
    if (!benchmark->name || !*benchmark->name)
        strict_fail(strict, "give it a \"name\"");
    if (benchmark->method && !*benchmark->method)
        strict_fail(strict, "\"method\" is empty; leave it out to have the profile choose");
    if (benchmark->collection && !plan->superpmi)
        strict_fail(strict, "a \"collection\" needs \"superpmi\" in the plan's \"checked\"");
    for (size_t i = 0; i < benchmark->command.count && !benchmark->build.count; i++)
        if (strstr(benchmark->command.items[i], "{build}"))
            strict_fail(strict, "the command uses {build}, and there is no \"build\" to fill it");
}

/* The items of a list of objects, after checking how many there are. */
static const cJSON *items_of(Strict *strict, const cJSON *root, const char *key, int least,
                             int most, size_t size, void **room)
{
    const cJSON *list = strict_array(strict, root, key);
    int count = cJSON_GetArraySize(list);
    if (count < least || count > most)
        strict_fail(strict, "\"%s\" takes %d to %d items", key, least, most);
    *room = arena_alloc(strict->arena, (strict->failed ? 1 : (size_t)count + 1) * size);
    return strict->failed ? NULL : json_items(list);
}

static void read_benchmarks(Strict *strict, const cJSON *root, CsePlan *plan)
{
    PlannedBenchmark shared = {.min_share = USUAL_MIN_SHARE};
    void *room = NULL;
    read_shared(strict, root, &shared);
    const cJSON *item =
        items_of(strict, root, "benchmarks", 1, MOST_BENCHMARKS, sizeof shared, &room);
    PlannedBenchmark *all = room;
    for (; item && !strict->failed; item = item->next) {
        size_t index = plan->benchmark_count++;
        strict->place = arena_printf(strict->arena, "benchmark %zu", index + 1);
        all[index] = shared;
        read_benchmark(strict, item, plan, &all[index]);
        for (size_t i = 0; i < index && !strict->failed; i++)
            if (strcasecmp(all[i].name, all[index].name) == 0)
                strict_fail(strict, "two benchmarks have this name; give one another \"name\"");
    }
    strict->place = NULL;
    plan->benchmarks = all;
}

static bool is_jit_variable(const char *setting)
{
    return strncasecmp(setting, "DOTNET_Jit", strlen("DOTNET_Jit")) == 0;
}

static void read_knobs(Strict *strict, const cJSON *root, CsePlan *plan)
{
    static const char *const reaches[] = {"process", "code", NULL};
    void *room = NULL;
    const cJSON *item = items_of(strict, root, "knobs", 1, CSE_MOST_BITS, sizeof(KnobSet), &room);
    KnobSet *all = room;
    for (; item && !strict->failed; item = item->next) {
        KnobSet *set = &all[plan->knob_count++];
        strict->place = arena_printf(strict->arena, "knob set %zu", plan->knob_count);
        strict_keys(strict, item, (const char *const[]){"name", "env", "affects", NULL});
        set->environment = strict_environment(strict, item, "env", (Strings){0});
        if (!set->environment.count)
            strict_fail(strict, "give its variables as \"env\"");
        bool of_jit = true;
        for (size_t i = 0; i < set->environment.count; i++)
            of_jit &= is_jit_variable(set->environment.items[i]);
        set->only_code = strict_choice(strict, item, "affects", reaches, of_jit);
        set->name = strict_text(strict, item, "name",
                                set->environment.count ? *set->environment.items : "");
    }
    strict->place = NULL;
    plan->knobs = all;
}

static void read_checked(Strict *strict, const cJSON *checked, CsePlan *plan)
{
    strict->place = "checked";
    strict_keys(strict, checked,
                (const char *const[]){"core_root", "jit", "superpmi", "screen", NULL});
    plan->core_root = strict_text(strict, checked, "core_root", NULL);
    plan->jit = strict_text(strict, checked, "jit", NULL);
    plan->superpmi = strict_text(strict, checked, "superpmi", NULL);
    plan->screen = strict_percent(strict, checked, "screen", NAN);
    if (!plan->core_root == !plan->jit)
        strict_fail(strict, "give either a \"core_root\" or a \"jit\"");
    strict->place = NULL;
}

static void read_runners(Strict *strict, const cJSON *root, CsePlan *plan)
{
    static const char *const keys[] = {"name", "prefix", "slots", "clrlens", "folder", NULL};
    void *room = NULL;
    const cJSON *item =
        items_of(strict, root, "runners", 0, MOST_RUNNERS, sizeof(CseRunner), &room);
    CseRunner *all = room;
    for (; item && !strict->failed; item = item->next) {
        CseRunner *runner = &all[plan->runner_count++];
        strict->place = arena_printf(strict->arena, "runner %zu", plan->runner_count);
        strict_keys(strict, item, keys);
        runner->prefix = strict_strings(strict, item, "prefix");
        runner->name = strict_text(strict, item, "name", runner->prefix.count ? "" : "local");
        runner->slots = strict_count(strict, item, "slots", MOST_SLOTS, 1);
        runner->program = strict_text(strict, item, "clrlens", NULL);
        runner->folder = strict_text(strict, item, "folder", NULL);
        if (!*runner->name)
            runner->name = arena_printf(strict->arena, "runner%zu", plan->runner_count);
        if (runner->program && !cse_is_plain_word(runner->program))
            strict_fail(strict, "\"clrlens\" takes a path without blanks or a shell's signs");
        for (const CseRunner *other = all; other < runner; other++)
            if (strcmp(other->name, runner->name) == 0)
                strict_fail(strict, "two runners have this name; give one another \"name\"");
    }
    strict->place = NULL;
    if (!plan->runner_count)
        all[plan->runner_count++] = (CseRunner){.name = "local", .slots = 1};
    plan->runners = all;
}

void cse_plan_read(Strict *strict, const cJSON *root, CsePlan *plan)
{
    static const char *const keys[] = {
        CSE_PLAN_KEY, "name",      "vary",     "knobs",         "checked",
        "benchmarks", "budget",    "launches", "noise",         "confirm_launches",
        "timeout",    "threshold", "runners",  "build_timeout", SHARED_KEYS,
        NULL};
    strict_version(strict, root, CSE_PLAN_KEY, CSE_PLAN_VERSION, "an experiment plan");
    strict_keys(strict, root, keys);
    if (!json_member(root, "vary"))
        strict_fail(strict, "say how to vary the JIT: \"vary\" takes \"shim\" for a stock runtime, "
                            "\"checked\" or \"knobs\"");
    *plan = (CsePlan){.name = strict_text(strict, root, "name", "CSE search"), .screen = NAN};
    plan->way = (CseWay)strict_choice(strict, root, "vary", cse_way_names, 0);
    for (CseWay way = WAY_CHECKED; way <= WAY_KNOBS; way++)
        if ((plan->way == way) != (json_member(root, cse_way_names[way]) != NULL))
            strict_fail(strict, "\"vary\": \"%s\" and the key \"%s\" go together",
                        cse_way_names[way], cse_way_names[way]);
    if (plan->way == WAY_KNOBS)
        read_knobs(strict, root, plan);
    if (plan->way == WAY_CHECKED)
        read_checked(strict, json_member(root, "checked"), plan);
    plan->budget = strict_count(strict, root, "budget", CSE_MOST_BUDGET, USUAL_BUDGET);
    if (plan->budget < CSE_LEAST_BUDGET)
        strict_fail(strict, "\"budget\" counts the default, so it takes at least 2");
    plan->launches = strict_count(strict, root, "launches", MOST_LAUNCHES, USUAL_LAUNCHES);
    plan->confirm_launches =
        strict_count(strict, root, "confirm_launches", MOST_LAUNCHES, USUAL_CONFIRM_LAUNCHES);
    plan->noise = strict_percent(strict, root, "noise", USUAL_NOISE);
    plan->threshold = strict_percent(strict, root, "threshold", USUAL_THRESHOLD);
    plan->timeout = strict_duration(strict, root, "timeout", USUAL_TIMEOUT_NS);
    plan->build_timeout = strict_duration(strict, root, "build_timeout", USUAL_BUILD_TIMEOUT_NS);
    read_runners(strict, root, plan);
    read_benchmarks(strict, root, plan);
}
