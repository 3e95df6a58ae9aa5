#include "lab/mibc/merged.h"

#include "model/core/sort.h"
#include "model/method/name.h"

/* Any small number that is not 0 stands for a type or a method that is not known. */
enum { UNKNOWN_HANDLE = 1, KIND_VERSION = 256, KIND_RUNS = 320 };

typedef struct {
    MergedProfile *merge;
    const Profile *profile;
    ProfileNaming *naming;
    Map slot_tokens;
    Text scratch;
} Addition;

static NamedMethod start_method(MetadataWriter *writer)
{
    return (NamedMethod){
        {.writer = writer}, {.writer = writer}, {.writer = writer}, .member = slice_of("")};
}

static void free_method(NamedMethod *method)
{
    signature_free(&method->owner);
    signature_free(&method->signature);
    signature_free(&method->arguments);
}

/* Two inputs may name a parameter's type through different facades, and still mean one method. */
static Token token_of_method(MergedProfile *merge, NamedMethod *method)
{
    enum { INSTANTIATION = 0x0A };
    Token owner = signature_type_token(&method->owner);
    uint64_t key =
        map_hash_bytes(method->member.data, method->member.len, method->signature.key ^ owner);
    uint32_t *member = map_slot(&merge->token_by_key, key);
    if (*member == NO_ID)
        *member = metadata_writer_member(&merge->writer, owner, method->member,
                                         text_slice(&method->signature.bytes));
    if (!method->arity)
        return *member;
    Text arguments = {0};
    text_add_char(&arguments, INSTANTIATION);
    metadata_add_compressed(&arguments, method->arity);
    text_add_slice(&arguments, text_slice(&method->arguments.bytes));
    Token token = metadata_writer_method_spec(&merge->writer, *member, text_slice(&arguments));
    text_free(&arguments);
    return token;
}

static int by_assembly_name(const void *context, uint32_t a, uint32_t b)
{
    return strcmp(metadata_writer_assembly_name(context, a).data,
                  metadata_writer_assembly_name(context, b).data);
}

/* The compiler reads a group only if all of its assemblies are in the version bubble. */
static NameId group_of(Addition *addition, NamedMethod *method)
{
    const MetadataWriter *writer = &addition->merge->writer;
    IdList *all = &method->owner.assemblies;
    for (size_t i = 0; i < method->arguments.assemblies.count; i++)
        ARRAY_PUSH(*all, method->arguments.assemblies.items[i]);
    if (all->count > 2)
        sort_ids(all->items + 1, all->count - 1, by_assembly_name, writer);
    text_clear(&addition->scratch);
    for (size_t i = 0; i < all->count; i++)
        if (!i || (all->items[i] != all->items[0] && all->items[i] != all->items[i - 1]))
            text_printf(&addition->scratch, "%s;",
                        metadata_writer_assembly_name(writer, all->items[i]).data);
    return all->count ? names_intern(addition->merge->names, text_slice(&addition->scratch))
                      : names_intern(addition->merge->names, slice_of(CORE_LIBRARY ";"));
}

static LeftOut *note_gap(MergedProfile *merge, NamingGap gap, NameId wanted)
{
    LeftOut *left_out = &merge->left_out[gap];
    for (size_t i = 0; i < left_out->wanted.count; i++)
        wanted = left_out->wanted.items[i] == wanted ? 0 : wanted;
    if (wanted && gap == GAP_NO_ASSEMBLY)
        ARRAY_PUSH(left_out->wanted, wanted);
    return left_out;
}

static void leave_method_out(Addition *addition, const Profile *profile,
                             const ProfileMethod *method, NamingGap gap, NameId wanted)
{
    LeftOut *left_out = note_gap(addition->merge, gap, method->record_count ? wanted : 0);
    NameParts parts;
    if (!method->record_count)
        left_out->others++;
    else if (!left_out->profiled++)
        left_out->example = profile_method_name(profile, method, &parts, &addition->scratch);
}

static Token token_of_slot(Addition *addition, RecordContent content, const ProfileBin *bin)
{
    uint64_t key = map_pair(content, bin->handle);
    Token token = map_get(&addition->slot_tokens, key);
    if (token != NO_ID)
        return token;
    MergedProfile *merge = addition->merge;
    ProfileNaming *naming = addition->naming;
    NamedMethod named = start_method(&merge->writer);
    NamingGap gap = content == HOLDS_TYPES
                        ? naming->type(naming, bin->handle, &named.owner, &named.wanted)
                        : naming->target(naming, bin->handle, &named);
    token = gap                      ? UNKNOWN_HANDLE
            : content == HOLDS_TYPES ? signature_type_token(&named.owner)
                                     : token_of_method(merge, &named);
    if (gap) {
        LeftOut *left_out = note_gap(merge, gap, named.wanted);
        if (!left_out->targets++ && !left_out->profiled)
            left_out->example = (NameId)bin->value;
    }
    free_method(&named);
    map_put(&addition->slot_tokens, key, token);
    return token;
}

static MergedRecords convert_records(Addition *addition, const ProfileMethod *method)
{
    MergedRecords records = {0};
    for (size_t i = 0; i < method->record_count; i++) {
        const ProfileRecord *from = profile_record(addition->profile, method, i);
        MergedRecord record = {from->offset, from->other, .kind = from->kind};
        RecordContent content = record_content(from->kind);
        for (size_t n = 0; n < from->bin_count; n++) {
            ProfileBin bin = *profile_bin(addition->profile, from, n);
            if ((content == HOLDS_TYPES || content == HOLDS_METHODS) && bin.value != SLOT_EMPTY)
                bin.value = bin.value == SLOT_UNKNOWN ? UNKNOWN_HANDLE
                                                      : token_of_slot(addition, content, &bin);
            ARRAY_PUSH(record.bins, bin);
        }
        ARRAY_PUSH(records, record);
    }
    return records;
}

static void free_records(MergedRecords *records)
{
    for (size_t i = 0; i < records->count; i++)
        ARRAY_FREE(records->items[i].bins);
    ARRAY_FREE(*records);
}

/* The 64-bit form of a kind that counts; 0 for any other. */
static uint32_t wide_counter(uint32_t kind)
{
    static const uint32_t kinds[][2] = {
        {KIND_BLOCK_32, KIND_BLOCK_64}, {KIND_EDGE_32, KIND_EDGE_64}, {177, 130}, {561, 514}};
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (kind == kinds[i][0] || kind == kinds[i][1])
            return kinds[i][1];
    return 0;
}

static bool counts_flow(const MergedRecord *record)
{
    return wide_counter(record->kind) == KIND_BLOCK_64 ||
           wide_counter(record->kind) == KIND_EDGE_64;
}

/* Records can be alike, as the counts of two histograms of one call are, so `seen` numbers them. */
static uint64_t record_key(const MergedRecord *record, Map *seen)
{
    uint32_t kind = wide_counter(record->kind) ? wide_counter(record->kind) : record->kind;
    const int64_t place[] = {kind, record->offset, record_content(kind) ? record->other : 0};
    uint64_t key = map_hash_bytes(place, sizeof place, 0);
    return key + ++*map_slot(seen, key);
}

static void add_record(MergedRecord *sum, const MergedRecord *record)
{
    if (record->kind == KIND_RUNS)
        sum->other = (int32_t)MIN((int64_t)sum->other + record->other, (int64_t)INT32_MAX);
    else if (record->kind == KIND_VERSION)
        sum->other = MAX(sum->other, record->other);
    if (wide_counter(record->kind) && sum->bins.count == 1 && record->bins.count == 1) {
        uint64_t total = (uint64_t)sum->bins.items[0].value + (uint64_t)record->bins.items[0].value;
        sum->bins.items[0].value = (int64_t)total;
        sum->kind = total > INT32_MAX ? wide_counter(sum->kind) : sum->kind;
        return;
    }
    bool is_histogram = record_is_histogram(&(ProfileRecord){.kind = record->kind});
    for (size_t i = 0; is_histogram && i < record->bins.count; i++)
        ARRAY_PUSH(sum->bins, record->bins.items[i]);
}

/* False, with nothing changed, unless both count the same edges or blocks. */
static bool add_records(MergedRecords *sum, MergedRecords *records)
{
    Map by_key = {0};
    Map seen = {0};
    size_t unmatched = 0;
    for (uint32_t i = 0; i < sum->count; i++) {
        map_put(&by_key, record_key(&sum->items[i], &seen), i);
        unmatched += counts_flow(&sum->items[i]);
    }
    map_free(&seen);
    uint32_t *matches = xcalloc(records->count, sizeof *matches);
    for (size_t i = 0; i < records->count; i++) {
        matches[i] = map_get(&by_key, record_key(&records->items[i], &seen));
        if (counts_flow(&records->items[i]))
            unmatched = matches[i] == NO_ID ? unmatched + 1 : unmatched - 1;
    }
    for (size_t i = 0; !unmatched && i < records->count; i++) {
        if (matches[i] != NO_ID) {
            add_record(&sum->items[matches[i]], &records->items[i]);
        } else {
            ARRAY_PUSH(*sum, records->items[i]);
            records->items[i] = (MergedRecord){0};
        }
    }
    free(matches);
    map_free(&seen);
    map_free(&by_key);
    return !unmatched;
}

static void add_data(Addition *addition, MergedMethod *merged, const ProfileMethod *method,
                     const NamedMethod *named)
{
    MergedRecords records = convert_records(addition, method);
    bool has_both_hashes = merged->has_code_hash && named->has_code_hash;
    bool is_other_code = has_both_hashes && merged->code_hash != named->code_hash;
    if (merged->records.count && !is_other_code && add_records(&merged->records, &records)) {
        free_records(&records);
        merged->has_code_hash = has_both_hashes;
    } else {
        if (merged->records.count)
            leave_method_out(addition, merged->source, merged->original, GAP_OTHER_CODE, 0);
        free_records(&merged->records);
        merged->records = records;
        merged->has_code_hash = named->has_code_hash;
        merged->code_hash = named->code_hash;
    }
    merged->source = addition->profile;
    merged->original = method;
}

static bool is_kept(Addition *addition, const ProfileMethod *method)
{
    const MergedProfile *merge = addition->merge;
    NameParts parts;
    if (!merge->filter)
        return true;
    NameId name = profile_method_name(addition->profile, method, &parts, &addition->scratch);
    return method_name_matches(merge->filter, names_slice(merge->names, name), parts);
}

static void add_method(Addition *addition, const ProfileMethod *method)
{
    MergedProfile *merge = addition->merge;
    if (!is_kept(addition, method))
        return;
    NamedMethod named = start_method(&merge->writer);
    NamingGap gap = addition->naming->method(addition->naming, method, &named);
    if (gap) {
        leave_method_out(addition, addition->profile, method, gap, named.wanted);
    } else {
        Token token = token_of_method(merge, &named);
        uint32_t *index = map_slot(&merge->method_by_token, token);
        if (*index == NO_ID) {
            *index = (uint32_t)merge->methods.count;
            ARRAY_PUSH(merge->methods, (MergedMethod){token, .group = group_of(addition, &named)});
        }
        merge->guessed += method->record_count && named.is_guess;
        if (method->record_count)
            add_data(addition, &merge->methods.items[*index], method, &named);
    }
    free_method(&named);
}

void merged_add(MergedProfile *merge, const Profile *profile, NamingFiles files)
{
    ProfileNaming *naming = profile->form == FORM_MIBC    ? naming_of_mibc(profile)
                            : profile->form == FORM_TRACE ? naming_of_trace(profile, files)
                                                          : naming_of_dump(profile, files);
    Addition addition = {merge, profile, .naming = naming};
    for (size_t i = 0; i < profile->methods.count; i++)
        add_method(&addition, &profile->methods.items[i]);
    for (ProfileMethod other; naming->next_other && naming->next_other(naming, &other);)
        add_method(&addition, &other);
    naming->free(naming);
    map_free(&addition.slot_tokens);
    text_free(&addition.scratch);
}

void merged_free(MergedProfile *merge)
{
    for (size_t i = 0; i < merge->methods.count; i++)
        free_records(&merge->methods.items[i].records);
    for (size_t i = 0; i < GAP_COUNT; i++)
        ARRAY_FREE(merge->left_out[i].wanted);
    ARRAY_FREE(merge->methods);
    map_free(&merge->token_by_key);
    map_free(&merge->method_by_token);
    metadata_writer_free(&merge->writer);
}
