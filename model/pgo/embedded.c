#include "model/pgo/embedded.h"

#include "model/coverage/assembly_code.h"
#include "model/method/name.h"
#include "model/pgo/names.h"

/* An input that names no arguments of the method itself stands for any. */
static bool is_entry_of(const Profile *profile, const ProfileMethod *method,
                        const CompiledMethod *entry)
{
    const Names *names = profile->names;
    Slice type = names_slice(names, method->type);
    return (!slice_ends(type, "]") || entry->names.type == method->type) &&
           (!method->arguments ||
            profile_arguments_may_agree(names_slice(names, method->arguments),
                                        names_slice(names, entry->names.arguments)));
}

Embedded embedded_of_method(AssemblySet *set, const Profile *profile, const ProfileMethod *method,
                            MethodIls *found)
{
    const AssemblyCode *code = NULL;
    NameId home = 0;
    found->count = 0;
    if (method->record_count)
        set->find(set, method, found, &home);
    if (!home || set->find_code(set, home, &code) != LOOKUP_FOUND || !code->has_profiles)
        return EMBEDDED_UNKNOWN;
    for (size_t i = 0; i < found->count; i++) {
        size_t count = 0;
        const CompiledMethod *run = assembly_code_of_token(code, found->items[i].token, &count);
        for (size_t n = 0; n < count; n++)
            if (run[n].has_profile && run[n].address && run[n].names.assembly == code->name &&
                is_entry_of(profile, method, &run[n]))
                return EMBEDDED_YES;
    }
    return EMBEDDED_NO;
}

EmbeddedTotals embedded_count(AssemblySet *set, const Profile *profile)
{
    EmbeddedTotals totals = {0};
    MethodIls found = {0};
    size_t own = 0;
    for (int of_framework = 0; of_framework < 2 && !own; of_framework++) {
        for (size_t i = 0; i < profile->methods.count; i++) {
            const ProfileMethod *method = &profile->methods.items[i];
            NameId place = method->assembly ? method->assembly : method->type;
            if (!method->record_count ||
                method_name_is_of_framework(names_slice(profile->names, place)) != of_framework)
                continue;
            Embedded embedded = embedded_of_method(set, profile, method, &found);
            totals.with += embedded == EMBEDDED_YES;
            totals.without += embedded == EMBEDDED_NO;
            own++;
        }
    }
    ARRAY_FREE(found);
    return totals;
}
