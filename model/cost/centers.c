#include "model/cost/centers.h"

#include <string.h>
#include <strings.h>

#include "model/core/pattern.h"
#include "model/method/source_name.h"
#include "model/native/chain.h"

Centers centers_new(Grouping grouping, bool raw)
{
    return (Centers){.grouping = grouping, .raw = raw, .names = names_new()};
}

void centers_free(Centers *centers)
{
    names_free(centers->names);
    map_free(&centers->by_name);
    ARRAY_FREE(centers->list);
}

/* An entry-point event names no module, so an unknown module matches any. */
static bool is_same_module(const char *a, const char *b)
{
    return !*a || !*b || strcasecmp(a, b) == 0;
}

static CenterId intern(Centers *centers, Slice name, Center center)
{
    NameId name_id = names_intern(centers->names, name);
    uint32_t *first = map_slot(&centers->by_name, map_pair(center.is_label, name_id));
    for (CenterId id = *first; id < centers->list.count; id = centers->list.items[id].namesake) {
        Center *known = &centers->list.items[id];
        if (is_same_module(known->module, center.module)) {
            known->module = *known->module ? known->module : center.module;
            return id;
        }
    }
    center.name = names_text(centers->names, name_id);
    center.namesake = *first;
    *first = (CenterId)centers->list.count;
    ARRAY_PUSH(centers->list, center);
    return *first;
}

static NameParts plain_parts(Slice name)
{
    return (NameParts){.parameters = name_offset(name.len)};
}

CenterId center_of_marker(Centers *centers, const char *name)
{
    return intern(
        centers, slice_of(name),
        (Center){.module = "", .parts = plain_parts(slice_of(name)), .kind = METHOD_MARKER});
}

static Slice group_name(Grouping grouping, Slice name, const Center *center, CodeKind kind)
{
    size_t end = grouping == GROUP_BY_TYPE ? center->parts.member : center->parts.type;
    if (grouping == GROUP_BY_TIER)
        return slice_of(code_kind_name(kind));
    if (grouping != GROUP_BY_MODULE && center->kind == METHOD_MANAGED)
        return end ? slice_until(name, end - 1) : slice_of("(none)");
    return slice_of(*center->module ? center->module : "(unknown)");
}

/* A guessed name has no namespace. */
static bool take_managed_name(Grouping grouping, Slice symbol, Center *center, Text *name)
{
    if (grouping != GROUP_BY_MANAGED && grouping != GROUP_BY_TYPE && grouping != GROUP_BY_NAMESPACE)
        return false;
    ManagedName managed = managed_name_of(center->store, symbol, name);
    if (!managed.evidence || (managed.evidence == MANAGED_GUESS && grouping == GROUP_BY_NAMESPACE))
        return false;
    text_append(name, "?", managed.evidence == MANAGED_GUESS);
    center->parts = managed.parts;
    center->kind = grouping == GROUP_BY_MANAGED ? METHOD_NATIVE : METHOD_MANAGED;
    return true;
}

/* The name that a generated method has in the source, or else shares with its like. */
static Slice readable_name(Slice name, Center *center, Text *out)
{
    NameParts parts = center->parts;
    if (source_name_spell(out, name, parts, &center->parts))
        return text_slice(out);
    if (!source_name_without_numbers(out, name) || parts.parameters == UINT16_MAX) {
        text_clear(out);
        return name;
    }
    text_clear(out);
    uint16_t *ends[] = {&center->parts.type, &center->parts.member, &center->parts.parameters};
    size_t from = 0;
    for (size_t i = 0; i < COUNT_OF(ends); i++) {
        source_name_without_numbers(out, slice_from(slice_until(name, *ends[i]), from));
        from = *ends[i];
        *ends[i] = name_offset(out->len);
    }
    source_name_without_numbers(out, slice_from(name, from));
    return text_slice(out);
}

CenterId center_of_label(Centers *centers, const Trace *trace, NameId label, const Method *method)
{
    Slice name = label ? names_slice(trace->names, label) : slice_of("[not recorded]");
    Center center = {.module = "",
                     .parts = method ? method->parts : plain_parts(name),
                     .is_group = true,
                     .is_label = true};
    Text readable = {0};
    if (method && !centers->raw)
        name = readable_name(name, &center, &readable);
    CenterId id = intern(centers, name, center);
    text_free(&readable);
    return id;
}

CenterId center_of(Centers *centers, const Trace *trace, const Method *method, CodeKind kind)
{
    Slice name = names_slice(trace->names, method->name);
    Center center = {
        .module = trace_text(trace, method->module), .parts = method->parts, .kind = method->kind};
    Text source = {0};
    if (method->kind == METHOD_MANAGED && !centers->raw)
        name = readable_name(name, &center, &source);
    center.store = trace->native.store;
    center.symbol = method->is_native_aot ? trace_text(trace, method->raw_name) : NULL;
    if (method->kind == METHOD_NATIVE &&
        take_managed_name(centers->grouping, name, &center, &source))
        name = text_slice(&source);

    /* What has no name stays in sight as a row of its own, unless its module is all that is asked.
     */
    bool stays_apart = method->kind == METHOD_MARKER ||
                       (method->kind == METHOD_UNRESOLVED &&
                        !(centers->grouping == GROUP_BY_MODULE && method->module));
    if (centers->grouping != GROUP_BY_METHOD && centers->grouping != GROUP_BY_MANAGED &&
        centers->grouping != GROUP_BY_LABEL && !stays_apart) {
        name = group_name(centers->grouping, name, &center, kind);
        center = (Center){.module = centers->grouping == GROUP_BY_MODULE ? center.module : "",
                          .parts = plain_parts(name),
                          .is_group = true};
    }
    CenterId id = intern(centers, name, center);
    text_free(&source);
    return id;
}

/* R2R code of unknown size holds a frame only by inference. */
static bool is_withheld(const Centers *centers, const Trace *trace, VersionId version)
{
    const CodeVersion *code = &trace->versions.items[version];
    return centers->raw && trace->named_by_entry_point && code->kind == CODE_R2R && !code->size;
}

bool center_is_unresolved(const Centers *centers, const Trace *trace, VersionId version)
{
    const Method *method = trace_method_of(trace, version);
    return method->kind == METHOD_UNRESOLVED || trace_is_marker(trace, method, MARKER_LOST) ||
           is_withheld(centers, trace, version);
}

CenterId center_of_version(Centers *centers, const Trace *trace, VersionId version,
                           const Platform *platform)
{
    Slice unresolved = slice_of("[unresolved]");
    if (is_withheld(centers, trace, version))
        return intern(
            centers, unresolved,
            (Center){.module = "", .parts = plain_parts(unresolved), .kind = METHOD_UNRESOLVED});
    return center_of(centers, trace, trace_method_of(trace, version),
                     platform_kind(platform, &trace->versions.items[version]));
}

bool center_matches(const Center *center, const char *pattern)
{
    Slice name = slice_of(center->name);
    return method_name_matches(pattern, name, center->parts) ||
           (center->symbol && pattern_matches(pattern, slice_of(center->symbol))) ||
           (center->kind == METHOD_NATIVE &&
            chain_generated_name_matches(center->store, pattern, name));
}
