/* The histograms of a method in two profiles. */
#include <math.h>
#include <string.h>

#include "model/core/sort.h"
#include "model/pgo/names.h"
#include "model/pgo/points.h"

bool comparer_has_trace(const Comparer *comparer)
{
    const Profile *base = comparer->profiles[SIDE_BASE];
    return base &&
           (base->form == FORM_TRACE || comparer->profiles[SIDE_SUBJECT]->form == FORM_TRACE);
}

static NameId short_name(Comparer *comparer, NameId name)
{
    Names *names = comparer->profiles[SIDE_SUBJECT]->names;
    uint32_t *key = map_slot(&comparer->value_keys, name);
    if (*key != NO_ID)
        return *key;
    Text inner = {0};
    Text text = {0};
    if (comparer_has_trace(comparer))
        profile_type_without_outer(&inner, names_slice(names, name));
    Slice own = inner.len ? text_slice(&inner) : names_slice(names, name);
    *key =
        renumbering_spell(&text, own) || inner.len ? names_intern(names, text_slice(&text)) : name;
    text_free(&inner);
    text_free(&text);
    return *key;
}

static int by_number_or_text(int64_t a, const char *a_text, int64_t b, const char *b_text)
{
    return a != b && a_text && b_text ? strcmp(a_text, b_text) : COMPARE(a, b);
}

static int by_key(const void *a, const void *b)
{
    const SiteValue *left = a;
    const SiteValue *right = b;
    int order = by_number_or_text(left->key, left->key_text, right->key, right->key_text);
    return order ? order : by_number_or_text(left->value, left->text, right->value, right->text);
}

static int64_t key_of(Comparer *comparer, const ProfileRecord *site, int64_t value)
{
    return site->kind == KIND_VALUE_HISTOGRAM || value <= SLOT_EMPTY ||
                   !comparer->profiles[SIDE_BASE]
               ? value
               : short_name(comparer, (NameId)value);
}

/* Of two values with one key. */
static bool may_agree(Comparer *comparer, int64_t a, int64_t b)
{
    const Names *names = comparer->profiles[SIDE_SUBJECT]->names;
    return a == b ||
           (comparer_has_trace(comparer) &&
            profile_slots_may_agree(names_slice(names, (NameId)a),
                                    names_slice(names, (NameId)b))) ||
           renumbering_joins(&comparer->renumbering, comparer->profiles, (NameId)a, (NameId)b);
}

/* For a value that only one side has: how many of the other side's it may be, and the last. */
static size_t count_namesakes(Comparer *comparer, size_t at, size_t *last)
{
    enum { FARTHEST = 64 };
    const SiteValues *values = &comparer->values;
    const SiteValue *value = &values->items[at];
    int other = value->slots[SIDE_BASE] ? SIDE_SUBJECT : SIDE_BASE;
    size_t count = 0;
    size_t end = value->slots[other] ? 0 : MIN(values->count, at + FARTHEST);
    for (size_t i = at - MIN(at, (size_t)FARTHEST); i < end; i++) {
        const SiteValue *namesake = &values->items[i];
        if (namesake->key == value->key && namesake->slots[other] &&
            may_agree(comparer, value->value, namesake->value)) {
            count++;
            *last = i;
        }
    }
    return count;
}

static void add_slots(SiteValue *to, const SiteValue *from)
{
    for (int side = 0; side < SIDE_COUNT; side++)
        to->slots[side] += from->slots[side];
}

/* A name without its outer type, or with another generated number, is the other side's name if
 * there is only one. */
static void join_namesakes(Comparer *comparer)
{
    SiteValues *values = &comparer->values;
    size_t kept = 0;
    for (size_t i = 0; i < values->count; i++) {
        size_t other = 0;
        size_t back = 0;
        size_t count = values->items[i].value ? count_namesakes(comparer, i, &other) : 0;
        if (count == 1 && count_namesakes(comparer, other, &back) == 1 && back == i) {
            add_slots(&values->items[i], &values->items[other]);
            values->items[other] = (SiteValue){0};
        } else {
            values->items[i].is_ambiguous = count > 0;
        }
    }
    for (size_t i = 0; i < values->count; i++)
        if (values->items[i].value != SLOT_EMPTY)
            values->items[kept++] = values->items[i];
    values->count = kept;
}

void sites_list_values(Comparer *comparer, const ProfileRecord *const sites[SIDE_COUNT])
{
    SiteValues *values = &comparer->values;
    values->count = 0;
    for (int side = 0; side < SIDE_COUNT; side++) {
        for (size_t i = 0; sites[side] && i < sites[side]->bin_count; i++) {
            const ProfileBin *bin = profile_bin(comparer->profiles[side], sites[side], i);
            SiteValue value = {key_of(comparer, sites[side], bin->value), .value = bin->value};
            value.slots[side] = bin->slots;
            if (sites[side]->kind != KIND_VALUE_HISTOGRAM && bin->value > SLOT_EMPTY) {
                value.key_text = names_text(comparer->profiles[side]->names, (NameId)value.key);
                value.text = names_text(comparer->profiles[side]->names, (NameId)value.value);
            }
            if (bin->value != SLOT_EMPTY)
                ARRAY_PUSH(*values, value);
        }
    }
    if (values->count < 2)
        return;
    qsort(values->items, values->count, sizeof *values->items, by_key);
    SiteValue *last = values->items;
    bool has_namesakes = false;
    for (size_t i = 1; i < values->count; i++) {
        const SiteValue *value = &values->items[i];
        has_namesakes |= value->key == last->key && value->value != last->value;
        if (value->value == last->value)
            add_slots(last, value);
        else
            *++last = *value;
    }
    values->count = (size_t)(last - values->items) + 1;
    if (has_namesakes)
        join_namesakes(comparer);
}

/* It could be any type that only the other side names. */
static bool is_nameless(const Comparer *comparer, const Point *point, const SiteValue *value)
{
    if (point->sites[SIDE_BASE]->kind == KIND_VALUE_HISTOGRAM)
        return false;
    return value->value == SLOT_UNKNOWN || value->is_ambiguous ||
           (!(value->slots[SIDE_BASE] && value->slots[SIDE_SUBJECT]) &&
            strchr(names_text(comparer->profiles[SIDE_SUBJECT]->names, (NameId)value->value), '#'));
}

static void judge_values(Comparer *comparer, Point *point, const uint32_t filled[SIDE_COUNT])
{
    const SiteValues *values = &comparer->values;
    uint32_t nameless[SIDE_COUNT] = {0};
    double distance = 0;
    for (size_t i = 0; i < values->count; i++) {
        const SiteValue *value = &values->items[i];
        distance += fabs((double)value->slots[SIDE_BASE] / filled[SIDE_BASE] -
                         (double)value->slots[SIDE_SUBJECT] / filled[SIDE_SUBJECT]);
        for (int side = 0; side < SIDE_COUNT && is_nameless(comparer, point, value); side++)
            nameless[side] += value->slots[side];
    }
    point->overlap = MAX(1 - distance / 2, 0.0);
    for (size_t i = 0; i < values->count; i++) {
        SiteValue value = values->items[i];
        Shift shift = shift_of_slots(value.slots, filled, values->count);
        bool may_be_hidden = is_nameless(comparer, point, &value);
        for (int side = 0; side < SIDE_COUNT && shift.beyond_noise; side++) {
            if (value.slots[side] || !nameless[side])
                continue;
            double to_match = (double)value.slots[!side] / filled[!side] * filled[side];
            value.slots[side] = MIN(nameless[side], (uint32_t)lround(to_match));
            may_be_hidden |= !shift_of_slots(value.slots, filled, values->count).beyond_noise;
        }
        if (may_be_hidden)
            shift = (Shift){MIN(shift.change, CHANGE_UNSURE), .size = shift.size};
        if (shift.change > point->shift.change ||
            (shift.change == point->shift.change && shift.size > point->shift.size))
            point->shift = shift;
    }
}

static void judge_site(Comparer *comparer, Point *point)
{
    Likely base = profile_likely(comparer->profiles[SIDE_BASE], point->sites[SIDE_BASE]);
    Likely subject = profile_likely(comparer->profiles[SIDE_SUBJECT], point->sites[SIDE_SUBJECT]);
    if (base.is_guess != subject.is_guess)
        point->guess = subject.is_guess ? GUESS_GAINED : GUESS_LOST;
    else if (base.is_guess && (key_of(comparer, point->sites[SIDE_BASE], base.value) !=
                                   key_of(comparer, point->sites[SIDE_SUBJECT], subject.value) ||
                               !may_agree(comparer, base.value, subject.value)))
        point->guess = GUESS_CHANGED;
    if (base.filled && subject.filled) {
        sites_list_values(comparer, point->sites);
        judge_values(comparer, point, (const uint32_t[]){base.filled, subject.filled});
    } else if (base.filled || subject.filled) {
        point->shift.change = CHANGE_UNSURE; /* only one side reached it */
    }
}

static int by_place(const void *a, const void *b)
{
    const Point *left = a;
    const Point *right = b;
    const ProfileRecord *left_site = left->sites[left->on[SIDE_SUBJECT]];
    const ProfileRecord *right_site = right->sites[right->on[SIDE_SUBJECT]];
    return left->offset != right->offset         ? COMPARE(left->offset, right->offset)
           : left_site->kind != right_site->kind ? COMPARE(left_site->kind, right_site->kind)
           : left->target != right->target       ? COMPARE(left->target, right->target)
                                                 : left->on[SIDE_SUBJECT] - right->on[SIDE_SUBJECT];
}

/* Two histograms of one kind can share an offset; `target` numbers them. */
static void add_sites(Comparer *comparer, const ProfileMethod *method, int side)
{
    const ProfileRecord *previous = NULL;
    int32_t repeat = 0;
    for (size_t i = 0; method && i < method->record_count; i++) {
        const ProfileRecord *record = profile_record(comparer->profiles[side], method, i);
        if (!record_is_histogram(record))
            continue;
        bool repeats =
            previous && previous->offset == record->offset && previous->kind == record->kind;
        repeat = repeats ? repeat + 1 : 0;
        Point point = {POINT_SITE, record->offset, repeat, .overlap = NAN};
        point.on[side] = true;
        point.sites[side] = previous = record;
        ARRAY_PUSH(comparer->points, point);
    }
}

void sites_compare(Comparer *comparer, const ProfileMethod *const methods[SIDE_COUNT], bool pairs)
{
    Points *points = &comparer->points;
    size_t kept = points->count;
    add_sites(comparer, methods[SIDE_BASE], SIDE_BASE);
    add_sites(comparer, methods[SIDE_SUBJECT], SIDE_SUBJECT);
    if (!pairs || points->count - kept < 2)
        return;
    qsort(points->items + kept, points->count - kept, sizeof *points->items, by_place);
    for (size_t i = kept; i < points->count; i++) {
        Point point = points->items[i];
        const Point *next = i + 1 < points->count ? &points->items[i + 1] : NULL;
        if (next && point.on[SIDE_BASE] && next->on[SIDE_SUBJECT] && next->offset == point.offset &&
            next->sites[SIDE_SUBJECT]->kind == point.sites[SIDE_BASE]->kind) {
            point.on[SIDE_SUBJECT] = true;
            point.sites[SIDE_SUBJECT] = next->sites[SIDE_SUBJECT];
            judge_site(comparer, &point);
            i++;
        }
        points->items[kept++] = point;
    }
    points->count = kept;
}
