#include "loaders/clr/native_aot.h"

enum { MODULE_LOAD = 152, MODULE_RUNDOWN = 154, GUID_AND_AGE = 16 + 4 };

void native_aot_recognise(Trace *trace, const RuntimeEventHeader *header, Cursor payload)
{
    if (header->id != (header->provider == PROVIDER_RUNDOWN ? MODULE_RUNDOWN : MODULE_LOAD))
        return;
    uint64_t module_id = cursor_u64(&payload);
    uint64_t assembly_id = cursor_u64(&payload);
    cursor_take(&payload, 4 + 4); /* flags, reserved */
    /* Every other runtime's module has an assembly and an IL path, and few have a native one. */
    if (assembly_id || cursor_u16(&payload) != 0 || cursor_u16(&payload) == 0)
        return;
    /* The runtime does not end that path, so stray characters follow it and it is of no use. */
    cursor_utf16(&payload, NULL);
    Process *process = &trace->processes.items[header->process];
    if (payload.failed || process->runtime != RUNTIME_UNKNOWN)
        return;
    process->runtime = RUNTIME_NATIVE_AOT;
    process->aot.base = module_id;
    cursor_u16(&payload); /* the runtime's instance */
    for (int pdb = 0; pdb < 2; pdb++) {
        cursor_take(&payload, GUID_AND_AGE);
        cursor_utf16(&payload, NULL);
    }
    process->aot.build = cursor_utf16_name(&payload, trace->names);
}
