#include "model/native/mechanisms.h"

#include <string.h>

#include "model/core/pattern.h"
#include "model/native/frames.h"
#include "model/native/il2cpp.h"

static const struct {
    const char *key, *title, *meaning;
} mechanisms[MECHANISM_COUNT] = {
    [MECHANISM_GENERIC_SHARING] = {"generic-sharing", "generic sharing and RGCTX",
                                   "Shared generic code looks up types and methods in its runtime "
                                   "generic context, and calls through invokers."},
    [MECHANISM_CLASS_INIT] = {"class-init", "class initialisation",
                              "Checks that a static constructor has run, and finds static fields."},
    [MECHANISM_METADATA] = {"metadata", "lazy metadata",
                            "Loads the types, methods and strings that a method uses."},
    [MECHANISM_DISPATCH] = {"dispatch", "virtual and interface dispatch",
                            "Finds and enters the target of a virtual or interface call."},
    [MECHANISM_DELEGATES] = {"delegates", "delegates", "Invokes and combines delegates."},
    [MECHANISM_ALLOCATION] = {"allocation", "allocation",
                              "Makes objects, arrays and boxes, with any collection that this "
                              "starts."},
    [MECHANISM_BARRIERS] = {"barriers", "write barriers",
                            "Tells the incremental collector about stored references."},
    [MECHANISM_CHECKS] = {"checks", "null, bounds and cast checks",
                          "Checks references, indexes and types."},
    [MECHANISM_COLLECTION] = {"gc", "garbage collection",
                              "The collector, where the stack shows no allocation around it."},
    [MECHANISM_MANAGED] = {"managed", "managed code", "The generated methods' own work."},
    [MECHANISM_SHARED_BODY] = {"shared-body", "managed code in generic bodies",
                               "The own work of _gshared and _fshared methods."},
    [MECHANISM_OTHER] = {"other", "other code", "The engine, libraries and the system."},
    [MECHANISM_AMBIGUOUS] = {"ambiguous", "ambiguous",
                             "Functions of different kinds that the linker merged into one."},
    [MECHANISM_UNRESOLVED] = {"unresolved", "unresolved", "Code with no name."},
};

/* A name matches when it starts with the pattern. The first match counts. */
static const struct {
    Mechanism mechanism;
    const char *patterns[16];
} rules[] = {
    {MECHANISM_GENERIC_SHARING,
     {"il2cpp_rgctx_", "InvokerFuncInvoker", "InvokerActionInvoker", "ConstrainedFuncInvoker",
      "ConstrainedActionInvoker", "RuntimeInvoker_", "il2cpp_codegen_memcpy",
      "il2cpp_codegen_sizeof", "il2cpp_codegen_runtime_constrained_call", "InitializedTypeInfo",
      "il2cpp::metadata::GenericMetadata::InflateRGCTX"}},
    {MECHANISM_CLASS_INIT,
     {"il2cpp_codegen_runtime_class_init", "il2cpp_codegen_static_fields_for",
      "il2cpp_runtime_class_init", "il2cpp::vm::Runtime::ClassInit", "il2cpp::vm::Class::Init",
      "il2cpp::vm::ClassInlines::InitFromCodegen"}},
    {MECHANISM_METADATA,
     {"il2cpp_codegen_initialize_runtime_metadata", "il2cpp_codegen_initialize_method",
      "il2cpp::vm::MetadataCache::InitializeRuntimeMetadata",
      "il2cpp::vm::GlobalMetadata::InitializeRuntimeMetadata"}},
    {MECHANISM_DISPATCH,
     {"VirtualFuncInvoker", "VirtualActionInvoker", "VirtFuncInvoker", "VirtActionInvoker",
      "InterfaceFuncInvoker", "InterfaceActionInvoker", "GenericVirt*Invoker",
      "GenericInterface*Invoker", "il2cpp_codegen_get_*_invoke_data",
      "il2cpp_codegen_get_generic_*_method", "il2cpp::vm::ClassInlines::GetInterfaceInvokeData",
      "il2cpp::vm::Runtime::GetGenericVirtualMethod"}},
    {MECHANISM_ALLOCATION,
     {"il2cpp_codegen_object_new", "il2cpp_object_new", "il2cpp_array_new", "SZArrayNew",
      "GenArrayNew", "Box", "il2cpp::vm::Object::New", "il2cpp::vm::Object::Box",
      "il2cpp::vm::Object::Allocate", "il2cpp::vm::Array::New", "il2cpp::vm::String::New",
      "GC_*malloc"}},
    {MECHANISM_BARRIERS,
     {"Il2CppCodeGenWriteBarrier", "il2cpp_gc_wbarrier_",
      "il2cpp::gc::GarbageCollector::SetWriteBarrier",
      "il2cpp::gc::WriteBarrier::", "GC_end_stubborn_change", "GC_dirty_inner"}},
    {MECHANISM_CHECKS,
     {"NullCheck", "DivideByZeroCheck", "ArrayElementTypeCheck", "IsInst", "Castclass", "UnBox",
      "il2cpp::vm::Object::IsInst", "il2cpp::vm::Class::IsAssignableFrom"}},
    {MECHANISM_COLLECTION, {"GC_", "il2cpp::gc::"}},
};

const char *mechanism_key(Mechanism mechanism)
{
    return mechanisms[mechanism].key;
}

const char *mechanism_title(Mechanism mechanism)
{
    return mechanisms[mechanism].title;
}

const char *mechanism_meaning(Mechanism mechanism)
{
    return mechanisms[mechanism].meaning;
}

/* A pattern with no _, : or * is a short global's name, which other code may start with too. */
static bool rule_matches(const char *pattern, Slice name)
{
    size_t head = strcspn(pattern, "*");
    if (name.len < head || memcmp(name.data, pattern, head) != 0)
        return false;
    Slice rest = slice_from(name, head);
    if (pattern[head])
        return pattern_matches(pattern + head + 1, rest);
    if (strpbrk(pattern, "_:") || strstr(pattern, "Invoker") || strstr(pattern, "Il2Cpp"))
        return true;
    rest = slice_until(rest, MIN(slice_find(rest, "("), slice_find(rest, "<")));
    return !rest.len || slice_is(rest, "Class") || slice_is(rest, "Sealed") ||
           slice_is(rest, "_Any") || slice_is(rest, "Nullable");
}

/* A symbol does not say that its type is a delegate, so only the library's own are known. */
static bool belongs_to_delegate(Slice stem)
{
    static const char *const types[] = {"Action_",     "Func_",        "Predicate_",
                                        "Comparison_", "UnityAction_", "EventHandler_"};
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (slice_starts(stem, types[i]) && slice_ends(stem, "_Invoke"))
            return true;
    return slice_starts(stem, "Delegate_") || slice_starts(stem, "MulticastDelegate_");
}

Mechanism mechanism_of_function(Slice name)
{
    GeneratedName generated;
    if (il2cpp_parse(name, &generated)) {
        if (generated.kind == BODY_DELEGATE_STUB || belongs_to_delegate(generated.stem))
            return MECHANISM_DELEGATES;
        return generated.kind == BODY_THUNK   ? MECHANISM_DISPATCH
               : generated.kind == BODY_PLAIN ? MECHANISM_MANAGED
                                              : MECHANISM_SHARED_BODY;
    }
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        for (const char *const *pattern = rules[i].patterns; *pattern; pattern++)
            if (rule_matches(*pattern, name))
                return rules[i].mechanism;
    /* An array's accessors hold its bounds check. */
    bool is_array = slice_find(name, "U5BU5D_t") < slice_find(name, "::");
    return is_array && slice_ends(name, "::GetAt") ? MECHANISM_CHECKS : MECHANISM_OTHER;
}

static bool is_generated(Mechanism mechanism)
{
    return mechanism == MECHANISM_MANAGED || mechanism == MECHANISM_SHARED_BODY;
}

/* These call the program's own code, whose work is not theirs. */
static bool calls_onward(Mechanism mechanism)
{
    return mechanism == MECHANISM_DISPATCH || mechanism == MECHANISM_DELEGATES ||
           mechanism == MECHANISM_GENERIC_SHARING;
}

/* What one frame holds, from its innermost inlined function up to a generated one. */
typedef struct {
    MechanismHit own;   /* if the sample ends here */
    MechanismHit outer; /* its outermost mechanism; `via` is NULL when it has none */
    bool known;
} FrameCharge;

static Mechanism common_mechanism(const Trace *trace, const NativeSite *site)
{
    NativeModule *module = native_module(&trace->native, site->image);
    NameList names = module->function(module, site->function)->names;
    Mechanism first = mechanism_of_function(slice_of(names.items[0]));
    for (uint32_t i = 1; i < names.count; i++)
        if (mechanism_of_function(slice_of(names.items[i])) != first)
            return MECHANISM_AMBIGUOUS;
    return first;
}

static FrameCharge charge_frame(const Trace *trace, VersionId version, SourceFrames *frames)
{
    Naming naming = native_frame_naming(trace, version);
    native_frame_locate(trace, version, frames);
    FrameCharge frame = {.own = {naming > NAMING_AMBIGUOUS ? MECHANISM_UNRESOLVED : MECHANISM_OTHER,
                                 frames->items[0].function, NULL},
                         .known = true};
    for (size_t i = frames->count; naming <= NAMING_AMBIGUOUS && i-- > 0;) {
        const char *name = frames->items[i].function;
        Mechanism mechanism = naming == NAMING_AMBIGUOUS
                                  ? common_mechanism(trace, native_site_of(trace, version))
                              : trace_method_of(trace, version)->kind == METHOD_MANAGED
                                  ? MECHANISM_MANAGED
                                  : mechanism_of_function(slice_of(name));
        if (mechanism_is_overhead(mechanism)) {
            frame.own = frame.outer = (MechanismHit){mechanism, name, NULL};
        } else if (is_generated(mechanism) || mechanism == MECHANISM_AMBIGUOUS) {
            if (!frame.outer.via)
                frame.own = (MechanismHit){mechanism, name, NULL};
            frame.own.caller = frame.outer.caller = name;
            break;
        }
    }
    return frame;
}

/* `outer` is what a caller's frame holds. */
static MechanismHit join(MechanismHit inner, MechanismHit outer)
{
    bool is_onward_call = calls_onward(outer.mechanism) && inner.mechanism != outer.mechanism;
    if (outer.via && !is_onward_call)
        return outer;
    inner.caller = outer.caller;
    return inner;
}

MechanismHit *mechanisms_of_stacks(const Trace *trace)
{
    const StackNode *nodes = trace->stacks.nodes.items;
    size_t count = trace->stacks.nodes.count;
    MechanismHit *charges = xcalloc(count, sizeof *charges);
    MechanismHit *around =
        xcalloc(count, sizeof *around); /* what each stack means for its callees */
    FrameCharge *by_version = xcalloc(trace->versions.count, sizeof *by_version);
    SourceFrames frames = {0};
    for (StackId stack = 1; stack < count; stack++) {
        FrameCharge *frame = &by_version[nodes[stack].version];
        if (!frame->known)
            *frame = charge_frame(trace, nodes[stack].version, &frames);
        MechanismHit outer = around[nodes[stack].caller];
        charges[stack] = frame->own.caller ? frame->own : join(frame->own, outer);
        /* Only the direct callee of an invoker may be more of its work. */
        if (!frame->outer.via && calls_onward(outer.mechanism))
            outer.via = NULL;
        around[stack] = frame->outer.caller ? frame->outer : join(frame->outer, outer);
    }
    ARRAY_FREE(frames);
    free(by_version);
    free(around);
    return charges;
}
