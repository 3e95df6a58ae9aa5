#include "model/coverage/reasons.h"

#include "model/core/sort.h"
#include "model/coverage/instruction_sets.h"
#include "model/pgo/names.h"

/* A few methods may each have a reason of their own. */
enum { FEWEST_TO_DOUBT_AN_IMAGE = 4 };

#define FIRST_KINDS (KIND_BIT(CODE_TIER0) | KIND_BIT(CODE_TIER0_INSTRUMENTED))

typedef struct {
    const ModuleImages *images;
    const Trace *trace;
    MethodId id;
    const Method *method;
    const Module *module; /* this and the next are NULL when no event gives it */
    const ModuleImage *image;
    const AssemblyCode *code; /* may be NULL */
    KindSet kinds;            /* at any time */
} MethodFacts;

static Reason known(ReasonKind kind)
{
    return (Reason){.kind = kind};
}

static Reason guessed(ReasonKind kind)
{
    return (Reason){kind, .is_guess = true};
}

static InstructionSets doubted(const ModuleImages *images, InstructionSets assumed)
{
    return instruction_sets_that_vary((InstructionSets){assumed.present & ~images->held.present,
                                                        assumed.absent & ~images->held.absent});
}

static Reason of_image_in_use(const ModuleImages *images, const ModuleImage *image)
{
    if (image->bound || !coverage_shows_all_r2r(images->coverage))
        return known(REASON_NONE);
    if (!image->code)
        return image->passed_over >= FEWEST_TO_DOUBT_AN_IMAGE
                   ? guessed(REASON_IMAGE_INSTRUCTION_SET)
                   : known(REASON_NONE);
    Reason reason = {REASON_IMAGE_INSTRUCTION_SET,
                     .doubted = doubted(images, image->code->assumes)};
    for (size_t i = 0; instruction_sets_any(reason.doubted) && i < image->methods.count; i++)
        if (!images->coverage->trace->methods.items[image->methods.items[i]].r2r_rejected &&
            module_images_entry(images, image->methods.items[i], 0))
            return reason;
    return known(REASON_NONE);
}

static Reason of_module(const ModuleImages *images, uint32_t index)
{
    const Trace *trace = images->coverage->trace;
    const Module *module = &trace->modules.items[index];
    const ModuleImage *image = &images->modules[index];
    const AssemblyCode *code = image->code;
    if (module->r2r)
        return of_image_in_use(images, image);
    /* Runtimes before .NET 5 may leave the flag out. */
    if (image->bound || image->has_ngen || module->dynamic)
        return known(REASON_NONE);
    Answer off = images->runs_without_r2r[module->process];
    if (off == ANSWER_YES)
        return known(REASON_SWITCHED_OFF);
    if (off && (!code || code->state != IMAGE_IL_ONLY))
        return guessed(REASON_SWITCHED_OFF);
    if (!code)
        return guessed(image->is_of_framework ? REASON_IMAGE_NOT_LOADED : REASON_IL_ONLY);
    if (code->state == IMAGE_IL_ONLY)
        return known(REASON_IL_ONLY);
    if (module_images_runtime_loads(trace, module->process, code->format) == ANSWER_NO)
        return known(REASON_OTHER_RUNTIME);
    return guessed(code->state == IMAGE_LACKS_COMPOSITE ? REASON_NO_COMPOSITE
                                                        : REASON_IMAGE_NOT_LOADED);
}

static bool surely_had_none(const MethodFacts *facts)
{
    const Method *method = facts->method;
    return method->failed_lookups || method->r2r_rejected || method->dynamic ||
           (facts->module && (!facts->module->r2r || facts->kinds & FIRST_KINDS ||
                              coverage_shows_all_r2r(facts->images->coverage)));
}

static bool names_vectors(const MethodFacts *facts)
{
    Slice type = traced_method_type(facts->trace, facts->method);
    return slice_find(type, "System.Runtime.Intrinsics.") < type.len ||
           slice_find(type, "System.Numerics.Vector`1") < type.len;
}

/* `is_rejected` is MAYBE when the image has code for the method's name, which may be that of
 * another instantiation. */
static Reason of_rejected(const MethodFacts *facts, Answer is_rejected)
{
    Reason reason = {REASON_REJECTED, .is_guess = is_rejected != ANSWER_YES};
    bool checks_others = false;
    const CompiledMethod *entry = NULL;
    size_t count = 0;
    for (; (entry = module_images_entry(facts->images, facts->id, count)); count++) {
        InstructionSets sets = doubted(facts->images, entry->assumes);
        reason.doubted.present |= sets.present;
        reason.doubted.absent |= sets.absent;
        checks_others |= entry->checks_others;
    }
    if (!count)
        return names_vectors(facts) ? guessed(REASON_INSTRUCTION_SET)
               : facts->code        ? reason
                                    : known(REASON_REJECTED_UNREAD);
    if (instruction_sets_any(reason.doubted)) {
        reason.kind = REASON_INSTRUCTION_SET;
        /* The layout of Vector<T> is among what such code checks. */
        reason.is_guess |= checks_others && !instruction_sets_vector_bits(reason.doubted);
    } else if (checks_others) {
        reason.kind = REASON_CHANGED_DEPENDENCY;
    }
    return reason;
}

static bool is_primitive(Slice type)
{
    static const char *const names[] = {"__Canon", "Boolean", "Char",   "SByte",  "Byte",
                                        "Int16",   "UInt16",  "Int32",  "UInt32", "Int64",
                                        "UInt64",  "Single",  "Double", "IntPtr", "UIntPtr"};
    bool is_of_system = slice_take_prefix(&type, "System.");
    for (size_t i = 0; is_of_system && i < COUNT_OF(names); i++)
        if (slice_is(type, names[i]))
            return true;
    return false;
}

/* Code is shared between classes, so an argument that is named is a struct. */
static Answer has_foreign_argument(const MethodFacts *facts)
{
    Slice type = traced_method_type(facts->trace, facts->method);
    const AssemblyCode *code = facts->code;
    for (Slice rest = slice_from(type, slice_find(type, "[")); rest.len;) {
        Slice argument = profile_take_type_name(&rest);
        if (!argument.len || is_primitive(argument))
            continue;
        if (code && !code->has_type(code, argument))
            return code->shares_bubble ? ANSWER_MAYBE : ANSWER_YES;
        if (!code && method_name_is_of_framework(argument) != method_name_is_of_framework(type))
            return ANSWER_MAYBE;
    }
    /* The runtime looks in a second image when an argument is of another assembly. */
    return facts->method->failed_lookups > 1 ? ANSWER_MAYBE : ANSWER_NO;
}

static Reason of_instantiation(const MethodFacts *facts)
{
    Answer foreign = has_foreign_argument(facts);
    if (foreign)
        return (Reason){REASON_VERSION_BUBBLE, .is_guess = foreign != ANSWER_YES};
    bool is_lacking = facts->method->failed_lookups ||
                      (facts->code && !module_images_entry(facts->images, facts->id, 0));
    return (Reason){REASON_INSTANTIATION, .is_guess = !is_lacking};
}

static Reason of_obstacle(const MethodFacts *facts)
{
    static const ReasonKind kinds[] = {
        [OBSTACLE_NO_IL] = REASON_NO_IL,
        [OBSTACLE_AGGRESSIVE_OPTIMIZATION] = REASON_AGGRESSIVE_OPTIMIZATION,
        [OBSTACLE_BYPASS_ATTRIBUTE] = REASON_BYPASSED,
        [OBSTACLE_INSTRUCTION_SET_ATTRIBUTE] = REASON_USES_VECTORS,
        [OBSTACLE_ALWAYS_THROWS] = REASON_ALWAYS_THROWS,
        [OBSTACLE_SYNCHRONIZED] = REASON_SYNCHRONIZED,
        [OBSTACLE_TAIL_CALL] = REASON_TAIL_CALL,
        [OBSTACLE_PASSES_VECTOR] = REASON_PASSES_VECTOR,
        [OBSTACLE_USES_VECTORS] = REASON_USES_VECTORS,
    };
    const AssemblyCode *code = facts->code;
    const Method *method = facts->method;
    Obstacle obstacle = code ? code->define(code, method->token).obstacle : OBSTACLE_NONE;
    if (obstacle && obstacle < OBSTACLE_TAIL_CALL)
        return known(kinds[obstacle]);
    /* An image that has the core library in its bubble may pass them. */
    if (assembly_code_passes_vector(names_slice(facts->trace->names, method->raw_name)))
        return (Reason){REASON_PASSES_VECTOR,
                        .is_guess = !code || code->shares_bubble ||
                                    code->has_type(code, slice_of("System.Object"))};
    if (names_vectors(facts))
        return guessed(REASON_USES_VECTORS);
    bool other_instance_has_code = false;
    size_t count = 0;
    const CompiledMethod *run = code ? assembly_code_of_token(code, method->token, &count) : NULL;
    for (size_t i = 0; i < count; i++)
        other_instance_has_code |= run[i].address != 0;
    return other_instance_has_code ? known(REASON_NONE) : guessed(kinds[obstacle]);
}

/* With tiering on, nearly nothing else is optimised at once. .NET 8 calls that Tier-1. */
static bool skipped_tiers(const MethodFacts *facts)
{
    return facts->images->is_tiered &&
           (facts->kinds == KIND_BIT(CODE_OPTIMIZED) || facts->kinds == KIND_BIT(CODE_TIER1));
}

static Reason of_method_in_used_image(const MethodFacts *facts)
{
    const Method *method = facts->method;
    bool is_instantiation = traced_method_is_instantiation(facts->trace, method);
    if (method->r2r_rejected)
        return of_rejected(facts, ANSWER_YES);
    /* Only the event of a first compilation tells of a rejection. */
    const CodeVersion *first = &facts->trace->versions.items[method->first_version];
    const CompiledMethod *entry = module_images_entry(facts->images, facts->id, 0);
    if (entry) {
        Reason rejected = of_rejected(facts, entry->names.arguments ? ANSWER_MAYBE : ANSWER_YES);
        bool was_announced = first->evidence & EVIDENCE_LOAD;
        rejected.is_guess |= was_announced;
        /* Structs of two assemblies can have one name, so an entry may be a namesake's. */
        if (!is_instantiation || (!was_announced && rejected.kind != REASON_REJECTED))
            return rejected;
    }
    Reason obstacle = of_obstacle(facts);
    if (obstacle.kind && (!obstacle.is_guess || !is_instantiation || !has_foreign_argument(facts)))
        return obstacle;
    if (is_instantiation)
        return of_instantiation(facts);
    if (facts->code)
        return known(facts->code->is_partial ? REASON_PARTIAL_IMAGE : REASON_LEFT_OUT);
    return skipped_tiers(facts) ? guessed(REASON_AGGRESSIVE_OPTIMIZATION) : known(REASON_UNREAD);
}

static Reason find_reason(const MethodFacts *facts)
{
    const Method *method = facts->method;
    Slice name = names_slice(facts->trace->names, method->name);
    Slice member = slice_from(name, method->parts.member);
    if (method->dynamic && slice_starts(member, "IL_STUB_"))
        return known(slice_starts(member, "IL_STUB_PInvoke") ? REASON_MARSHALLING_STUB
                                                             : REASON_STUB);
    if (method->dynamic || (facts->module && facts->module->dynamic))
        return known(REASON_DYNAMIC);
    if (method->first_version == NO_ID)
        return coverage_shows_all_r2r(facts->images->coverage) ? guessed(REASON_NO_IL)
                                                               : known(REASON_UNREAD);
    Reason whole =
        facts->module ? of_module(facts->images, method->module_number - 1) : known(REASON_NONE);
    return whole.kind ? whole : of_method_in_used_image(facts);
}

static Reason in_module(Reason reason, const ModuleImages *images, uint32_t index)
{
    const Trace *trace = images->coverage->trace;
    reason.assembly = trace_text(trace, trace->modules.items[index].name);
    reason.is_of_framework = images->modules[index].is_of_framework;
    return reason;
}

Reason reason_of_method(const ModuleImages *images, MethodId method)
{
    const Trace *trace = images->coverage->trace;
    const Method *own = &trace->methods.items[method];
    MethodFacts facts = {images, trace, method, own, .module = trace_module_of(trace, own)};
    for (VersionId id = own->first_version; id != NO_ID; id = trace->versions.items[id].next)
        facts.kinds |= KIND_BIT(trace->versions.items[id].kind);
    if (facts.module) {
        facts.image = &images->modules[own->module_number - 1];
        facts.code = facts.image->code;
    }
    RuntimeKind runtime = trace->processes.items[own->process].runtime;
    if (own->kind != METHOD_MANAGED || facts.kinds & PRECOMPILED_KINDS ||
        (runtime != RUNTIME_CORECLR && runtime != RUNTIME_UNKNOWN) || !surely_had_none(&facts))
        return known(REASON_NONE);
    Reason reason = find_reason(&facts);
    reason.assembly = "its assembly";
    return facts.module ? in_module(reason, images, own->module_number - 1) : reason;
}

static int by_methods(const void *a, const void *b)
{
    const UnusedImage *left = a;
    const UnusedImage *right = b;
    return left->methods != right->methods ? COMPARE(right->methods, left->methods)
                                           : COMPARE(left->module, right->module);
}

void reason_list_unused_images(const ModuleImages *images, UnusedImages *out)
{
    const Coverage *coverage = images->coverage;
    const Trace *trace = coverage->trace;
    size_t first = out->count;
    for (uint32_t index = 0; index < trace->modules.count; index++) {
        const ModuleImage *image = &images->modules[index];
        RuntimeKind runtime = trace->processes.items[trace->modules.items[index].process].runtime;
        if (!image->without_r2r || runtime != RUNTIME_CORECLR)
            continue;
        UnusedImage unused = {index, in_module(of_module(images, index), images, index),
                              .methods = image->without_r2r};
        bool has_code = image->code ? image->code->state != IMAGE_IL_ONLY
                                    : image->is_of_framework || trace->modules.items[index].r2r;
        for (size_t i = 0; i < image->methods.count; i++)
            unused.self += coverage->methods[image->methods.items[i]].self;
        if (unused.reason.kind > REASON_IL_ONLY && has_code)
            ARRAY_PUSH(*out, unused);
    }
    if (out->count > first)
        qsort(out->items + first, out->count - first, sizeof *out->items, by_methods);
}
