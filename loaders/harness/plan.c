#include "loaders/harness/plan.h"

#include <math.h>
#include <string.h>
#include <strings.h>

#include "model/bench/judge.h"
#include "model/coverage/coverage.h"

enum { MOST_MODES = 64, LONGEST_NAME = 40, USUAL_LAUNCHES = 10 };
#define USUAL_ADDRESS "ws://127.0.0.1:0/diagnostics"
#define USUAL_TIMEOUT_NS 120e9
#define USUAL_BUILD_TIMEOUT_NS 900e9

/* The keys that a plan sets for all modes, and that a mode may set for itself. */
#define SETUP_KEYS "command", "page", "browser", "build", "env", "trace", "listen", "platform"

static const char *read_platform(Strict *strict, const cJSON *object, const char *fallback)
{
    const char *platform = strict_text(strict, object, "platform", fallback);
    if (platform &&
        (strchr(platform, '|') ||
         !strstr("|" PLATFORM_CHOICES "|", arena_printf(strict->arena, "|%s|", platform))))
        strict_fail(strict, "unknown platform \"%.80s\"; use one of " PLATFORM_CHOICES, platform);
    return platform;
}

/* A mode's command replaces the plan's page, and its page the plan's command. */
static void read_workload(Strict *strict, const cJSON *object, HarnessMode *mode, Strings *browser)
{
    const char *page = strict_text(strict, object, "page", NULL);
    if (page && !*page)
        strict_fail(strict, "\"page\" is empty; name an HTML file, or a folder with an index.html");
    if (json_member(object, "browser"))
        *browser = strict_strings(strict, object, "browser");
    if (!browser->count)
        strict_fail(strict, "\"browser\" is empty; name a program, such as [\"chromium\"]");
    if (json_member(object, "command")) {
        if (page)
            strict_fail(strict, "there is both a \"command\" and a \"page\"; keep one");
        mode->command = strict_strings(strict, object, "command");
        mode->page = NULL;
    } else if (page) {
        mode->page = page;
    }
    if (mode->page)
        mode->command = *browser;
}

static void read_setup(Strict *strict, const cJSON *object, HarnessMode *mode, Strings *browser)
{
    read_workload(strict, object, mode, browser);
    if (json_member(object, "build"))
        mode->build = strict_strings(strict, object, "build");
    mode->environment = strict_environment(strict, object, "env", mode->environment);
    mode->listen = strict_text(strict, object, "listen", mode->listen);
    mode->tracing =
        (Tracing)strict_choice(strict, object, "trace", tracing_names,
                               json_member(object, "listen") ? TRACING_LISTEN : mode->tracing);
    mode->platform = read_platform(strict, object, mode->platform);
}

static KindSet read_kinds(Strict *strict, const cJSON *object, const char *key)
{
    const char *choices[CODE_JIT + 2] = {0};
    for (CodeKind kind = 0; kind <= CODE_JIT; kind++)
        choices[kind] = code_kind_key(kind);
    Strings words = strict_strings(strict, object, key);
    KindSet kinds = 0;
    for (size_t i = 0; i < words.count; i++)
        kinds |= KIND_BIT(strict_pick(strict, "kind of code", words.items[i], choices));
    return kinds;
}

/* A name becomes part of a file's name. */
static void check_name(Strict *strict, const char *name)
{
    static const char allowed[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.";
    if (!*name || strlen(name) > LONGEST_NAME || name[strspn(name, allowed)])
        strict_fail(strict, "\"name\" takes 1 to %d letters, digits, and - _ .", LONGEST_NAME);
}

static ModeKind read_kind(Strict *strict, const cJSON *item, const char *name)
{
    if (cJSON_IsString(item))
        return (ModeKind)strict_pick(strict, "built-in mode", name, mode_kind_names);
    ModeKind kind = 0;
    while (mode_kind_names[kind] && strcmp(mode_kind_names[kind], name) != 0)
        kind++;
    return (ModeKind)strict_choice(strict, item, "like", mode_kind_names, kind);
}

static Strings joined(Strings first, Strings second, Arena *arena)
{
    const char **items = arena_alloc(arena, (first.count + second.count) * sizeof *items);
    for (size_t i = 0; i < first.count + second.count; i++)
        items[i] = i < first.count ? first.items[i] : second.items[i - first.count];
    return (Strings){items, first.count + second.count};
}

static void check_mode(Strict *strict, const HarnessMode *mode)
{
    if (!mode->command.count)
        strict_fail(strict, "no \"command\" or \"page\"; give one here or for the whole plan");
    if (mode->page && !mode->build.count && strstr(mode->page, "{build}"))
        strict_fail(strict, "the page uses {build}, and there is no \"build\" to fill it");
    if (mode->page && mode->tracing == TRACING_FILE)
        strict_fail(strict, "a page cannot save a file; set \"trace\" to \"listen\" or \"none\"");
    if (mode->page && mode->tracing == TRACING_LISTEN &&
        !slice_starts(slice_of(mode->listen), "ws://"))
        strict_fail(strict, "a page connects only to a ws:// address; leave out \"listen\"");
    if (!mode->build.count && harness_words_mention(mode->command, "{build}"))
        strict_fail(strict, "the command uses {build}, and there is no \"build\" to fill it");
    if (mode->profile && !harness_words_mention(mode->build, "{profile}"))
        strict_fail(strict,
                    "nothing uses \"profile\"; pass {profile} to the compiler in \"build\"");
}

static HarnessMode read_mode(Strict *strict, const cJSON *item, HarnessMode mode, Strings browser)
{
    static const char *const keys[] = {"name",  "like",     "profile",  "shows",
                                       "lacks", "optional", SETUP_KEYS, NULL};
    if (cJSON_IsString(item)) {
        mode.name = arena_strdup(strict->arena, item->valuestring);
    } else {
        strict_keys(strict, item, keys);
        mode.name = strict_text(strict, item, "name", "");
    }
    mode.kind = read_kind(strict, item, mode.name);
    check_name(strict, mode.name);
    strict->place = arena_printf(strict->arena, "mode %s", mode.name);
    mode.environment = joined(mode.environment, mode_kind_environment(mode.kind), strict->arena);
    read_setup(strict, item, &mode, &browser);
    if (mode.page && mode.tracing == TRACING_VARIABLES)
        mode.tracing = TRACING_LISTEN;
    mode.profile = strict_text(strict, item, "profile", NULL);
    mode.own_build = mode.profile || json_member(item, "build");
    mode.shows = read_kinds(strict, item, "shows");
    mode.lacks = read_kinds(strict, item, "lacks");
    mode.optional = strict_flag(strict, item, "optional");
    check_mode(strict, &mode);
    return mode;
}

static void read_modes(Strict *strict, const cJSON *root, HarnessPlan *plan)
{
    HarnessMode common = {.listen = USUAL_ADDRESS};
    static const char *const chromium[] = {"chromium"};
    Strings browser = {chromium, 1};
    read_setup(strict, root, &common, &browser);
    const cJSON *list = strict_array(strict, root, "modes");
    int count = cJSON_GetArraySize(list);
    if (count < 2 || count > MOST_MODES)
        strict_fail(strict, "\"modes\" takes 2 to %d modes", MOST_MODES);
    HarnessMode *modes = arena_alloc(strict->arena, MOST_MODES * sizeof *modes);
    const char *outer = strict->place;
    for (const cJSON *item = json_items(list); item && !strict->failed; item = item->next) {
        size_t index = plan->mode_count++;
        strict->place = arena_printf(strict->arena, "mode %zu", index + 1);
        modes[index] = read_mode(strict, item, common, browser);
        for (size_t i = 0; i < index; i++)
            if (strcasecmp(modes[i].name, modes[index].name) == 0)
                strict_fail(strict, "two modes have this name; rename one, and use \"like\"");
    }
    strict->place = outer;
    plan->modes = modes;
}

const HarnessMode *harness_plan_mode(Strict *strict, const HarnessPlan *plan, const cJSON *object,
                                     const char *key)
{
    const char *names[MOST_MODES + 1] = {0};
    for (size_t i = 0; i < plan->mode_count; i++)
        names[i] = plan->modes[i].name;
    size_t index = strict_choice(strict, object, key, names, 0);
    return strict->failed ? NULL : &plan->modes[index];
}

void harness_plan_read(Strict *strict, const cJSON *root, HarnessPlan *plan)
{
    static const char *const keys[] = {HARNESS_PLAN_KEY, "name",     "modes",    "baseline",
                                       "candidate",      "launches", "timeout",  "build_timeout",
                                       "threshold",      "hot_path", "interval", "providers",
                                       "min_coverage",   SETUP_KEYS, NULL};
    strict_version(strict, root, HARNESS_PLAN_KEY, HARNESS_PLAN_VERSION, "a harness plan");
    strict_keys(strict, root, keys);
    strict_require(strict, root, (const char *const[]){"modes", "baseline", "candidate", NULL});
    *plan = (HarnessPlan){.name = strict_text(strict, root, "name", "Harness")};
    read_modes(strict, root, plan);
    plan->baseline = harness_plan_mode(strict, plan, root, "baseline");
    plan->candidate = harness_plan_mode(strict, plan, root, "candidate");
    if (plan->baseline == plan->candidate)
        strict_fail(
            strict,
            "\"baseline\" and \"candidate\" name one mode; name the two that you want to compare");
    plan->launches = strict_count(strict, root, "launches", HARNESS_MOST_LAUNCHES, USUAL_LAUNCHES);
    plan->timeout = strict_duration(strict, root, "timeout", USUAL_TIMEOUT_NS);
    plan->build_timeout = strict_duration(strict, root, "build_timeout", USUAL_BUILD_TIMEOUT_NS);
    plan->threshold = strict_percent(strict, root, "threshold", BENCH_DEFAULT_RULES.threshold);
    plan->min_coverage = strict_percent(strict, root, "min_coverage", NAN);
    if (plan->min_coverage > 1)
        strict_fail(strict, "\"min_coverage\" takes a percentage up to 100%%");
    plan->hot_path = strict_strings(strict, root, "hot_path");
    for (size_t i = 0; i < plan->hot_path.count; i++)
        if (!*plan->hot_path.items[i])
            strict_fail(strict,
                        "\"hot_path\" has an empty pattern; name a method, a type or a namespace");
    plan->interval = strict_text(strict, root, "interval", NULL);
    plan->providers = strict_text(strict, root, "providers", NULL);
}
