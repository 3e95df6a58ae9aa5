// A small runtime with the names of IL2CPP's. It needs no header and no library.
#pragma once

#define IL2CPP_FORCE_INLINE static inline __attribute__((always_inline))
#define IL2CPP_NO_INLINE __attribute__((noinline))
#define IL2CPP_EXTERN_C extern "C"

struct MethodInfo;

struct VirtualInvokeData {
    void (*methodPtr)();
    const MethodInfo *method;
};

struct RuntimeClass {
    int cctor_finished;
    int instance_size;
    void *static_fields;
    RuntimeClass **rgctx_data;
    VirtualInvokeData vtable[8];
};

struct MethodInfo {
    RuntimeClass *klass;
};

struct RuntimeObject {
    RuntimeClass *klass;
};

RuntimeObject *il2cpp_codegen_object_new(RuntimeClass *klass);
void il2cpp_codegen_runtime_class_init(RuntimeClass *klass);
void Il2CppCodeGenWriteBarrier(void **target);
[[noreturn]] void il2cpp_codegen_raise_null_reference_exception();

IL2CPP_FORCE_INLINE void NullCheck(void *object)
{
    if (!object)
        il2cpp_codegen_raise_null_reference_exception();
}

IL2CPP_FORCE_INLINE void il2cpp_codegen_runtime_class_init_inline(RuntimeClass *klass)
{
    if (!klass->cctor_finished)
        il2cpp_codegen_runtime_class_init(klass);
}

IL2CPP_FORCE_INLINE RuntimeClass *il2cpp_rgctx_data(const MethodInfo *method, int index)
{
    return method->klass->rgctx_data[index];
}

IL2CPP_FORCE_INLINE const VirtualInvokeData &
il2cpp_codegen_get_virtual_invoke_data(int slot, const RuntimeObject *object)
{
    return object->klass->vtable[slot];
}

template <typename R, typename T1> struct VirtualFuncInvoker1 {
    IL2CPP_FORCE_INLINE R Invoke(int slot, RuntimeObject *object, T1 p1)
    {
        const VirtualInvokeData &data = il2cpp_codegen_get_virtual_invoke_data(slot, object);
        return ((R(*)(RuntimeObject *, T1, const MethodInfo *))data.methodPtr)(object, p1,
                                                                               data.method);
    }
};
