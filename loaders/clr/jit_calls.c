#include "loaders/clr/jit_calls.h"

void jit_calls_find_callers(const RuntimeEvents *events, const AddressSpace *space,
                            const RawStacks *raw)
{
    Trace *trace = events->trace;
    Map by_raw_name = {0};
    for (MethodId id = 0; id < trace->methods.count; id++)
        map_put(&by_raw_name, trace->methods.items[id].raw_name, id);
    for (size_t i = 0; i < events->methods.count; i++) {
        const MethodRecord *record = &events->methods.items[i];
        MethodId callee = record->stack ? map_get(&by_raw_name, record->name.text) : NO_ID;
        if (callee == NO_ID)
            continue;
        Slice addresses = names_slice(raw->bytes, record->stack);
        Cursor stack = cursor_on(addresses.data, addresses.len);
        uint64_t address = raw->pointer_size == 8 ? cursor_u64(&stack) : cursor_u32(&stack);
        Validity validity = ALWAYS_VALID;
        VersionId caller =
            address_space_find(space, record->process, address, record->time, &validity);
        if (caller != NO_ID)
            ARRAY_PUSH(trace->jit_calls,
                       (JitCall){trace_method_of(trace, caller)->name,
                                 trace->methods.items[callee].name, .kind = CALL_FIRST});
    }
    map_free(&by_raw_name);
}
