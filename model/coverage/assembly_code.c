#include "model/coverage/assembly_code.h"

const CompiledMethod *assembly_code_of_token(const AssemblyCode *code, uint32_t token,
                                             size_t *count)
{
    size_t first = 0;
    for (size_t end = code->methods.count; first < end;) {
        size_t middle = first + (end - first) / 2;
        if (code->methods.items[middle].token < token)
            first = middle + 1;
        else
            end = middle;
    }
    *count = 0;
    while (first + *count < code->methods.count &&
           code->methods.items[first + *count].token == token)
        ++*count;
    return *count ? &code->methods.items[first] : NULL;
}

static bool starts_with_vector(Slice text)
{
    static const char *const types[] = {"System.Runtime.Intrinsics.Vector",
                                        "System.Numerics.Vector`1", "System.Int128",
                                        "System.UInt128"};
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (slice_starts(text, types[i]))
            return true;
    return false;
}

bool assembly_code_passes_vector(Slice signature)
{
    bool in_vector = false;
    int depth = 0;
    for (; signature.len; signature = slice_from(signature, 1)) {
        char c = signature.data[0];
        depth += (c == '<') - (c == '>');
        if (depth)
            continue;
        if (in_vector && strchr(" ,()", c))
            return true;
        in_vector = !strchr("&*[:", c) && (in_vector || starts_with_vector(signature));
    }
    return false;
}
