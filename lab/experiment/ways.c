#include "lab/experiment/ways.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "lab/experiment/source_lines.h"
#include "lab/files/files.h"
#include "lab/shim/shim.h"
#include "loaders/io/whole_file.h"

enum { CHECKED_BITS = 32, LARGEST_JIT = 1024 * 1024 * 1024 };

static double count_bits(uint64_t mask)
{
    return __builtin_popcountll(mask);
}

static void add_shim_variables(const CsePlan *plan, uint64_t method_key, const uint64_t *mask,
                               StringList *out, Arena *arena)
{
    if (!mask)
        return;
    ARRAY_PUSH(*out, arena_printf(arena, SHIM_METHOD "=%" PRIx64, method_key));
    ARRAY_PUSH(*out, arena_printf(arena, SHIM_MASK "=%" PRIx64, *mask));
}

static void read_candidate(const char *line, Compiled *compiled)
{
    enum { ATTEMPT, NUMBER, COST, SIZE, DEFS, USES, CHOSEN, PERFORMED, FIELD_COUNT };
    double fields[FIELD_COUNT];
    char *rest = strchr(line, ' ');
    for (size_t i = 0; i < FIELD_COUNT; i++)
        fields[i] = strtod(rest, &rest);
    if (!(fields[ATTEMPT] >= 0 && fields[ATTEMPT] < CSE_MOST_BITS))
        return;
    unsigned bit = (unsigned)fields[ATTEMPT];
    compiled->code.offered |= (uint64_t)1 << bit;
    compiled->code.performed |= (uint64_t)(fields[PERFORMED] != 0) << bit;
    compiled->bits[bit] = (CseBit){NULL,
                                   fields[NUMBER],
                                   fields[COST],
                                   fields[SIZE],
                                   fields[DEFS] / SHIM_WEIGHT_SCALE,
                                   fields[USES] / SHIM_WEIGHT_SCALE};
}

/* The listing's compilation is the last of its size: another thread's may overlap it. */
static const char *read_shim(const CsePlan *plan, const JobLaunch *launch, const uint64_t *mask,
                             Compiled *compiled, Arena *arena)
{
    CseCode *code = &compiled->code;
    bool found = false;
    bool within = false;
    char *position = NULL;
    const char *log = launch->decisions ? launch->decisions : "";
    char *copy = arena_strdup(arena, log);
    for (char *line = strtok_r(copy, "\n", &position); line;
         line = strtok_r(NULL, "\n", &position)) {
        if (slice_starts(slice_of(line), "refused "))
            return arena_printf(arena, "%s; set \"vary\" to \"checked\" or \"knobs\"",
                                strchr(line, ' ') + 1);
        if (slice_starts(slice_of(line), "compiled ")) {
            char *size = NULL;
            uint64_t key = strtoull(strchr(line, ' '), &size, 16);
            within = strtod(size, NULL) == code->size;
            if (within) {
                found = true;
                compiled->method_key = key;
                compiled->log = log + (line - copy);
                code->offered = code->performed = 0;
            }
        } else if (within && slice_starts(slice_of(line), "cse ")) {
            read_candidate(line, compiled);
        }
    }
    code->cse_count = count_bits(code->performed);
    if (!found)
        return "the mask is being ignored: the shim did not see the method being compiled, so "
               "LD_PRELOAD may not reach the runtime";
    if (mask && code->performed != (*mask & code->offered))
        return "the mask is being ignored: the shim's log shows other CSEs than were asked for";
    return NULL;
}

static const char *jit_path(const CsePlan *plan, Arena *arena)
{
    return plan->jit
               ? lab_plan_path(plan->jit, arena)
               : arena_printf(arena, "%s/libclrjit.so", lab_plan_path(plan->core_root, arena));
}

static bool holds_bytes(Slice file, const char *bytes, size_t len)
{
    for (const char *at = file.data; at + len <= file.data + file.len; at++)
        if (*at == *bytes && memcmp(at, bytes, len) == 0)
            return true;
    return false;
}

/* A release JIT lacks even the knob's name. Older JITs keep such names in UTF-16. */
static bool check_checked(Lab *lab, Error *error)
{
    static const char narrow[] = "JitCSEMask";
    static const char wide[] = "J\0i\0t\0C\0S\0E\0M\0a\0s\0k";
    const char *path =
        file_fill_in(jit_path(&lab->plan, &lab->arena), "{plan}", lab->plan_folder, &lab->arena);
    Text file = {0};
    bool ok = true;
    if (!whole_file_read(path, LARGEST_JIT, &file))
        /* It may be there on the runners alone. */
        ok = lab->plan.runners[0].prefix.count ||
             error_set(error, "%.800s: cannot open: %s; check the plan's \"checked\"", path,
                       strerror(errno));
    else if (!holds_bytes(text_slice(&file), narrow, sizeof narrow - 1) &&
             !holds_bytes(text_slice(&file), wide, sizeof wide - 1))
        ok = error_set(
            error,
            "%.800s: is a release JIT, so the mask would be ignored; bring a checked one, "
            "or use \"vary\": \"shim\"",
            path);
    text_free(&file);
    return ok;
}

static void add_checked_variables(const CsePlan *plan, uint64_t method_key, const uint64_t *mask,
                                  StringList *out, Arena *arena)
{
    ARRAY_PUSH(*out, "DOTNET_JitMetrics=1");
    if (mask) {
        ARRAY_PUSH(*out, arena_printf(arena, "DOTNET_JitCSEHash=%" PRIx64, method_key));
        ARRAY_PUSH(*out, arena_printf(arena, "DOTNET_JitCSEMask=%" PRIx64, *mask));
    }
    if (plan->jit)
        ARRAY_PUSH(*out, arena_printf(arena, SHIM_JIT "=%s", jit_path(plan, arena)));
}

static const char *read_checked(const CsePlan *plan, const JobLaunch *launch, const uint64_t *mask,
                                Compiled *compiled, Arena *arena)
{
    const Listing *listing = &compiled->listing;
    if (!listing->is_checked)
        return "the mask is being ignored: the listing has no MethodHash, so a release JIT made it";
    if (mask && listing->cse_count > count_bits(*mask))
        return arena_printf(arena, "the mask is being ignored: %s gave %g CSEs",
                            cse_mask_text(*mask).text, listing->cse_count);
    compiled->method_key = listing->method_hash;
    compiled->code.performed = mask ? *mask : 0;
    compiled->code.offered = cse_low_bits((unsigned)fmin(listing->candidate_count, CHECKED_BITS));
    return NULL;
}

static void add_knob_variables(const CsePlan *plan, uint64_t method_key, const uint64_t *mask,
                               StringList *out, Arena *arena)
{
    for (size_t bit = 0; mask && bit < plan->knob_count; bit++)
        for (size_t i = 0; *mask >> bit & 1 && i < plan->knobs[bit].environment.count; i++)
            ARRAY_PUSH(*out, plan->knobs[bit].environment.items[i]);
}

static bool share_a_variable(Strings a, Strings b)
{
    for (size_t i = 0; i < a.count; i++)
        for (size_t j = 0; j < b.count; j++)
            if (strncmp(a.items[i], b.items[j], strcspn(a.items[i], "=") + 1) == 0)
                return true;
    return false;
}

/* Sets that give one variable different values are alternatives, and are never combined. */
static const char *read_knobs(const CsePlan *plan, const JobLaunch *launch, const uint64_t *mask,
                              Compiled *compiled, Arena *arena)
{
    CseCode *code = &compiled->code;
    code->performed = mask ? *mask : 0;
    code->offered = cse_low_bits((unsigned)plan->knob_count);
    for (size_t on = 0; on < plan->knob_count; on++)
        for (size_t other = 0; code->performed >> on & 1 && other < plan->knob_count; other++)
            if (share_a_variable(plan->knobs[on].environment, plan->knobs[other].environment))
                code->offered &= ~((uint64_t)1 << other);
    code->offered |= code->performed;
    return NULL;
}

const Way *way_of(const CsePlan *plan)
{
    static const Way ways[] = {
        [WAY_SHIM] = {NULL, add_shim_variables, read_shim},
        [WAY_CHECKED] = {check_checked, add_checked_variables, read_checked},
        [WAY_KNOBS] = {NULL, add_knob_variables, read_knobs},
    };
    return &ways[plan->way];
}

static Strings kept(StringList *list, Arena *arena)
{
    const char **items = arena_alloc(arena, (list->count + 1) * sizeof *items);
    for (size_t i = 0; i < list->count; i++)
        items[i] = list->items[i];
    Strings strings = {items, list->count};
    ARRAY_FREE(*list);
    return strings;
}

static Strings variables_for(const CsePlan *plan, uint64_t method_key, const uint64_t *mask,
                             Arena *arena)
{
    StringList list = {0};
    way_of(plan)->add_variables(plan, method_key, mask, &list, arena);
    return kept(&list, arena);
}

/* SuperPMI answers the JIT's questions from its recording, so settings must be forced. */
static void compile_by_replay(const CsePlan *plan, const Target *target, Job *job, Arena *arena)
{
    static const char prefix[] = "DOTNET_";
    StringList settings = {0};
    StringList words = {0};
    ARRAY_PUSH(settings, arena_printf(arena, "JitDisasm=%s", job->pattern));
    ARRAY_PUSH(settings, "JitDisasmDiffable=1");
    ARRAY_PUSH(settings, "JitStdOutFile={listing}");
    for (size_t i = 0; i < job->variables.count; i++)
        if (slice_starts(slice_of(job->variables.items[i]), prefix))
            ARRAY_PUSH(settings, job->variables.items[i] + strlen(prefix));
    ARRAY_PUSH(words, lab_plan_path(plan->superpmi, arena));
    for (size_t i = 0; i < settings.count; i++) {
        ARRAY_PUSH(words, "-jitoption");
        ARRAY_PUSH(words, "force");
        ARRAY_PUSH(words, settings.items[i]);
    }
    ARRAY_PUSH(words, jit_path(plan, arena));
    ARRAY_PUSH(words, lab_plan_path(target->planned->collection, arena));
    ARRAY_FREE(settings);
    job->command = kept(&words, arena);
    job->variables = (Strings){0};
    job->uses_shim = job->pairs = false;
}

Job way_job(Lab *lab, const Target *target, JobKind kind, uint64_t method_key, const uint64_t *mask,
            const char *pattern, Arena *arena)
{
    const CsePlan *plan = &lab->plan;
    Job job = lab_job(lab, target, kind, arena);
    job.pattern = pattern;
    job.uses_shim = plan->way == WAY_SHIM || plan->jit;
    job.variables = variables_for(plan, method_key, mask, arena);
    job.default_variables = variables_for(plan, method_key, NULL, arena);
    job.pairs = mask != NULL;
    if (kind == JOB_COMPILE && target->planned->collection)
        compile_by_replay(plan, target, &job, arena);
    return job;
}

const char *way_read(const Lab *lab, const char *listed_as, const JobLaunch *launch,
                     const uint64_t *mask, Compiled *compiled, Arena *arena)
{
    Listings listings = listings_split(slice_of(launch->listing ? launch->listing : ""));
    const Listing *listing = listed_as ? listings_last(&listings, listed_as) : NULL;
    *compiled =
        (Compiled){.listing.text = {"", 0}, .code = {.size = NAN, .score = NAN, .cse_count = NAN}};
    if (listing) {
        compiled->listing = *listing;
        compiled->code = (CseCode){.hash = listing_hash(listing),
                                   .size = listing->size,
                                   .score = listing->score,
                                   .cse_count = listing->cse_count};
    }
    bool is_readable = listing || lab->plan.way == WAY_KNOBS;
    ARRAY_FREE(listings);
    return is_readable ? way_of(&lab->plan)->read(&lab->plan, launch, mask, compiled, arena) : NULL;
}

uint64_t way_process_bits(const CsePlan *plan)
{
    uint64_t bits = 0;
    for (size_t bit = 0; bit < plan->knob_count; bit++)
        bits |= (uint64_t)!plan->knobs[bit].only_code << bit;
    return bits;
}

bool way_launches_briefly(const CsePlan *plan, const Target *target)
{
    return target->planned->project && plan->way != WAY_KNOBS;
}

bool way_may_duplicate(const CsePlan *plan, uint64_t mask, const CseExperiment *known)
{
    return known->compiled && known->state != CSE_DUPLICATE &&
           !((known->mask ^ mask) & way_process_bits(plan));
}

void ways_record_add_places(cJSON *record, const Compiled *compiled, Arena *arena)
{
    cJSON *places = NULL;
    Slice log = slice_of(compiled->log ? compiled->log : "");
    log = slice_until(log, slice_find(log, "\ncompiled "));
    for (Slice rest = log; rest.len;) {
        Slice line = slice_take_until(&rest, "\n");
        const char *whole = arena_printf(arena, "\n%.*s\n", (int)line.len, line.data);
        Slice before = slice_until(log, (size_t)(line.data - log.data));
        if (!slice_take_prefix(&line, SOURCE_LINE_PREFIX) || slice_find(before, whole) < before.len)
            continue;
        char *numbers = arena_copy(arena, line.data, line.len);
        cJSON *item = cJSON_CreateObject();
        store_record_add_number(item, "bit", (double)strtoul(numbers, &numbers, 10));
        store_record_add_number(item, "line", (double)strtoul(numbers, &numbers, 10));
        store_record_add_number(item, "last_line", (double)strtoul(numbers, &numbers, 10));
        slice_take_until(&line, "\t");
        Slice file = slice_take_until(&line, "\t");
        store_record_add_text(item, "file", arena_copy(arena, file.data, file.len));
        store_record_add_text(item, "text",
                              line.len ? arena_copy(arena, line.data, line.len) : NULL);
        places = places ? places : cJSON_AddArrayToObject(record, "places");
        cJSON_AddItemToArray(places, item);
    }
}

void ways_record_add_code(cJSON *record, const CseBenchmark *benchmark, const Compiled *compiled)
{
    const CseCode *code = &compiled->code;
    cJSON *candidates = NULL;
    store_record_add_hex(record, "performed", code->performed);
    store_record_add_hex(record, "offered", code->offered);
    store_record_add_hex(record, "code", code->hash);
    store_record_add_number(record, "code_size", code->size);
    store_record_add_number(record, "score", code->score);
    store_record_add_number(record, "cse_count", code->cse_count);
    for (unsigned i = 0; i < CSE_MOST_BITS; i++) {
        const CseBit *bit = &compiled->bits[i];
        if (!(bit->number > 0 && code->offered >> i & 1) || !isnan(benchmark->bits[i].number))
            continue;
        cJSON *item = cJSON_CreateObject();
        candidates = candidates ? candidates : cJSON_AddArrayToObject(record, "candidates");
        store_record_add_number(item, "bit", i);
        store_record_add_number(item, "number", bit->number);
        store_record_add_number(item, "cost", bit->cost);
        store_record_add_number(item, "size", bit->size);
        store_record_add_number(item, "defs", bit->defs);
        store_record_add_number(item, "uses", bit->uses);
        cJSON_AddItemToArray(candidates, item);
    }
}
