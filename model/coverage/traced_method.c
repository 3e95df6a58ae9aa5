#include "model/coverage/traced_method.h"

const CodeVersion *traced_method_r2r_code(const Trace *trace, const Method *method)
{
    for (VersionId id = method->first_version; id != NO_ID; id = trace->versions.items[id].next)
        if (trace->versions.items[id].kind == CODE_R2R)
            return &trace->versions.items[id];
    return NULL;
}

bool traced_method_had_r2r(const Trace *trace, const Method *method)
{
    return traced_method_r2r_code(trace, method) != NULL;
}

/* A raw name is "result Type::Member(parameters)". */
Slice traced_method_type(const Trace *trace, const Method *method)
{
    Slice name = names_slice(trace->names, method->raw_name);
    name = slice_until(name, slice_find(name, "::"));
    size_t blank = slice_find_last(name, ' ');
    return slice_from(name, blank < name.len ? blank + 1 : 0);
}

bool traced_method_is_instantiation(const Trace *trace, const Method *method)
{
    return method->generic || slice_ends(traced_method_type(trace, method), "]");
}
