#include "loaders/clr/address_space.h"

#include "model/native/frames.h"

enum { REMEMBERED_ADDRESSES = 1 << 12 };

typedef struct {
    uint64_t address;
    uint32_t process;
    uint32_t answer;
    bool is_return;
    Validity validity; /* empty while the slot is unused */
} Remembered;

struct StackResolver {
    const AddressSpace *space;
    const RawStacks *raw;
    Trace *trace;
    Remembered *addresses, *stacks;
};

void address_space_free(AddressSpace *space)
{
    for (size_t layer = 0; layer < LAYER_COUNT; layer++)
        ARRAY_FREE(space->layers[layer]);
    ARRAY_FREE(space->images);
    ARRAY_FREE(space->elf_images);
    map_free(&space->first_module_by_process);
    ARRAY_FREE(space->nameless_by_image);
}

void address_space_add_image(AddressSpace *space, Trace *trace, uint32_t image, uint32_t process,
                             Validity mapped)
{
    const NativeImage *file = &trace->native.images.items[image];
    ARRAY_PUSH(space->images, (CodeRange){.process = process,
                                          .version = image,
                                          .start = file->base,
                                          .end = file->base + file->size,
                                          .from = mapped.from,
                                          .until = mapped.until,
                                          .from_is_hint = true});
    while (space->nameless_by_image.count <= image) {
        NameId name = trace->native.images.items[space->nameless_by_image.count].name;
        ARRAY_PUSH(space->nameless_by_image,
                   trace_unresolved_frame(trace, space->kernel_process, name));
    }
}

static bool in_kernel(const AddressSpace *space, uint64_t address)
{
    return space->kernel_from && address >= space->kernel_from;
}

static uint32_t find_image(const AddressSpace *space, uint32_t process, uint64_t address,
                           int64_t time, Validity *validity)
{
    uint32_t image = code_map_find(&space->images, process, address, time, validity);
    return image == NO_ID && in_kernel(space, address)
               ? code_map_find(&space->images, space->kernel_process, address, time, validity)
               : image;
}

VersionId address_space_find(const AddressSpace *space, uint32_t process, uint64_t address,
                             int64_t time, Validity *validity)
{
    VersionId version = NO_ID;
    for (size_t layer = 0; layer < LAYER_COUNT && version == NO_ID; layer++)
        version = code_map_find(&space->layers[layer], process, address, time, validity);
    return version;
}

static bool still_holds(const Remembered *known, uint32_t process, int64_t time)
{
    return known->process == process && time >= known->validity.from &&
           time < known->validity.until;
}

static const Remembered *resolve_address(StackResolver *resolver, uint32_t process,
                                         uint64_t address, bool is_return, int64_t time)
{
    const AddressSpace *space = resolver->space;
    Remembered *known = &resolver->addresses[(address ^ address >> 12) % REMEMBERED_ADDRESSES];
    if (known->address == address && known->is_return == is_return &&
        still_holds(known, process, time))
        return known;
    *known = (Remembered){address, process, NO_ID, is_return, ALWAYS_VALID};
    known->answer = address_space_find(space, process, address, time, &known->validity);
    if (known->answer != NO_ID) {
        const Method *method = trace_method_of(resolver->trace, known->answer);
        uint32_t elf =
            method->kind == METHOD_UNRESOLVED || method->is_stripped
                ? code_map_find(&space->elf_images, process, address, time, &known->validity)
                : NO_ID;
        if (elf != NO_ID && native_name_at(resolver->trace, elf, address - is_return))
            known->answer = native_frame(resolver->trace, process, elf, address, is_return);
        return known;
    }
    uint32_t image = find_image(space, process, address, time, &known->validity);
    known->answer = image == NO_ID
                        ? trace_unresolved_frame(resolver->trace, process, 0)
                        : native_frame(resolver->trace, process, image, address, is_return);
    return known;
}

static bool stops_short(StackResolver *resolver, uint32_t process, uint64_t outermost, int64_t time)
{
    const AddressSpace *space = resolver->space;
    NameId first = map_get(&space->first_module_by_process, process);
    if (first == NO_ID || in_kernel(space, outermost))
        return false;
    Validity unused = ALWAYS_VALID;
    uint32_t image = find_image(space, process, outermost, time, &unused);
    return image == NO_ID || resolver->trace->native.images.items[image].name != first;
}

static Remembered resolve_stack(StackResolver *resolver, uint32_t raw_id, uint32_t process,
                                int64_t time)
{
    const RawStacks *raw = resolver->raw;
    Trace *trace = resolver->trace;
    Slice addresses = names_slice(raw->bytes, raw_id);
    size_t depth = addresses.len / raw->pointer_size;
    Remembered stack = {.process = process, .answer = EMPTY_STACK, .validity = ALWAYS_VALID};
    uint64_t outermost = depth ? stack_address_at(addresses, depth - 1, raw->pointer_size) : 0;
    bool says_cut = depth > 1 && outermost == ADDRESS_OF_CUT;
    if (depth == 0 || depth == raw->frame_limit || says_cut ||
        stops_short(resolver, process, outermost, time)) {
        VersionId marker =
            trace_marker_frame(trace, process, depth ? MARKER_CUT_STACK : MARKER_NO_STACK);
        depth -= says_cut;
        stack.answer = stacks_push(&trace->stacks, EMPTY_STACK, marker);
    }
    while (depth-- > 0) {
        /* Where a thread entered the kernel, it was interrupted rather than made a call. */
        uint64_t address = stack_address_at(addresses, depth, raw->pointer_size);
        bool is_return =
            depth && in_kernel(resolver->space, address) ==
                         in_kernel(resolver->space,
                                   stack_address_at(addresses, depth - 1, raw->pointer_size));
        const Remembered *frame = resolve_address(resolver, process, address, is_return, time);
        stack.validity.from = MAX(stack.validity.from, frame->validity.from);
        stack.validity.until = MIN(stack.validity.until, frame->validity.until);
        stack.answer = stacks_push(&trace->stacks, stack.answer, frame->answer);
    }
    return stack;
}

StackResolver *stack_resolver_new(const AddressSpace *space, const RawStacks *raw, Trace *trace)
{
    StackResolver *resolver = xmalloc(1, sizeof *resolver);
    *resolver =
        (StackResolver){space, raw, trace, xcalloc(REMEMBERED_ADDRESSES, sizeof(Remembered)),
                        xcalloc(names_count(raw->bytes), sizeof(Remembered))};
    return resolver;
}

void stack_resolver_free(StackResolver *resolver)
{
    free(resolver->stacks);
    free(resolver->addresses);
    free(resolver);
}

static uint32_t raw_id_of(const RawStacks *raw, uint32_t stack)
{
    return raw->late_ids ? raw->late_ids[stack] : stack;
}

static inline StackId remembered_stack(StackResolver *resolver, uint32_t raw_id, uint32_t process,
                                       int64_t time)
{
    Remembered *known = &resolver->stacks[raw_id];
    if (!still_holds(known, process, time))
        *known = resolve_stack(resolver, raw_id, process, time);
    return known->answer;
}

StackId stack_resolver_stack(StackResolver *resolver, uint32_t stack, uint32_t process,
                             int64_t time)
{
    return remembered_stack(resolver, raw_id_of(resolver->raw, stack), process, time);
}

VersionId stack_resolver_code(const StackResolver *resolver, uint32_t process, uint64_t address,
                              int64_t time)
{
    return address_space_find(resolver->space, process, address, time, &ALWAYS_VALID);
}

VersionId stack_resolver_leaf(StackResolver *resolver, uint32_t stack, uint32_t process,
                              int64_t time)
{
    const RawStacks *raw = resolver->raw;
    Slice addresses = names_slice(raw->bytes, raw_id_of(raw, stack));
    Validity unused = ALWAYS_VALID;
    return addresses.len < raw->pointer_size
               ? NO_ID
               : address_space_find(resolver->space, process,
                                    stack_address_at(addresses, 0, raw->pointer_size), time,
                                    &unused);
}

void address_space_resolve_samples(const AddressSpace *space, const RawStacks *raw, Trace *trace,
                                   Samples *samples)
{
    if (!samples->count)
        return;
    StackResolver *resolver = stack_resolver_new(space, raw, trace);
    samples->addresses = column_grow(NULL, 0, samples->capacity * sizeof *samples->addresses);
    FOR_EACH_SAMPLE (sample, samples) {
        uint32_t raw_id = samples->addresses[sample.index] = raw_id_of(raw, sample.stack);
        samples->stack[sample.index] = remembered_stack(
            resolver, raw_id, trace->threads.items[sample.thread].process, sample.time);
    }
    stack_resolver_free(resolver);
}

void address_space_resolve_frames(const AddressSpace *space, const RawStacks *raw, uint32_t stack,
                                  uint32_t process, int64_t time, EventFrames *out)
{
    Slice addresses = names_slice(raw->bytes, stack);
    for (size_t i = 0; i < addresses.len / raw->pointer_size; i++) {
        Validity validity = ALWAYS_VALID;
        uint64_t address = stack_address_at(addresses, i, raw->pointer_size);
        VersionId version = address_space_find(space, process, address, time, &validity);
        uint32_t image = find_image(space, process, address, time, &validity);
        if (version == NO_ID && image != NO_ID)
            version = space->nameless_by_image.items[image];
        if (address != ADDRESS_OF_CUT)
            ARRAY_PUSH(*out, (EventFrame){address, version, image});
    }
}
