#include "loaders/cse/journal.h"

#include <math.h>
#include <string.h>

#include "loaders/cse/folder.h"
#include "loaders/io/line_reader.h"
#include "loaders/io/strict.h"
#include "model/cse/plan.h"

typedef struct {
    Strict strict;
    const cJSON *json;
    CseResults *results;
    CseBenchmark *benchmark;   /* if the kind of record has one */
    CseExperiment *experiment; /* likewise */
} Record;

static const char *text_of(Record *record, const char *key, const char *fallback)
{
    return strict_text(&record->strict, record->json, key, fallback);
}

static double number_of(Record *record, const cJSON *object, const char *key)
{
    return strict_number(&record->strict, object, key, NAN);
}

/* 0 when absent. */
static size_t count_of(Record *record, const char *key)
{
    return json_member(record->json, key)
               ? strict_count(&record->strict, record->json, key, UINT16_MAX, 1)
               : 0;
}

static uint64_t as_hex(Record *record, const cJSON *value)
{
    uint64_t number = 0;
    if (value && (!cJSON_IsString(value) || !cse_parse_mask(slice_of(value->valuestring), &number)))
        strict_fail(&record->strict, "a mask or a hash takes up to 16 hex digits, in quotes");
    return number;
}

/* NO_ID when absent. */
static uint32_t index_of(Record *record, const char *key)
{
    double index = number_of(record, record->json, key);
    if (index >= (double)record->benchmark->experiments.count)
        strict_fail(&record->strict, "\"%s\" names no experiment", key);
    return isnan(index) || record->strict.failed ? NO_ID : (uint32_t)index;
}

CseBenchmark *cse_journal_benchmark(const CseResults *results, const char *folder)
{
    for (size_t i = 0; i < results->all.count; i++)
        if (strcmp(results->all.items[i]->folder, folder) == 0)
            return results->all.items[i];
    return NULL;
}

static void apply_run(Record *record)
{
    CseResults *results = record->results;
    cse_stop_running(results);
    results->failure = NULL;
    results->name = text_of(record, "name", results->name);
    results->plan = text_of(record, "plan", NULL);
    results->budget = strict_count(&record->strict, record->json, "budget", CSE_MOST_BUDGET, 1);
    results->slots = strict_count(&record->strict, record->json, "slots", UINT16_MAX, 1);
    results->planned = count_of(record, "planned");
    results->builds_ns = strict_number(&record->strict, record->json, "builds_ns", 0);
}

static void apply_end(Record *record)
{
    cse_stop_running(record->results);
    record->results->failure = text_of(record, "reason", NULL);
}

static void apply_activity(Record *record)
{
    record->results->activity = text_of(record, "text", NULL);
}

static void apply_await(Record *record)
{
    record->results->awaited = text_of(record, "runner", NULL);
}

static void apply_list(Record *record)
{
    CseResults *results = record->results;
    results->benchmarks.count = results->planned = 0;
    results->builds_ns = 0;
    const cJSON *item = json_items(strict_array(&record->strict, record->json, "benchmarks"));
    for (; item && !record->strict.failed; item = item->next) {
        const char *folder = strict_text(&record->strict, item, "folder", "");
        if (!*folder || *folder == '.' || strchr(folder, '/'))
            strict_fail(&record->strict, "\"%.80s\" is not a folder of the results", folder);
        CseBenchmark *benchmark = cse_journal_benchmark(results, folder);
        if (!benchmark)
            benchmark = cse_add_benchmark(results, json_text(item, "name"));
        benchmark->folder = folder;
        ARRAY_PUSH(results->benchmarks, benchmark);
    }
}

static void apply_threshold(Record *record)
{
    Strict *strict = &record->strict;
    record->benchmark->threshold = strict_number(strict, record->json, "threshold", 0);
    record->benchmark->rules =
        (CseRules){count_of(record, "each_launches"), count_of(record, "confirm_launches"),
                   strict_number(strict, record->json, "noise", 0)};
}

static void apply_begin(Record *record)
{
    CseBenchmark *benchmark = record->benchmark;
    cse_benchmark_clear(benchmark);
    benchmark->settings = text_of(record, "settings", "");
    benchmark->way = (CseWay)strict_choice(&record->strict, record->json, "vary", cse_way_names, 0);
    apply_threshold(record);
    Strings knobs = strict_strings(&record->strict, record->json, "knobs");
    for (; benchmark->width < MIN(knobs.count, CSE_MOST_BITS); benchmark->width++)
        benchmark->bits[benchmark->width].knobs = knobs.items[benchmark->width];
}

static void apply_host(Record *record)
{
    CseHost host = {text_of(record, "host", ""), text_of(record, "fingerprint", "")};
    ARRAY_PUSH(record->benchmark->hosts, host);
}

static void apply_skip(Record *record)
{
    record->benchmark->skipped = text_of(record, "reason", "no reason given");
}

static void apply_error(Record *record)
{
    cse_stop_running(record->results);
    record->benchmark->error = text_of(record, "reason", "no reason given");
}

static void apply_retry(Record *record)
{
    CseBenchmark *benchmark = record->benchmark;
    benchmark->error = benchmark->skipped = NULL;
    for (size_t i = 0; i < benchmark->experiments.count; i++) {
        CseExperiment *experiment = &benchmark->experiments.items[i];
        if (experiment->state == CSE_ERROR) {
            experiment->state = experiment->launches.count ? CSE_DONE : CSE_QUEUED;
            experiment->problem = NULL;
        }
    }
}

static void read_code(Record *record, CseExperiment *experiment)
{
    const cJSON *json = record->json;
    experiment->compiled = true;
    experiment->code = (CseCode){as_hex(record, json_member(json, "performed")),
                                 as_hex(record, json_member(json, "offered")),
                                 as_hex(record, json_member(json, "code")),
                                 number_of(record, json, "code_size"),
                                 number_of(record, json, "score"),
                                 number_of(record, json, "cse_count")};
    cse_widen(record->benchmark, experiment->code.offered);
    for (const cJSON *item = json_items(strict_array(&record->strict, json, "candidates")); item;
         item = item->next) {
        double bit = number_of(record, item, "bit");
        if (bit < CSE_MOST_BITS)
            record->benchmark->bits[(size_t)bit] =
                (CseBit){.number = number_of(record, item, "number"),
                         .cost = number_of(record, item, "cost"),
                         .size = number_of(record, item, "size"),
                         .defs = number_of(record, item, "defs"),
                         .uses = number_of(record, item, "uses")};
    }
}

static void read_places(Record *record)
{
    for (const cJSON *item = json_items(strict_array(&record->strict, record->json, "places"));
         item; item = item->next) {
        double bit = number_of(record, item, "bit");
        if (bit < CSE_MOST_BITS)
            ARRAY_PUSH(record->benchmark->places,
                       (CsePlace){(unsigned)bit, strict_text(&record->strict, item, "file", ""),
                                  strict_text(&record->strict, item, "text", NULL),
                                  strict_number(&record->strict, item, "line", 0),
                                  strict_number(&record->strict, item, "last_line", 0)});
    }
}

static double took_ns(Record *record)
{
    return strict_number(&record->strict, record->json, "took_ns", 0);
}

static void add_cost(Record *record, CseCost *cost, size_t launches)
{
    cost->ns += took_ns(record);
    cost->count += took_ns(record) > 0 ? (double)launches : 0;
}

static void apply_default(Record *record)
{
    CseBenchmark *benchmark = record->benchmark;
    if (benchmark->experiments.count)
        strict_fail(&record->strict, "the benchmark has a default already");
    record->results->activity = NULL;
    benchmark->method = text_of(record, "method", NULL);
    benchmark->listed_as = text_of(record, "listed_as", NULL);
    benchmark->pattern = text_of(record, "pattern", NULL);
    benchmark->tier = text_of(record, "tier", NULL);
    benchmark->method_key = as_hex(record, json_member(record->json, "method_key"));
    benchmark->share = number_of(record, record->json, "share");
    benchmark->code_varies = strict_flag(&record->strict, record->json, "code_varies");
    benchmark->result = text_of(record, "result", NULL);
    add_cost(record, &benchmark->whole_launch, 1);
    read_places(record);
    CseExperiment *experiment = cse_add_experiment(benchmark, 0, NO_ID);
    read_code(record, experiment);
    experiment->mask = experiment->code.performed;
    experiment->has_mask = benchmark->way != WAY_CHECKED;
}

static void apply_queue(Record *record)
{
    uint32_t parent = index_of(record, "parent");
    const cJSON *item = json_items(strict_array(&record->strict, record->json, "masks"));
    if (!record->benchmark->experiments.count)
        strict_fail(&record->strict, "masks are queued before the default");
    for (; item && !record->strict.failed; item = item->next) {
        CseExperiment *added = cse_add_experiment(record->benchmark, as_hex(record, item), parent);
        added->by_hand = added->in_full = strict_flag(&record->strict, record->json, "by_hand");
    }
}

static void apply_promote(Record *record)
{
    record->experiment->by_hand |= record->experiment->state != CSE_DONE;
    record->experiment->in_full = true;
    if (record->experiment->state == CSE_SCREENED)
        record->experiment->state = CSE_QUEUED;
}

static void apply_start(Record *record)
{
    record->experiment->runner = text_of(record, "runner", "");
    record->experiment->step = (CseStepKind)strict_choice(&record->strict, record->json, "step",
                                                          cse_step_names, STEP_TIME);
    if (record->experiment->state == CSE_QUEUED)
        record->experiment->state = CSE_RUNNING;
}

static void apply_release(Record *record)
{
    record->experiment->runner = NULL;
    if (record->experiment->state == CSE_RUNNING)
        record->experiment->state = CSE_QUEUED;
    record->benchmark->spent_ns += took_ns(record);
}

static void apply_compiled(Record *record)
{
    CseExperiment *experiment = record->experiment;
    CseExperiment *all = record->benchmark->experiments.items;
    apply_release(record);
    record->benchmark->later_masks_ns += all[CSE_DEFAULT].launches.count ? took_ns(record) : 0;
    read_code(record, experiment);
    if (strict_flag(&record->strict, record->json, "screened"))
        experiment->state = CSE_SCREENED;
    experiment->original = index_of(record, "same_as");
    if (experiment->original == NO_ID)
        return;
    experiment->state = CSE_DUPLICATE;
    if (experiment->original == CSE_DEFAULT && !all[CSE_DEFAULT].has_mask) {
        all[CSE_DEFAULT].mask = all[CSE_DEFAULT].code.performed = experiment->mask;
        all[CSE_DEFAULT].has_mask = experiment->folded = true;
    }
}

/* Returns how many. */
static size_t read_launches(Record *record, const char *key, const char *host, CseLaunches *out)
{
    size_t before = out->count;
    for (const cJSON *item = json_items(strict_array(&record->strict, record->json, key)); item;
         item = item->next) {
        CseLaunch launch = {host, number_of(record, item, "ns"),
                            as_hex(record, json_member(item, "code"))};
        if (launch.time > 0)
            ARRAY_PUSH(*out, launch);
        else
            strict_fail(&record->strict, "a launch takes \"ns\", above 0");
    }
    return out->count - before;
}

static void apply_timed(Record *record)
{
    CseBenchmark *benchmark = record->benchmark;
    CseExperiment *experiment = record->experiment;
    CseExperiment *base = &benchmark->experiments.items[CSE_DEFAULT];
    const char *host = text_of(record, "host", "");
    apply_release(record);
    benchmark->result = text_of(record, "result", benchmark->result);
    add_cost(record, &benchmark->launch,
             read_launches(record, "launches", host, &experiment->launches) +
                 read_launches(record, "default", host, &experiment->beside));
    if (cse_has_default_on(benchmark, host))
        benchmark->later_masks_ns += took_ns(record);
    else
        read_launches(record, "default", host, &base->launches);
    experiment->state = base->state = CSE_DONE;
}

static void read_fresh_launches(Record *record, CseCost *cost)
{
    const char *host = text_of(record, "host", "");
    apply_release(record);
    record->benchmark->result = text_of(record, "result", record->benchmark->result);
    add_cost(record, cost,
             read_launches(record, "launches", host, &record->experiment->rematch) +
                 read_launches(record, "default", host, &record->experiment->rematch_default));
}

static void apply_trial(Record *record)
{
    record->experiment->trial_was_brief = strict_flag(&record->strict, record->json, "brief");
    read_fresh_launches(record, &record->benchmark->launch);
}

static void apply_rematch(Record *record)
{
    CseExperiment *experiment = record->experiment;
    if (experiment->trial_was_brief)
        experiment->rematch.count = experiment->rematch_default.count = 0;
    experiment->trial_was_brief = false;
    experiment->rematch_rounds++;
    read_fresh_launches(record, &record->benchmark->whole_launch);
}

static void apply_failed(Record *record)
{
    apply_release(record);
    record->experiment->state = CSE_ERROR;
    record->experiment->problem = text_of(record, "reason", "no reason given");
}

typedef enum { OF_RUN, OF_BENCHMARK, OF_EXPERIMENT } Subject;

static const struct {
    const char *event;
    Subject subject;
    void (*apply)(Record *record);
} kinds[] = {
    {"run", OF_RUN, apply_run},
    {"end", OF_RUN, apply_end},
    {"activity", OF_RUN, apply_activity},
    {"await", OF_RUN, apply_await},
    {"list", OF_RUN, apply_list},
    {"begin", OF_BENCHMARK, apply_begin},
    {"threshold", OF_BENCHMARK, apply_threshold},
    {"host", OF_BENCHMARK, apply_host},
    {"skip", OF_BENCHMARK, apply_skip},
    {"error", OF_BENCHMARK, apply_error},
    {"retry", OF_BENCHMARK, apply_retry},
    {"default", OF_BENCHMARK, apply_default},
    {"queue", OF_BENCHMARK, apply_queue},
    {"promote", OF_EXPERIMENT, apply_promote},
    {"start", OF_EXPERIMENT, apply_start},
    {"release", OF_EXPERIMENT, apply_release},
    {"compiled", OF_EXPERIMENT, apply_compiled},
    {"timed", OF_EXPERIMENT, apply_timed},
    {"trial", OF_EXPERIMENT, apply_trial},
    {"rematch", OF_EXPERIMENT, apply_rematch},
    {"failed", OF_EXPERIMENT, apply_failed},
};

bool cse_journal_apply(CseResults *results, const cJSON *json, Error *error)
{
    Record record = {{.arena = &results->arena, .error = error}, json, .results = results};
    size_t kind = 0;
    while (kind < COUNT_OF(kinds) && strcmp(kinds[kind].event, json_text(json, "event")) != 0)
        kind++;
    if (kind == COUNT_OF(kinds))
        return error_set(error, "unknown event \"%.80s\"", json_text(json, "event"));
    if (kinds[kind].subject != OF_RUN) {
        record.benchmark = cse_journal_benchmark(results, json_text(json, "benchmark"));
        if (!record.benchmark)
            return error_set(error, "\"benchmark\" names none that was listed");
    }
    if (kinds[kind].subject == OF_EXPERIMENT) {
        uint32_t index = index_of(&record, "experiment");
        if (index == NO_ID)
            return error_set(error, "\"experiment\" names no experiment");
        record.experiment = &record.benchmark->experiments.items[index];
    }
    kinds[kind].apply(&record);
    return !record.strict.failed;
}

static bool read_line(CseResults *results, Slice line, bool is_first, Error *error)
{
    cJSON *json = cJSON_ParseWithLength(line.data, line.len);
    Strict strict = {.arena = &results->arena, .error = error};
    if (json && is_first)
        strict_version(&strict, json, CSE_JOURNAL_KEY, CSE_JOURNAL_VERSION, "a journal of results");
    bool ok = !strict.failed;
    if (!json || (!is_first && !cse_journal_apply(results, json, error))) {
        const char *why = json ? arena_strdup(&results->arena, error->message) : "not JSON";
        ok = error_set(error, "%.800s; the lines before it are good, so cut the file there", why);
    }
    cJSON_Delete(json);
    return ok;
}

bool cse_journal_read(Source *source, CseResults *results, Error *error)
{
    LineReader lines = line_reader_open(source);
    bool ok = true;
    bool torn = false;
    Slice line;
    for (bool is_first = true; ok && line_reader_next_filled(&lines, &line); is_first = false) {
        cJSON *whole = lines.unended ? cJSON_ParseWithLength(line.data, line.len) : NULL;
        torn = lines.unended && !whole;
        cJSON_Delete(whole);
        results->journal_bytes = lines.offset;
        if (!torn && !read_line(results, line, is_first, error))
            ok = line_error(error, lines.number, "%s",
                            arena_strdup(&results->arena, error->message));
    }
    ok = ok && line_reader_check(&lines, error);
    line_reader_free(&lines);
    if (!torn)
        results->journal_bytes = source->offset;
    return ok;
}

static bool recognise(Slice bytes)
{
    return json_bytes_have_key(bytes, CSE_JOURNAL_KEY);
}

static bool load(const Loading *loading, Error *error)
{
    Input *input = loading->input;
    input->cse = cse_results_new();
    input->format_detail = "CSE experiments";
    if (!input->member && strcmp(input->path, "-") != 0)
        cse_folder_attach(input->cse, input->path);
    bool ok = cse_journal_read(loading->source, input->cse, error);
    if (!input->cse->live)
        cse_stop_running(input->cse);
    return ok;
}

const Format cse_journal_format = {"experiments", recognise, load};
