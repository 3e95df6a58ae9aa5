/* The words for each reason. In them, {assembly} and {processor} stand for the method's. */
#include "model/coverage/instruction_sets.h"
#include "model/coverage/reasons.h"

#define COMPOSITE "publish self-contained with -p:PublishReadyToRunComposite=true"
#define FOR_PROCESSOR                                                                              \
    "compile for the processor that runs it, as with "                                             \
    "-p:PublishReadyToRunCrossgen2ExtraArgs=--instruction-set:native"
#define READ_IMAGE "give --assemblies the files that the program ran from"

typedef struct {
    const char *key, *title, *cause, *remedy;
    const char *framework_remedy; /* where it differs for code that the user does not compile */
} Wording;

static const char as_it_is[] = "the framework is built that way, so no change of yours helps";

static const Wording wordings[REASON_COUNT] = {
    [REASON_IL_ONLY] = {"il_only", "not precompiled", "{assembly} is IL only, not precompiled",
                        "publish with -p:PublishReadyToRun=true, and run the published files"},
    [REASON_SWITCHED_OFF] = {"switched_off", "switched off",
                             "R2R code was switched off for the whole process",
                             "unset DOTNET_ReadyToRun=0, or detach the profiler that refuses it"},
    [REASON_OTHER_RUNTIME] = {"runtime_version", "other runtime",
                              "the R2R code of {assembly} is for another version of the runtime",
                              "publish it for the .NET version that runs it"},
    [REASON_NO_COMPOSITE] = {"image_not_loaded", "image not loaded",
                             "the composite image that holds the R2R code of {assembly} is missing",
                             "deploy the .r2r.dll of the same publish beside it"},
    [REASON_IMAGE_NOT_LOADED] =
        {"image_not_loaded", "image not loaded",
         "{assembly} has R2R code that was switched off for it or could not be loaded",
         "check DOTNET_ReadyToRunExcludeList, that this copy ran, and that it is loaded once, from "
         "a file, and not into a collectible context; DOTNET_ReadyToRunLogFile logs the cause"},
    [REASON_IMAGE_INSTRUCTION_SET] = {"instruction_set", "instruction set",
                                      "no R2R code of {assembly} was used, since it is compiled "
                                      "for {processor}",
                                      FOR_PROCESSOR,
                                      "unset the DOTNET_Enable variables that switch instruction "
                                      "sets off"},
    [REASON_DYNAMIC] = {"dynamic", "dynamic method", "it is a dynamic method, made at run time",
                        "replace the reflection, expression tree or compiled Regex behind it with "
                        "a source generator or ordinary code"},
    [REASON_STUB] = {"stub", "stub", "it is a stub that the runtime makes",
                     "no change helps, short of avoiding that kind of call"},
    [REASON_MARSHALLING_STUB] = {"stub", "stub", "it is a marshalling stub that the runtime makes",
                                 "use [LibraryImport] in place of [DllImport]", as_it_is},
    [REASON_NO_IL] = {"stub", "stub",
                      "it has no IL, like a P/Invoke or an accessor, so the runtime makes a stub "
                      "for it",
                      "for a P/Invoke, use [LibraryImport] in place of [DllImport]", as_it_is},
    [REASON_AGGRESSIVE_OPTIMIZATION] = {"aggressive_optimization", "AggressiveOpt",
                                        "it is marked AggressiveOptimization, which crossgen2 "
                                        "leaves to the JIT",
                                        "remove that option from its [MethodImpl]", as_it_is},
    [REASON_BYPASSED] = {"bypassed", "opted out", "it is marked [BypassReadyToRun]",
                         "remove that attribute", as_it_is},
    [REASON_ALWAYS_THROWS] = {"always_throws", "always throws",
                              "it always throws, and crossgen2 skips such methods",
                              "no change is needed unless it runs at startup; then avoid the "
                              "exception"},
    [REASON_SYNCHRONIZED] = {"unsupported", "unsupported IL",
                             "it is static and Synchronized, which crossgen2 cannot compile",
                             "use a lock statement in its place", as_it_is},
    [REASON_TAIL_CALL] = {"unsupported", "unsupported IL",
                          "it makes an explicit tail call, which crossgen2 may not compile",
                          "build without tail calls, in F# with --tailcalls-", as_it_is},
    [REASON_PASSES_VECTOR] =
        {"vector_argument", "vector argument",
         "it passes a SIMD vector or an Int128 by value, and how that is "
         "done may change with the runtime",
         "pass it by reference, also to what it calls; for a vector it is enough to " COMPOSITE,
         as_it_is},
    [REASON_USES_VECTORS] = {"instruction_set", "instruction set",
                             "it uses Vector<T> or other vectors whose code depends on the "
                             "instruction set, which crossgen2 did not know",
                             FOR_PROCESSOR, COMPOSITE ", and " FOR_PROCESSOR},
    [REASON_INSTRUCTION_SET] = {"instruction_set", "instruction set",
                                "the runtime rejected its R2R code, which is compiled for "
                                "{processor}",
                                FOR_PROCESSOR, COMPOSITE ", and " FOR_PROCESSOR},
    [REASON_CHANGED_DEPENDENCY] = {"rejected", "R2R code rejected",
                                   "the runtime rejected its R2R code, since a type or method of "
                                   "another assembly differs from what it was compiled against",
                                   "publish all assemblies again, together"},
    [REASON_REJECTED] = {"rejected", "R2R code rejected",
                         "it was compiled, but the runtime or a profiler rejected its R2R code",
                         "publish all assemblies again, together, and run without a profiler"},
    [REASON_REJECTED_UNREAD] = {"rejected", "R2R code rejected",
                                "it was compiled, but the runtime rejected its R2R code, as it "
                                "does for another instruction set or a changed dependency",
                                "to see which, " READ_IMAGE},
    [REASON_INSTANTIATION] = {"instantiation", "instantiation",
                              "the image of {assembly} lacks this generic instantiation",
                              "use it in precompiled code of that assembly, or give crossgen2 a "
                              "profile that lists it (clrlens pgo --format mibc)",
                              COMPOSITE},
    [REASON_VERSION_BUBBLE] = {"version_bubble", "version bubble",
                               "a type argument is a struct from outside {assembly}.dll, and R2R "
                               "code may depend only on its own assembly (its version bubble)",
                               "use a class or a primitive type as the argument, or " COMPOSITE},
    [REASON_PARTIAL_IMAGE] = {"partial_image", "partial image",
                              "the image of {assembly} has only the methods that its profile lists",
                              "record a profile in which it runs, or compile without --partial"},
    [REASON_LEFT_OUT] = {"unknown", "unknown", "crossgen2 left it out of the image of {assembly}",
                         "run crossgen2 with --verbose, which prints the cause", as_it_is},
    [REASON_UNREAD] = {"unknown", "unknown", "the runtime found no R2R code that it could use",
                       "to see why, " READ_IMAGE},
};

const char *reason_key(ReasonKind kind)
{
    return wordings[kind].key;
}

const char *reason_title(ReasonKind kind)
{
    return wordings[kind].title;
}

void reason_add_cause(const Reason *reason, Text *out)
{
    text_add(out, reason->is_guess ? "probably " : "");
    for (Slice rest = slice_of(wordings[reason->kind].cause); rest.len;) {
        text_add_slice(out, slice_take_until(&rest, "{"));
        if (slice_take_prefix(&rest, "assembly}"))
            text_add(out, reason->assembly);
        else if (slice_take_prefix(&rest, "processor}"))
            instruction_sets_describe(reason->doubted, out);
    }
}

void reason_add_remedy(const Reason *reason, Text *out)
{
    const Wording *wording = &wordings[reason->kind];
    text_add(out, reason->is_of_framework && wording->framework_remedy ? wording->framework_remedy
                                                                       : wording->remedy);
}

void reason_add_both(const Reason *reason, Text *out)
{
    reason_add_cause(reason, out);
    text_add(out, "; ");
    reason_add_remedy(reason, out);
}
