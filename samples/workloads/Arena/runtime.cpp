#include "il2cpp-codegen.h"

static char heap[1 << 16];
static unsigned heap_used;
static volatile char dirty_pages[256];

extern "C" IL2CPP_NO_INLINE void *GC_malloc_kind(unsigned size)
{
    heap_used = (heap_used + size) % (sizeof heap - 256);
    for (unsigned i = 0; i < size; i++)
        ((volatile char *)heap)[heap_used + i] = 0;
    return heap + heap_used;
}

RuntimeObject *il2cpp_codegen_object_new(RuntimeClass *klass)
{
    RuntimeObject *object = (RuntimeObject *)GC_malloc_kind(klass->instance_size);
    object->klass = klass;
    return object;
}

void il2cpp_codegen_runtime_class_init(RuntimeClass *klass)
{
    klass->cctor_finished = 1;
}

void Il2CppCodeGenWriteBarrier(void **target)
{
    dirty_pages[(__UINTPTR_TYPE__)target >> 12 & 255] = 1;
}

void il2cpp_codegen_raise_null_reference_exception()
{
    __builtin_trap();
}
