#include "model/pgo/profile.h"

#include <string.h>

#include "model/core/map.h"
#include "model/core/sort.h"
#include "model/method/name.h"
#include "model/pgo/names.h"

/* Percentages from which the JIT guards a call with a test for one target. */
enum { INTERFACE_GUESS = 25, CLASS_GUESS = 30, INTERFACE_SITE = 0x40000000 };

Profile *profile_new(Names *names, ProfileForm form)
{
    Profile *profile = xcalloc(1, sizeof *profile);
    profile->names = names;
    profile->form = form;
    return profile;
}

void profile_free(Profile *profile)
{
    if (!profile)
        return;
    arena_free(&profile->arena);
    ARRAY_FREE(profile->methods);
    ARRAY_FREE(profile->records);
    ARRAY_FREE(profile->bins);
    ARRAY_FREE(profile->builds);
    if (profile->symbols)
        profile->free_symbols(profile->symbols);
    text_free(&profile->scratch);
    free(profile);
}

static NameParts spell(Text *out, const Names *names, const ProfileMethod *method)
{
    RawMethodName raw = {names_slice(names, method->type), names_slice(names, method->member),
                         .parameters =
                             method_name_parameters(names_slice(names, method->signature))};
    return method_name_spell(out, &raw);
}

NameId profile_method_name(const Profile *profile, const ProfileMethod *method, NameParts *parts,
                           Text *scratch)
{
    text_clear(scratch);
    *parts = spell(scratch, profile->names, method);
    return names_intern(profile->names, text_slice(scratch));
}

void profile_spell_method(Text *out, const Names *names, const ProfileMethod *method)
{
    Text name = {0};
    NameParts parts = spell(&name, names, method);
    text_add_slice(out, slice_until(text_slice(&name), parts.parameters));
    if (method->arguments) {
        text_add_char(out, '<');
        profile_spell_handle(out, names_slice(names, method->arguments));
        text_add_char(out, '>');
    }
    text_add_slice(out, slice_from(text_slice(&name), parts.parameters));
    text_free(&name);
}

void profile_add_method(Profile *profile, ProfileMethod method)
{
    /* A text dump does not show where the type ends, so the key does not depend on it. */
    Text *text = &profile->scratch;
    text_clear(text);
    text_add_slice(text, names_slice(profile->names, method.type));
    text_add_char(text, '.');
    text_add_slice(text, names_slice(profile->names, method.member));
    text_add_char(text, '(');
    text_add_slice(text, method_name_parameters(names_slice(profile->names, method.signature)));
    method.key = map_hash_bytes(text->data, text->len, 0);
    method.first_record = (uint32_t)profile->records.count;
    method.record_count = 0;
    ARRAY_PUSH(profile->methods, method);
}

enum { BINS_SEARCHED = 8 }; /* for one that has a new slot's value */

static int by_value(const void *a, const void *b)
{
    return COMPARE(((const ProfileBin *)a)->value, ((const ProfileBin *)b)->value);
}

/* Types and methods stay in the order of their first slots, since their ids have no order. */
static void merge_last_bins(Profile *profile)
{
    if (!profile->records.count || ARRAY_LAST(profile->records).bin_count < 2)
        return;
    ProfileRecord *record = &ARRAY_LAST(profile->records);
    ProfileBin *bins = &profile->bins.items[record->first_bin];
    if (record_content(record->kind) < HOLDS_TYPES)
        qsort(bins, record->bin_count, sizeof *bins, by_value);
    if (record->bin_count <= BINS_SEARCHED)
        return;
    Map index_by_value = {0};
    uint32_t kept = 0;
    for (uint32_t i = 0; i < record->bin_count; i++) {
        uint32_t *index = map_slot(&index_by_value, (uint64_t)bins[i].value);
        if (*index == NO_ID)
            bins[ *index = kept++] = bins[i];
        else
            bins[*index].slots += bins[i].slots;
    }
    map_free(&index_by_value);
    record->bin_count = kept;
    profile->bins.count = record->first_bin + record->bin_count;
}

void profile_add_record(Profile *profile, uint32_t kind, int32_t offset, int32_t other)
{
    merge_last_bins(profile);
    ARRAY_PUSH(profile->records,
               (ProfileRecord){offset, other, kind, .first_bin = (uint32_t)profile->bins.count});
    ARRAY_LAST(profile->methods).record_count++;
}

void profile_add_value(Profile *profile, int64_t value)
{
    profile_add_handle(profile, value, 0);
}

void profile_add_handle(Profile *profile, int64_t value, uint32_t handle)
{
    ProfileRecord *record = &ARRAY_LAST(profile->records);
    if (record_content(record->kind) == HOLDS_32)
        value = (uint32_t)value;
    record->slots++;
    for (size_t back = 1; back <= MIN(record->bin_count, (size_t)BINS_SEARCHED); back++) {
        ProfileBin *bin = &profile->bins.items[profile->bins.count - back];
        if (bin->value == value) {
            bin->slots++;
            return;
        }
    }
    ARRAY_PUSH(profile->bins, (ProfileBin){value, 1, handle});
    record->bin_count++;
}

void profile_drop_last_method(Profile *profile)
{
    const ProfileMethod *method = &profile->methods.items[--profile->methods.count];
    if (method->record_count)
        profile->bins.count = profile_record(profile, method, 0)->first_bin;
    profile->records.count = method->first_record;
}

double profile_counter(const Profile *profile, const ProfileRecord *record)
{
    return record->bin_count ? (double)(uint64_t)profile_bin(profile, record, 0)->value : 0;
}

double profile_method_count(const Profile *profile, const ProfileMethod *method)
{
    double edges = 0;
    double blocks = 0;
    bool has_edges = false;
    for (size_t i = 0; i < method->record_count; i++) {
        const ProfileRecord *record = profile_record(profile, method, i);
        has_edges |= record_is_edge(record);
        if (record_is_edge(record) || record_is_block(record))
            *(record_is_edge(record) ? &edges : &blocks) += profile_counter(profile, record);
    }
    return has_edges ? edges : blocks;
}

Likely profile_likely(const Profile *profile, const ProfileRecord *record)
{
    Likely likely = {0};
    bool of_handles = record->kind != KIND_VALUE_HISTOGRAM;
    for (size_t i = 0; i < record->bin_count; i++) {
        const ProfileBin *bin = profile_bin(profile, record, i);
        if (bin->value == SLOT_EMPTY)
            continue;
        likely.filled += bin->slots;
        if (of_handles && bin->value == SLOT_UNKNOWN)
            continue;
        likely.distinct++;
        if (bin->slots > likely.slots) {
            likely.value = bin->value;
            likely.slots = bin->slots;
        }
    }
    uint64_t needed = record->other & INTERFACE_SITE ? INTERFACE_GUESS : CLASS_GUESS;
    likely.is_guess =
        of_handles && likely.slots && 100 * (uint64_t)likely.slots >= needed * likely.filled;
    return likely;
}

static void count_histogram(Profile *profile, const ProfileRecord *record)
{
    ProfileTotals *totals = &profile->totals;
    Likely likely = profile_likely(profile, record);
    totals->value_histograms += record->kind == KIND_VALUE_HISTOGRAM;
    totals->method_histograms += record->kind == KIND_METHOD_HISTOGRAM;
    if (record->kind != KIND_VALUE_HISTOGRAM)
        totals->empty_slots += record->slots - likely.filled;
    if (record->kind == KIND_TYPE_HISTOGRAM) {
        totals->type_histograms++;
        totals->empty_sites += !likely.filled;
        totals->unknown_sites += likely.filled && !likely.slots;
        totals->devirtualized_sites += likely.is_guess;
    }
    if (record->kind == KIND_TYPE_HISTOGRAM && likely.slots) {
        uint64_t step = LIKELIHOOD_STEPS * (uint64_t)likely.slots / likely.filled;
        totals->by_likelihood[MIN(step, LIKELIHOOD_STEPS - 1U)]++;
        totals->by_type_count[MIN(likely.distinct, (uint32_t)MOST_TYPES_COUNTED) - 1]++;
    }
}

static void count_method(Profile *profile, const ProfileMethod *method)
{
    ProfileTotals *totals = &profile->totals;
    bool blocks[2] = {false};
    bool edges[2] = {false};
    size_t types_before = totals->type_histograms;
    double sum = 0;
    for (size_t i = 0; i < method->record_count; i++) {
        const ProfileRecord *record = profile_record(profile, method, i);
        if (record_is_histogram(record)) {
            count_histogram(profile, record);
        } else if (record_is_edge(record) || record_is_block(record)) {
            (record_is_edge(record) ? edges : blocks)[record_content(record->kind) == HOLDS_64] =
                true;
            sum += profile_counter(profile, record);
        }
    }
    totals->counts += sum;
    totals->with_data += method->record_count > 0;
    totals->with_blocks_32 += blocks[0];
    totals->with_blocks_64 += blocks[1];
    totals->with_edges_32 += edges[0];
    totals->with_edges_64 += edges[1];
    totals->with_blocks += blocks[0] || blocks[1];
    totals->with_edges += edges[0] || edges[1];
    totals->with_zero_counts += (blocks[0] || blocks[1] || edges[0] || edges[1]) && sum == 0;
    totals->with_type_histograms += totals->type_histograms > types_before;
}

void profile_finish(Profile *profile)
{
    merge_last_bins(profile);
    profile->totals =
        (ProfileTotals){.methods = profile->methods.count, .records = profile->records.count};
    for (size_t i = 0; i < profile->methods.count; i++)
        count_method(profile, &profile->methods.items[i]);
}

void profile_set_fact(Profile *profile, ProfileFact *fact, const char *text, const char *source)
{
    if (*text)
        *fact = (ProfileFact){arena_strdup(&profile->arena, text), source};
}

NameId profile_build_of(const Profile *profile, NameId assembly)
{
    NameId id = 0;
    for (size_t i = 0; i < profile->builds.count; i++) {
        const ProfileBuild *build = &profile->builds.items[i];
        if (build->assembly == assembly && (!build->id || (id && id != build->id)))
            return 0;
        id = build->assembly == assembly ? build->id : id;
    }
    return id;
}

int profile_runtime_major(const Profile *profile)
{
    const char *text = profile->runtime.text ? profile->runtime.text : "";
    return (int)MIN(strtol(text + strcspn(text, "0123456789"), NULL, 10), (long)INT16_MAX);
}

bool profile_may_name_awaited(const Profile *profile)
{
    enum { FIRST_WITH_RUNTIME_ASYNC = 11 };
    int major = profile_runtime_major(profile);
    return profile->form != FORM_MIBC && (!major || major >= FIRST_WITH_RUNTIME_ASYNC);
}

const char *profile_record_kind_name(uint32_t kind)
{
    static const struct {
        uint32_t kind;
        const char *name;
    } kinds[] = {
        {KIND_BLOCK_32, "BasicBlockIntCount"},
        {KIND_BLOCK_64, "BasicBlockLongCount"},
        {KIND_EDGE_32, "EdgeIntCount"},
        {KIND_EDGE_64, "EdgeLongCount"},
        {KIND_TYPE_HISTOGRAM, "HandleHistogramTypes"},
        {KIND_METHOD_HISTOGRAM, "HandleHistogramMethods"},
        {KIND_VALUE_HISTOGRAM, "ValueHistogram"},
        {177, "HandleHistogramIntCount"},
        {130, "HandleHistogramLongCount"},
        {561, "ValueHistogramIntCount"},
        {514, "ValueHistogramLongCount"},
        {256, "Version"},
        {320, "NumRuns"},
        {451, "GetLikelyClass"},
        {452, "GetLikelyMethod"},
    };
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (kinds[i].kind == kind)
            return kinds[i].name;
    return NULL;
}

size_t profile_count_sites(const Profile *profile, const ProfileMethod *method)
{
    size_t sites = 0;
    for (size_t i = 0; i < method->record_count; i++)
        sites += record_is_histogram(profile_record(profile, method, i));
    return sites;
}
