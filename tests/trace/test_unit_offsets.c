#include "tests/support/unit.h"

#include "loaders/clr/address_space.h"

static void add_code(Trace *trace, AddressSpace *space, const char *name, uint64_t start)
{
    Method method = trace_spell_plain(trace, slice_of(name), METHOD_MANAGED);
    CodeVersion code = {trace_add_method(trace, method), .start = start, .size = 0x100};
    ARRAY_PUSH(space->layers[LAYER_RUNTIME],
               (CodeRange){0, trace_add_version(trace, code), start, start + code.size,
                           .from = TIME_UNKNOWN, .until = TIME_NEVER});
}

static void samples_share_a_stack_and_keep_their_own_offsets(void **state)
{
    Names *names = names_new();
    Trace *trace = trace_new(names);
    uint32_t thread = trace_thread(trace, trace_process(trace, 1), 1);
    AddressSpace space = {0};
    add_code(trace, &space, "Leaf", 0x1000);
    add_code(trace, &space, "Caller", 0x2000);
    code_map_seal(&space.layers[LAYER_RUNTIME]);
    RawStacks raw = {trace->stacks.addresses = names_new(), .pointer_size = 8};
    trace->stacks.address_size = 8;
    const uint64_t recorded[][4] = {{0x1004, 0x9000, 0x2010, ADDRESS_OF_CUT},
                                    {0x1008, 0x9000, 0x2020, ADDRESS_OF_CUT}};
    Samples *samples = &trace->ranked->samples;
    for (size_t i = 0; i < COUNT_OF(recorded); i++) {
        Slice bytes = {(const char *)recorded[i], sizeof recorded[i]};
        samples_add(samples, (Sample){0, thread, names_intern(raw.bytes, bytes), SAMPLE_RUNNING});
    }
    address_space_resolve_samples(&space, &raw, trace, samples);
    assert_int_equal(samples->stack[0], samples->stack[1]);

    IdList offsets = {0};
    trace_frame_offsets(trace, samples->stack[1], samples->addresses[1], &offsets);
    const uint32_t expected[] = {0x8, NO_ID, 0x20, NO_ID};
    assert_int_equal(offsets.count, COUNT_OF(expected));
    assert_memory_equal(offsets.items, expected, sizeof expected);

    StackId callers = trace->stacks.nodes.items[samples->stack[0]].caller;
    trace_frame_offsets(trace, callers, samples->addresses[0], &offsets);
    assert_int_equal(offsets.count, 3);
    assert_int_equal(offsets.items[1], 0x10);

    ARRAY_FREE(offsets);
    address_space_free(&space);
    trace_free(trace);
    names_free(names);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(samples_share_a_stack_and_keep_their_own_offsets)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
