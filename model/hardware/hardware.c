#include "model/hardware/hardware.h"

bool hardware_add_slice(Hardware *hardware, TimeSlice slice, const uint64_t *before,
                        const uint64_t *after)
{
    for (size_t i = 0; i < hardware->slot_count; i++)
        if (after[i] < before[i])
            return false;
    ARRAY_PUSH(hardware->slices, slice);
    for (size_t i = 0; i < hardware->slot_count; i++)
        ARRAY_PUSH(hardware->gains, after[i] - before[i]);
    return true;
}

void hardware_free(Hardware *hardware)
{
    ARRAY_FREE(hardware->counters);
    ARRAY_FREE(hardware->slices);
    ARRAY_FREE(hardware->gains);
}

NameId hardware_source_name(Names *names, uint64_t number)
{
    static const char *const fixed[] = {
        [2] = "TotalIssues",  [6] = "BranchInstructions", [8] = "DcacheMisses",
        [9] = "IcacheMisses", [10] = "CacheMisses",       [11] = "BranchMispredictions",
        [19] = "TotalCycles", [20] = "IcacheIssues",      [21] = "DcacheAccesses"};
    if (number < COUNT_OF(fixed) && fixed[number])
        return names_intern(names, slice_of(fixed[number]));
    Text name = {0};
    text_printf(&name, "Source%llu", (unsigned long long)number);
    NameId id = names_intern(names, text_slice(&name));
    text_free(&name);
    return id;
}
