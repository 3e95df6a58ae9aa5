#include "model/pgo/renumbering.h"

#include <ctype.h>

#include "model/method/source_name.h"

void renumbering_free(Renumbering *renumbering)
{
    for (int side = 0; side < SIDE_COUNT; side++)
        map_free(&renumbering->named[side]);
    text_free(&renumbering->text);
}

static bool are_of_same_builds(const Profile *const profiles[SIDE_COUNT])
{
    const Profile *base = profiles[SIDE_BASE];
    const Profile *subject = profiles[SIDE_SUBJECT];
    bool is_same = subject->builds.count > 0 && base->builds.count > 0;
    Map checked = {0};
    for (size_t i = 0; i < subject->methods.count && is_same; i++) {
        NameId assembly = subject->methods.items[i].assembly;
        if (++*map_slot(&checked, assembly))
            continue;
        NameId build = profile_build_of(subject, assembly);
        is_same = build && build == profile_build_of(base, assembly);
    }
    map_free(&checked);
    return is_same;
}

bool renumbering_is_possible(Renumbering *renumbering, const Profile *const profiles[SIDE_COUNT])
{
    if (!renumbering->is_ready)
        renumbering->is_possible = profiles[SIDE_BASE] && !are_of_same_builds(profiles);
    renumbering->is_ready = true;
    return renumbering->is_possible;
}

bool renumbering_spell(Text *out, Slice name)
{
    if (!source_name_without_numbers(out, name))
        return false;
    /* It is the 1 of <Run>b__3_1, or of <Run>b__1 in a closure, or of <>c__DisplayClass3_1. */
    for (size_t at = 1, end = 1; at < name.len; at = MAX(end, at + 1)) {
        end = at;
        while (end < name.len && isdigit((unsigned char)name.data[end]))
            end++;
        bool is_second =
            at > 1 && name.data[at - 1] == '_' && isdigit((unsigned char)name.data[at - 2]);
        bool is_only =
            slice_ends(slice_until(name, at), ">b__") && !slice_starts(slice_from(name, end), "_");
        if (end > at && (is_second || is_only))
            text_printf(out, "_%.*s", (int)(end - at), name.data + at);
    }
    return true;
}

static uint64_t name_key(Slice name)
{
    return map_hash_bytes(name.data, name.len, 0);
}

static void list_names(Map *named, const Profile *profile, Text *text)
{
    map_put(named, 0, 0);
    for (size_t i = 0; i < profile->methods.count; i++) {
        const ProfileMethod *method = &profile->methods.items[i];
        text_clear(text);
        text_add_slice(text, names_slice(profile->names, method->type));
        map_put(named, name_key(text_slice(text)), 0);
        text_add(text, "::");
        text_add_slice(text, names_slice(profile->names, method->member));
        map_put(named, name_key(text_slice(text)), 0);
    }
    for (size_t i = 0; i < profile->records.count; i++) {
        const ProfileRecord *record = &profile->records.items[i];
        for (size_t n = 0; record_content(record->kind) >= HOLDS_TYPES &&
                           record_is_histogram(record) && n < record->bin_count;
             n++) {
            int64_t value = profile_bin(profile, record, n)->value;
            if (value > SLOT_EMPTY)
                map_put(named, name_key(names_slice(profile->names, (NameId)value)), 0);
        }
    }
}

bool renumbering_joins(Renumbering *renumbering, const Profile *const profiles[SIDE_COUNT],
                       NameId a, NameId b)
{
    Slice names[] = {names_slice(profiles[SIDE_SUBJECT]->names, a),
                     names_slice(profiles[SIDE_SUBJECT]->names, b)};
    Text *text = &renumbering->text;
    text_clear(text);
    if (!renumbering_is_possible(renumbering, profiles) || !renumbering_spell(text, names[0]))
        return false;
    size_t middle = text->len;
    renumbering_spell(text, names[1]);
    if (!slice_equal(slice_until(text_slice(text), middle), slice_from(text_slice(text), middle)))
        return false;
    for (int side = 0; side < SIDE_COUNT; side++) {
        Map *named = &renumbering->named[side];
        if (!named->count)
            list_names(named, profiles[side], text);
        if (map_get(named, name_key(names[0])) != NO_ID &&
            map_get(named, name_key(names[1])) != NO_ID)
            return false;
    }
    return true;
}
