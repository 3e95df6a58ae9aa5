/* Which methods a pattern means, and which names in each input are theirs. */
#include <string.h>

#include "model/core/pattern.h"
#include "model/core/sort.h"
#include "model/cost/profile.h"
#include "model/method/source_name.h"
#include "model/native/chain.h"
#include "views/method/state.h"

enum { MOST_TARGETS = 50 };

typedef struct {
    Sighting sighting;
    NameParts parts;
    double weight; /* the share of its input's samples that have it on the stack */
} WeighedSighting;

typedef ARRAY(WeighedSighting) Candidates;

static NameParts parts_of(Slice name)
{
    RawMethodName raw = method_name_split(name);
    size_t member = (size_t)(raw.member.data - name.data);
    return (NameParts){.member = name_offset(member),
                       .parameters = name_offset(member + raw.member.len)};
}

const char *method_source_name(const char *name, Arena *arena)
{
    Text source = {0};
    NameParts parts = parts_of(slice_of(name));
    if (strstr(name, ".<") && source_name_spell(&source, slice_of(name), parts, &parts))
        name = arena_strdup(arena, text_str(&source));
    text_free(&source);
    return name;
}

static void list_trace(const Input *input, Candidates *out, Arena *arena)
{
    const Trace *trace = input->trace;
    CostProfile profile = cost_profile(trace, trace->ranked, NULL, (ProfileRules){.raw = true});
    FrameCost *costs = cost_profile_by_method(&profile);
    ARRAY_RESERVE(*out, out->count + trace->methods.count);
    Text managed = {0};
    for (size_t id = 0; id < trace->methods.count; id++) {
        const Method *method = &trace->methods.items[id];
        const char *frame = trace_text(trace, method->name);
        WeighedSighting candidate = {
            {frame, frame, trace_text(trace, method->module), input},
            .parts = method->parts,
            .weight = costs[id].total > 0 ? costs[id].total / profile.total_work : 0};
        text_clear(&managed);
        ManagedName origin = method->kind == METHOD_NATIVE
                                 ? managed_name_of(trace->native.store, slice_of(frame), &managed)
                                 : (ManagedName){0};
        if (origin.evidence) {
            candidate.sighting.name = arena_strdup(arena, text_str(&managed));
            candidate.parts = origin.parts;
        }
        ARRAY_PUSH(*out, candidate);
    }
    text_free(&managed);
    free(costs);
    cost_profile_free(&profile);
}

static void list_profile(const Input *input, Candidates *out)
{
    const Profile *profile = input->profile;
    Text scratch = {0};
    for (size_t id = 0; id < profile->methods.count; id++) {
        const ProfileMethod *method = &profile->methods.items[id];
        WeighedSighting candidate = {
            {.module = names_text(profile->names, method->assembly), .input = input}, .weight = 0};
        candidate.sighting.name = names_text(
            profile->names, profile_method_name(profile, method, &candidate.parts, &scratch));
        ARRAY_PUSH(*out, candidate);
    }
    text_free(&scratch);
}

static void list_searches(const Input *input, Candidates *out)
{
    for (size_t i = 0; i < input->cse->benchmarks.count; i++) {
        const char *name = input->cse->benchmarks.items[i]->method;
        if (name)
            ARRAY_PUSH(*out, (WeighedSighting){{name, NULL, "", input},
                                               .parts = parts_of(slice_of(name))});
    }
}

/* Forms that say more of a method come first, and so give it its name. */
static Candidates list_candidates(const Workspace *workspace, Arena *arena)
{
    Candidates all = {0};
    for (size_t i = 0; i < workspace->inputs.count; i++)
        if (workspace->inputs.items[i]->trace)
            list_trace(workspace->inputs.items[i], &all, arena);
    for (size_t i = 0; i < workspace->inputs.count; i++)
        if (workspace->inputs.items[i]->profile && !workspace->inputs.items[i]->trace)
            list_profile(workspace->inputs.items[i], &all);
    for (size_t i = 0; i < workspace->inputs.count; i++)
        if (workspace->inputs.items[i]->cse)
            list_searches(workspace->inputs.items[i], &all);
    return all;
}

static bool has_parameters(const char *name)
{
    return slice_ends(slice_of(name), ")");
}

static int by_precedence(const void *context, uint32_t a, uint32_t b)
{
    const WeighedSighting *left = &((const WeighedSighting *)context)[a];
    const WeighedSighting *right = &((const WeighedSighting *)context)[b];
    int order = COMPARE(has_parameters(right->sighting.name), has_parameters(left->sighting.name));
    return order ? order : COMPARE(right->weight, left->weight);
}

static Identity names_identity(const char *target, const char *name)
{
    Identity identity = method_identity(slice_of(target), slice_of(name));
    Arena arena = {0};
    const char *source = identity ? name : method_source_name(name, &arena);
    if (source != name)
        identity = method_identity(slice_of(target), slice_of(source));
    arena_free(&arena);
    return identity;
}

static bool input_has_name(const MethodTarget *target, const Input *input, const char *name)
{
    for (size_t i = 0; i < target->family.count; i++)
        if (target->family.items[i].input == input &&
            method_identity(slice_of(target->family.items[i].name), slice_of(name)) ==
                IDENTITY_SAME)
            return true;
    return false;
}

/* Two names that could mean one method do not, if some input has both. */
Identity target_identity(const MethodTarget *target, const char *name)
{
    Identity identity = names_identity(target->name, name);
    for (size_t i = 0; identity == IDENTITY_POSSIBLE && i < target->family.count; i++) {
        const Sighting *sighting = &target->family.items[i];
        if (names_identity(target->name, sighting->name) == IDENTITY_SAME &&
            input_has_name(target, sighting->input, name))
            return IDENTITY_OTHER;
    }
    return identity;
}

Identity target_identity_in(const MethodTarget *target, const Input *input, const char *name)
{
    /* A listing's Add(int) is Add(SomeEnum) too, so no other input can rule that out. */
    return input->cse ? names_identity(target->name, name) : target_identity(target, name);
}

bool target_is_in(const MethodTarget *target, const Input *input)
{
    for (size_t i = 0; i < target->family.count; i++)
        if (target->family.items[i].input == input)
            return true;
    return false;
}

static void find_family(MethodTarget *target, const Candidates *all, Arena *arena)
{
    Text path = {0};
    Text other = {0};
    method_identity_path(&path, slice_of(target->name));
    Slice member = slice_from(text_slice(&path), slice_find_last(text_slice(&path), '.') + 1);
    member = slice_until(member, slice_find(member, " ["));
    char *word = xstrndup(member.data, member.len);
    for (size_t i = 0; i < all->count; i++) {
        const Sighting *sighting = &all->items[i].sighting;
        if (!strstr(sighting->name, word))
            continue;
        bool is_kin = false;
        for (int by_source = 0; by_source < 2 && !is_kin; by_source++) {
            text_clear(&other);
            method_identity_path(
                &other,
                slice_of(by_source ? method_source_name(sighting->name, arena) : sighting->name));
            is_kin = strcmp(text_str(&other), text_str(&path)) == 0;
        }
        if (is_kin)
            ARRAY_PUSH(target->family, *sighting);
        if (is_kin && !*target->module && names_identity(target->name, sighting->name))
            target->module = sighting->module;
    }
    free(word);
    text_free(&path);
    text_free(&other);
}

static bool is_listed(const MethodState *state, const char *name)
{
    for (size_t i = 0; i < state->targets.count; i++)
        if (target_identity(&state->targets.items[i], name))
            return true;
    return false;
}

/* A whole name picks its method alone, though it may be a part of other names. */
static IdList find_matches(Candidates *all, const char *pattern, Arena *arena)
{
    IdList whole = {0};
    IdList partial = {0};
    for (uint32_t i = 0; i < all->count; i++) {
        WeighedSighting *candidate = &all->items[i];
        const char *name = candidate->sighting.name;
        const char *source = method_source_name(name, arena);
        const char *symbol = candidate->sighting.frame == name ? NULL : candidate->sighting.frame;
        if (strcmp(name, pattern) == 0 || strcmp(source, pattern) == 0 ||
            (symbol && strcmp(symbol, pattern) == 0) ||
            (has_parameters(pattern) && name[0] == pattern[0] &&
             method_identity(slice_of(pattern), slice_of(name)) == IDENTITY_SAME))
            ARRAY_PUSH(whole, i);
        else if (method_name_matches(pattern, slice_of(name), candidate->parts) ||
                 (symbol && pattern_matches(pattern, slice_of(symbol))) ||
                 (source != name &&
                  method_name_matches(pattern, slice_of(source), parts_of(slice_of(source)))))
            ARRAY_PUSH(partial, i);
    }
    free(whole.count ? partial.items : whole.items);
    return whole.count ? whole : partial;
}

void method_find_targets(Page *page, MethodState *state, const char *pattern)
{
    Candidates all = list_candidates(page->workspace, &page->arena);
    IdList matches = find_matches(&all, pattern, &page->arena);
    sort_ids(matches.items, matches.count, by_precedence, all.items);
    for (size_t i = 0; i < matches.count; i++) {
        const Sighting *sighting = &all.items[matches.items[i]].sighting;
        if (is_listed(state, sighting->name))
            continue;
        if (state->targets.count == MOST_TARGETS) {
            page_warn(page, "method.many",
                      "more than %d methods match; these are the hottest, so narrow the pattern "
                      "for the rest",
                      MOST_TARGETS);
            break;
        }
        const char *source = method_source_name(sighting->name, &page->arena);
        MethodTarget target = {strcmp(sighting->name, pattern) == 0 ? sighting->name : source,
                               .module = sighting->module};
        find_family(&target, &all, &page->arena);
        ARRAY_PUSH(state->targets, target);
    }
    ARRAY_FREE(matches);
    ARRAY_FREE(all);
}

/* Another method that the name may mean as well; NULL when none is known. */
static const char *find_rival(const MethodTarget *target, const Sighting *sighting)
{
    for (size_t i = 0; i < target->family.count; i++) {
        const Sighting *other = &target->family.items[i];
        MethodTarget rival = {other->name, .family = target->family};
        if (other->input != sighting->input && !target_identity(target, other->name) &&
            target_identity_in(&rival, sighting->input, sighting->name))
            return other->name;
    }
    return NULL;
}

static const char *parameters_of(const char *name)
{
    return name + parts_of(slice_of(name)).member;
}

static void doubt_input(Page *page, const MethodTarget *target, const Input *input)
{
    const Sighting *first = NULL;
    const Sighting *vague = NULL;
    const char *other_module = NULL;
    size_t bodies = 0;
    for (size_t i = 0; i < target->family.count; i++) {
        const Sighting *sighting = &target->family.items[i];
        Identity identity = sighting->input == input
                                ? target_identity_in(target, input, sighting->name)
                                : IDENTITY_OTHER;
        if (!identity)
            continue;
        first = first ? first : sighting;
        vague = identity == IDENTITY_POSSIBLE || input->cse ? sighting : vague;
        if (*sighting->module && *first->module && strcmp(sighting->module, first->module) != 0)
            other_module = sighting->module;
        bodies++;
    }
    bool is_managed = strchr(target->name, '.') && !strchr(target->name, '[');
    const char *rival = vague ? find_rival(target, vague) : NULL;
    bool several_processes = input->trace && input->trace->processes.count > 1;
    Part *part = NULL;
    if (rival)
        part = method_add_part(page, target, "identity", input,
                               "names it %s, which cannot be told from %s",
                               parameters_of(vague->name), parameters_of(rival));
    else if (first && is_managed && !has_parameters(first->name) && has_parameters(target->name))
        part = method_add_part(page, target, "identity", input, "%s",
                               "gives no parameters, so any overloads cannot be told apart");
    else if (other_module)
        part = method_add_part(page, target, "identity", input,
                               "has it in both %s and %s; their figures are added up",
                               first->module, other_module);
    else if (bodies > 1 && !several_processes && !input->cse)
        part = method_add_part(page, target, "identity", input,
                               "has %zu bodies that its names cannot tell apart, such as generic "
                               "instantiations",
                               bodies);
    if (part)
        part->tone = TONE_DOUBT;
}

void method_add_doubts(Page *page, const MethodTarget *target)
{
    for (size_t i = 0; i < page->inputs.count; i++)
        doubt_input(page, target, page->inputs.items[i].input);
}
