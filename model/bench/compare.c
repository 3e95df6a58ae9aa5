#include "model/bench/compare.h"

#include <math.h>
#include <string.h>
#include <wctype.h>

#include "model/bench/history.h"
#include "model/bench/overlap.h"
#include "model/core/map.h"
#include "model/core/unicode.h"

/* The runtime's own allocations add a few bytes to an average; no object is this small. */
#define ALLOCATION_FLOOR_BYTES 4
#define AMBIGUOUS (NO_ID - 1)

/* From strict to loose. */
typedef enum { BY_JOB, BY_SETUP, BY_NAME, BY_TITLE_AND_ID, BY_TITLE_AND_SETUP, BY_TITLE } Match;

static uint64_t key_of(const BenchSeries *series, Match match)
{
    if (match == BY_JOB)
        return series->key;
    const BenchCase *first = series->first;
    if (match >= BY_TITLE_AND_ID) {
        const char *const parts[] = {first->title, first->parameters,
                                     match == BY_TITLE_AND_ID      ? first->job->id
                                     : match == BY_TITLE_AND_SETUP ? first->job->setup
                                                                   : ""};
        uint64_t hash = 0;
        for (size_t i = 0; i < COUNT_OF(parts); i++)
            hash = map_hash_bytes(parts[i], strlen(parts[i]), hash);
        return hash;
    }
    const char *setup = match == BY_SETUP ? series->first->job->setup : "";
    return map_hash_bytes(series->first->name, strlen(series->first->name),
                          map_hash_bytes(setup, strlen(setup), 0));
}

static Map index_by(const BenchSeriesList *list, Match match)
{
    Map index = {0};
    for (uint32_t i = 0; i < list->count; i++) {
        uint32_t *slot = map_slot(&index, key_of(list->items[i], match));
        *slot = *slot == NO_ID ? i : AMBIGUOUS;
    }
    return index;
}

/* A summary table spells parameters in its own way, and only its file's name gives the class. */
static bool may_pair_by_title(const BenchSeries *a, const BenchSeries *b)
{
    const char *x = a->first->type;
    const char *y = b->first->type;
    return (a->runs.items[0].input->bench->is_summary ||
            b->runs.items[0].input->bench->is_summary) &&
           (!*x || !*y || strcmp(x, y) == 0);
}

/* A looser match holds only where it leaves no choice on either side. */
static void pair_same_jobs(BenchPair *pairs, const BenchSeriesList *subject,
                           const BenchSeriesList *base, bool *taken)
{
    size_t left = MIN(subject->count, base->count);
    for (Match match = BY_JOB; match <= BY_TITLE && left; match++) {
        Map subjects = index_by(subject, match);
        Map bases = index_by(base, match);
        for (size_t i = 0; i < subject->count; i++) {
            uint64_t key = key_of(subject->items[i], match);
            uint32_t partner = map_get(&bases, key);
            if (pairs[i].base || map_get(&subjects, key) != i || partner >= AMBIGUOUS ||
                taken[partner] ||
                (match > BY_NAME && !may_pair_by_title(subject->items[i], base->items[partner])))
                continue;
            pairs[i].base = base->items[partner];
            bool is_renamed =
                match > BY_NAME && strcmp(subject->items[i]->first->job->name,
                                          base->items[partner]->first->job->name) != 0;
            pairs[i].doubts = match == BY_NAME || is_renamed ? DOUBT_JOB : 0;
            taken[partner] = true;
            left--;
        }
        map_free(&subjects);
        map_free(&bases);
    }
}

/* The nth case of a name in each job meets the nth case of that name in the base. */
static void pair_any_jobs(BenchPair *pairs, const BenchSeriesList *subject,
                          const BenchSeriesList *base, bool *taken)
{
    Map bases = {0};
    Map seen = {0};
    for (uint32_t i = 0; i < base->count; i++) {
        uint64_t key = key_of(base->items[i], BY_NAME);
        while (map_get(&bases, key) != NO_ID)
            key++;
        map_put(&bases, key, i);
    }
    for (size_t i = 0; i < subject->count; i++) {
        const char *job = subject->items[i]->first->job->text;
        uint64_t key = key_of(subject->items[i], BY_NAME);
        uint32_t *earlier = map_slot(&seen, map_hash_bytes(job, strlen(job), key));
        *earlier = *earlier == NO_ID ? 0 : *earlier + 1;
        uint32_t partner = map_get(&bases, key + *earlier);
        if (partner != NO_ID) {
            pairs[i].base = base->items[partner];
            taken[partner] = true;
        }
    }
    map_free(&bases);
    map_free(&seen);
}

/* Equal for texts that differ only in case, in blanks, or in how they join their words. */
static uint64_t hash_spelling(const char *text, uint64_t hash)
{
    enum { ZERO_WIDTH_SPACE = 0x200B };
    for (Slice rest = slice_of(text); rest.len;) {
        uint32_t code = towlower(utf8_next(&rest));
        bool is_minus = code == '-' && rest.len && *rest.data >= '0' && *rest.data <= '9';
        if (is_minus || !(iswspace(code) || code == '_' || code == '-' || code == ZERO_WIDTH_SPACE))
            hash = map_hash_bytes(&code, sizeof code, hash);
    }
    return hash;
}

static uint64_t spelling_of(const BenchSeries *series, BenchPairing pairing)
{
    uint64_t job = pairing == PAIR_SAME_JOBS ? hash_spelling(series->first->job->key, 0) : 0;
    return hash_spelling(series->first->name, job + 1);
}

/* A slip in a table parts one workload's rows, and the slow ones could pass as an added case. A
 * program's names are exact, and its arguments "a" and "A" are two cases. */
static void find_namesakes(BenchComparison *comparison, const BenchSeriesList *base,
                           BenchPairing pairing)
{
    Map bases = {0};
    for (uint32_t i = 0; i < base->count; i++)
        if (base->items[i]->runs.items[0].input->bench->is_table)
            map_put(&bases, spelling_of(base->items[i], pairing), i);
    for (size_t i = 0; i < comparison->pairs.count; i++) {
        BenchPair *pair = &comparison->pairs.items[i];
        uint32_t found = pair->base ? NO_ID : map_get(&bases, spelling_of(pair->subject, pairing));
        pair->namesake = found == NO_ID ? NULL : base->items[found];
    }
    map_free(&bases);
}

static bool exceeds(double bytes, double other, const BenchRules *rules)
{
    return bytes > other * (1 + rules->allocation_threshold) &&
           bytes > other + ALLOCATION_FLOOR_BYTES;
}

static AllocationChange judge_allocation(const BenchSeries *subject, const BenchSeries *base,
                                         const BenchRules *rules)
{
    if (isnan(base->allocated))
        return ALLOCATION_UNMEASURED;
    if (exceeds(subject->allocated_range.low, base->allocated_range.high, rules))
        return ALLOCATION_MORE;
    if (exceeds(base->allocated_range.low, subject->allocated_range.high, rules))
        return ALLOCATION_LESS;
    return isnan(subject->allocated) || exceeds(subject->allocated, base->allocated, rules)
               ? ALLOCATION_UNSURE
               : ALLOCATION_SAME;
}

static bool has_times(const BenchPair *pair)
{
    return pair->subject && pair->base && pair->subject->launches.count &&
           pair->base->launches.count;
}

/* Coarse times of one case may agree by chance. Those of every case do so only in a copy. */
static void find_shared_runs(BenchComparison *comparison)
{
    bool is_copy = true;
    for (size_t i = 0; i < comparison->pairs.count && is_copy; i++) {
        const BenchPair *pair = &comparison->pairs.items[i];
        is_copy = !has_times(pair) || bench_series_are_equal(pair->subject, pair->base);
    }
    for (size_t i = 0; i < comparison->pairs.count; i++) {
        BenchPair *pair = &comparison->pairs.items[i];
        if (!has_times(pair))
            continue;
        const BenchRun *run =
            is_copy ? pair->subject->runs.items : bench_shared_run(pair->subject, pair->base);
        pair->shared = run ? run->input : NULL;
    }
}

static bool has_own_hardware(const BenchSeries *series, const BenchSeries *other)
{
    for (size_t i = 0; i < series->runs.count; i++) {
        size_t n = 0;
        while (n < other->runs.count && !bench_same_hardware(series->runs.items[i].input->bench,
                                                             other->runs.items[n].input->bench))
            n++;
        if (n == other->runs.count)
            return true;
    }
    return false;
}

/* Jobs that are meant to differ may do so in their build. */
static size_t count_debug_runs(const BenchSeries *series, BenchPairing pairing)
{
    size_t count = 0;
    for (size_t i = 0; i < series->runs.count; i++)
        count += series->runs.items[i].input->bench->is_debug ||
                 (pairing == PAIR_SAME_JOBS && series->runs.items[i].result->job->is_debug);
    return count;
}

/* Many older reports on a side can outvote the few since its time stepped. */
static bool latest_is_slower(const BenchPair *pair, const BenchComparison *comparison)
{
    if (pair->subject->runs.count == 1 && pair->base->runs.count == 1)
        return false;
    const BenchRules *rules = &comparison->rules;
    BenchLaunches subject = bench_latest_launches(pair->subject, rules, comparison->judged);
    BenchLaunches base = bench_latest_launches(pair->base, rules, comparison->judged);
    bool is_slower =
        subject.count + base.count < pair->subject->launches.count + pair->base->launches.count &&
        bench_judge(subject, base, rules, comparison->judged).change == BENCH_SLOWER;
    free((void *)subject.items);
    free((void *)base.items);
    return is_slower;
}

static void judge_times(BenchPair *pair, BenchComparison *comparison, BenchPairing pairing)
{
    const BenchSeries *subject = pair->subject;
    const BenchSeries *base = pair->base;
    pair->time =
        bench_judge(subject->launches, base->launches, &comparison->rules, comparison->judged);
    pair->allocation = judge_allocation(subject, base, &comparison->rules);
    pair->other_hardware = has_own_hardware(subject, base) || has_own_hardware(base, subject);
    pair->debug_base =
        count_debug_runs(base, pairing) && count_debug_runs(subject, pairing) < subject->runs.count;
    pair->latest_is_slower =
        (pair->time.change == BENCH_SAME || pair->time.change == BENCH_FASTER) &&
        latest_is_slower(pair, comparison);
    if (pair->latest_is_slower) {
        pair->time.change = BENCH_UNSURE;
        pair->doubts |= DOUBT_STEP;
    }
    pair->doubts |= pair->time.tail_only ? DOUBT_TAIL : 0;
    pair->doubts |= bench_runs_differ(subject->runs.items[0], base->runs.items[0]) &
                    (pairing == PAIR_ANY_JOBS ? DOUBT_MACHINE : ~0U);
    comparison->lone_launches += subject->launches.count == 1 || base->launches.count == 1;
    comparison->assumed_noise += pair->time.basis == BASIS_ASSUMED_NOISE;
}

static void judge_pair(BenchPair *pair, BenchComparison *comparison, BenchPairing pairing)
{
    const BenchSeries *subject = pair->subject;
    const BenchSeries *base = pair->base;
    pair->doubts |= (subject ? subject->doubts : 0) | (base ? base->doubts : 0);
    pair->time = (BenchJudgement){!subject ? BENCH_REMOVED
                                  : !base  ? BENCH_ADDED
                                           : BENCH_FAILED,
                                  .ratio = NAN,
                                  .low = NAN,
                                  .high = NAN,
                                  .median_ratio = NAN,
                                  .tail_ratio = NAN};
    pair->doubts |= (pair->shared ? DOUBT_SHARED : 0U) | (pair->namesake ? DOUBT_SPELLING : 0U);
    if (has_times(pair))
        judge_times(pair, comparison, pairing);
    if (subject && (subject->failed_runs || (pair->doubts & DOUBT_PARTIAL)) &&
        pair->time.change != BENCH_SLOWER) {
        pair->time.change = BENCH_FAILED;
        pair->time.launches_needed = 0;
    }
    comparison->changes[pair->time.change]++;
    comparison->allocations[pair->allocation]++;
    comparison->doubts |= pair->doubts;
}

BenchComparison bench_compare(const BenchSeriesList *subject, const BenchSeriesList *base,
                              BenchPairing pairing, const BenchRules *rules)
{
    BenchComparison comparison = {.rules = *rules};
    for (size_t i = 0; i < subject->count; i++)
        ARRAY_PUSH(comparison.pairs, (BenchPair){.subject = subject->items[i]});
    bool *taken = xcalloc(base->count, sizeof *taken);
    (pairing == PAIR_ANY_JOBS ? pair_any_jobs : pair_same_jobs)(comparison.pairs.items, subject,
                                                                base, taken);
    for (size_t i = 0; i < base->count; i++)
        if (!taken[i])
            ARRAY_PUSH(comparison.pairs, (BenchPair){.base = base->items[i]});
    free(taken);
    for (size_t i = 0; i < comparison.pairs.count; i++)
        comparison.judged += has_times(&comparison.pairs.items[i]);
    find_namesakes(&comparison, base, pairing);
    find_shared_runs(&comparison);
    for (size_t i = 0; i < comparison.pairs.count; i++)
        judge_pair(&comparison.pairs.items[i], &comparison, pairing);
    return comparison;
}

const BenchSeries *bench_pair_series(const BenchPair *pair)
{
    return pair->subject ? pair->subject : pair->base;
}

const char *allocation_change_name(AllocationChange change)
{
    static const char *const names[] = {[ALLOCATION_SAME] = "same",
                                        [ALLOCATION_LESS] = "less",
                                        [ALLOCATION_UNSURE] = "unsure",
                                        [ALLOCATION_MORE] = "more"};
    return names[change];
}
