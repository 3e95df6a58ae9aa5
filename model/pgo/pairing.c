#include "model/pgo/pairing.h"

#include <math.h>

#include "model/method/name.h"
#include "model/pgo/names.h"

/* Beyond this many tries, methods that cannot be told apart are paired in their order. */
enum { MOST_TRIALS = 4096 };

typedef struct {
    Audit *audit;
    const Profile *profiles[SIDE_COUNT];
    uint32_t *next[SIDE_COUNT];    /* the next method with the same key */
    uint32_t *partner[SIDE_COUNT]; /* NO_ID while it has none */
    bool *guessed;                 /* by the subject's methods */
    Map first[SIDE_COUNT];
    bool by_renumbered_names; /* the keys are then whole names, without generated numbers */
} MethodPairing;

static bool differ(uint64_t a, uint64_t b)
{
    return a && b && a != b;
}

static bool lists_signature(const MethodPairing *pairing, int side, const ProfileMethod *like)
{
    for (uint32_t id = map_get(&pairing->first[side], like->key); id != NO_ID;
         id = pairing->next[side][id])
        if (pairing->profiles[side]->methods.items[id].signature == like->signature)
            return true;
    return false;
}

/* One side may name an async method by its task, and the other by what awaiting it gives. */
static bool signatures_agree(const MethodPairing *pairing,
                             const ProfileMethod *const methods[SIDE_COUNT])
{
    const Names *names = pairing->profiles[SIDE_SUBJECT]->names;
    if (methods[SIDE_BASE]->signature == methods[SIDE_SUBJECT]->signature)
        return true;
    for (int side = 0; side < SIDE_COUNT; side++)
        if (pairing->profiles[!side]->form == FORM_MIBC &&
            profile_may_name_awaited(pairing->profiles[side]) &&
            method_signature_is_awaited(names_slice(names, methods[side]->signature),
                                        names_slice(names, methods[!side]->signature)))
            return !lists_signature(pairing, side, methods[!side]);
    return false;
}

static bool can_pair(MethodPairing *pairing, uint32_t base_id, uint32_t subject_id)
{
    const ProfileMethod *base = &pairing->profiles[SIDE_BASE]->methods.items[base_id];
    const ProfileMethod *subject = &pairing->profiles[SIDE_SUBJECT]->methods.items[subject_id];
    const Names *names = pairing->profiles[SIDE_SUBJECT]->names;
    if (pairing->by_renumbered_names)
        return pairing->partner[SIDE_BASE][base_id] == NO_ID &&
               !differ(base->assembly, subject->assembly);
    return pairing->partner[SIDE_BASE][base_id] == NO_ID &&
           !differ(base->assembly, subject->assembly) &&
           signatures_agree(pairing, (const ProfileMethod *[]){base, subject}) &&
           !differ(base->exact_signature, subject->exact_signature) &&
           !differ(base->method_hash, subject->method_hash) &&
           (!differ(base->arguments, subject->arguments) ||
            (comparer_has_trace(&pairing->audit->comparer) &&
             profile_arguments_may_agree(names_slice(names, base->arguments),
                                         names_slice(names, subject->arguments))));
}

static double likeness(MethodPairing *pairing, uint32_t base_id, uint32_t subject_id)
{
    const ProfileMethod *methods[] = {&pairing->profiles[SIDE_BASE]->methods.items[base_id],
                                      &pairing->profiles[SIDE_SUBJECT]->methods.items[subject_id]};
    double counts[] = {
        profile_method_count(pairing->profiles[SIDE_BASE], methods[SIDE_BASE]),
        profile_method_count(pairing->profiles[SIDE_SUBJECT], methods[SIDE_SUBJECT])};
    double tie_break = 1e-6 * (MIN(counts[0], counts[1]) + 1) / (MAX(counts[0], counts[1]) + 1);
    return fmax(points_compare(&pairing->audit->comparer, methods, NULL).overlap, 0) + tie_break;
}

typedef struct {
    uint32_t ids[SIDE_COUNT];
    double likeness;
} LikelyPair;

static int by_likeness(const void *a, const void *b)
{
    const LikelyPair *left = a;
    const LikelyPair *right = b;
    if (left->likeness != right->likeness)
        return left->likeness > right->likeness ? -1 : 1;
    uint64_t left_ids = map_pair(left->ids[SIDE_SUBJECT], left->ids[SIDE_BASE]);
    return left_ids < map_pair(right->ids[SIDE_SUBJECT], right->ids[SIDE_BASE]) ? -1 : 1;
}

static void join(MethodPairing *pairing, uint32_t base, uint32_t subject, bool guessed)
{
    pairing->partner[SIDE_BASE][base] = subject;
    pairing->partner[SIDE_SUBJECT][subject] = base;
    pairing->guessed[subject] = guessed;
}

/* Among the methods of one key. Where a form does not name the instantiation, the most alike go
 * together. */
static void pair_group(MethodPairing *pairing, uint32_t first_base, uint32_t first_subject)
{
    ARRAY(LikelyPair) candidates = {0};
    Map uses = {0};
    for (uint32_t s = first_subject; s != NO_ID; s = pairing->next[SIDE_SUBJECT][s]) {
        for (uint32_t b = first_base; b != NO_ID; b = pairing->next[SIDE_BASE][b]) {
            if (!can_pair(pairing, b, s))
                continue;
            if (candidates.count == MOST_TRIALS) {
                join(pairing, b, s, true);
                break;
            }
            ARRAY_PUSH(candidates, (LikelyPair){.ids = {b, s}});
            ++*map_slot(&uses, map_pair(SIDE_BASE, b)); /* from NO_ID, so 0 means once */
            ++*map_slot(&uses, map_pair(SIDE_SUBJECT, s));
        }
    }
    for (size_t i = 0; i < candidates.count; i++) {
        LikelyPair *pair = &candidates.items[i];
        bool is_only = !map_get(&uses, map_pair(SIDE_BASE, pair->ids[SIDE_BASE])) &&
                       !map_get(&uses, map_pair(SIDE_SUBJECT, pair->ids[SIDE_SUBJECT]));
        pair->likeness =
            is_only ? INFINITY : likeness(pairing, pair->ids[SIDE_BASE], pair->ids[SIDE_SUBJECT]);
    }
    if (candidates.count)
        qsort(candidates.items, candidates.count, sizeof *candidates.items, by_likeness);
    for (size_t i = 0; i < candidates.count; i++) {
        const uint32_t *ids = candidates.items[i].ids;
        if (pairing->partner[SIDE_BASE][ids[SIDE_BASE]] == NO_ID &&
            pairing->partner[SIDE_SUBJECT][ids[SIDE_SUBJECT]] == NO_ID)
            join(pairing, ids[SIDE_BASE], ids[SIDE_SUBJECT],
                 isfinite(candidates.items[i].likeness));
    }
    ARRAY_FREE(candidates);
    map_free(&uses);
}

static void index_side(MethodPairing *pairing, int side)
{
    const Profile *profile = pairing->profiles[side];
    pairing->next[side] = xcalloc(profile->methods.count + 1, sizeof(uint32_t));
    pairing->partner[side] = xcalloc(profile->methods.count + 1, sizeof(uint32_t));
    for (size_t id = profile->methods.count; id-- > 0;) {
        uint32_t *first = map_slot(&pairing->first[side], profile->methods.items[id].key);
        pairing->next[side][id] = *first;
        pairing->partner[side][id] = NO_ID;
        *first = (uint32_t)id;
    }
}

/* 0 when the name has no generated number. */
static uint64_t renumbered_key(const Profile *profile, const ProfileMethod *method,
                               bool with_arguments, Text *text)
{
    const NameId parts[] = {method->type, method->member, method->signature,
                            with_arguments ? method->arguments : 0};
    bool has_number = false;
    text_clear(text);
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        has_number |= renumbering_spell(text, names_slice(profile->names, parts[i]));
        text_add_char(text, '.');
    }
    return has_number ? map_hash_bytes(text->data, text->len, 0) | 1 : 0;
}

/* Among the methods that their own names left without a partner. */
static void pair_renumbered(MethodPairing *pairing)
{
    Text text = {0};
    bool with_arguments = pairing->profiles[SIDE_BASE]->form != FORM_TEXT &&
                          pairing->profiles[SIDE_SUBJECT]->form != FORM_TEXT;
    pairing->by_renumbered_names = true;
    for (int side = 0; side < SIDE_COUNT; side++) {
        const Profile *profile = pairing->profiles[side];
        map_free(&pairing->first[side]);
        for (size_t id = profile->methods.count; id-- > 0;) {
            uint64_t key =
                pairing->partner[side][id] == NO_ID
                    ? renumbered_key(profile, &profile->methods.items[id], with_arguments, &text)
                    : 0;
            if (!key)
                continue;
            uint32_t *first = map_slot(&pairing->first[side], key);
            pairing->next[side][id] = *first;
            *first = (uint32_t)id;
        }
    }
    const Map *groups = &pairing->first[SIDE_SUBJECT];
    for (size_t i = 0; i < groups->capacity; i++)
        if (groups->slots[i].used)
            pair_group(pairing, map_get(&pairing->first[SIDE_BASE], groups->slots[i].key),
                       groups->slots[i].id);
    text_free(&text);
}

void pairing_list_methods(Audit *audit, const Profile *subject, const Profile *base)
{
    MethodPairing pairing = {audit, .profiles = {base, subject},
                             .guessed = xcalloc(subject->methods.count + 1, sizeof(bool))};
    index_side(&pairing, SIDE_BASE);
    index_side(&pairing, SIDE_SUBJECT);
    for (uint32_t id = 0; id < subject->methods.count; id++) {
        const ProfileMethod *method = &subject->methods.items[id];
        uint32_t other = map_get(&pairing.first[SIDE_BASE], method->key);
        if (other != NO_ID && map_get(&pairing.first[SIDE_SUBJECT], method->key) == id) {
            if (pairing.next[SIDE_BASE][other] != NO_ID || pairing.next[SIDE_SUBJECT][id] != NO_ID)
                pair_group(&pairing, other, id);
            else if (can_pair(&pairing, other, id))
                join(&pairing, other, id, false);
        }
    }
    if (renumbering_is_possible(&audit->comparer.renumbering, pairing.profiles))
        pair_renumbered(&pairing);
    for (uint32_t id = 0; id < subject->methods.count; id++) {
        const ProfileMethod *method = &subject->methods.items[id];
        uint32_t other = pairing.partner[SIDE_SUBJECT][id];
        ARRAY_PUSH(audit->methods,
                   (AuditedMethod){{other == NO_ID ? NULL : &base->methods.items[other], method},
                                   .guessed_pair = pairing.guessed[id]});
    }
    for (size_t id = 0; id < base->methods.count; id++)
        if (pairing.partner[SIDE_BASE][id] == NO_ID)
            ARRAY_PUSH(audit->methods, (AuditedMethod){.methods = {&base->methods.items[id]}});
    for (int side = 0; side < SIDE_COUNT; side++) {
        free(pairing.next[side]);
        free(pairing.partner[side]);
        map_free(&pairing.first[side]);
    }
    free(pairing.guessed);
}
