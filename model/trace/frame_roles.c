#include "model/trace/frame_roles.h"

/* Waits are listed for exports, which have only names, and for the spinning that precedes a block.
 * Each entry is a type and the start of a member's name. */
static const struct {
    const char *type, *member;
    FrameRole role;
} known[] = {
    {"System.Threading.Thread", "PollGC", FRAME_GC_POLL},
    {"System.Threading.Thread", "FastPollGC", FRAME_GC_POLL},
    {"System.Buffer", "_Memmove", FRAME_SHORT_CALL},
    {"System.Buffer", "MemmoveInternal", FRAME_SHORT_CALL},
    {"System.Buffer", "_ZeroMemory", FRAME_SHORT_CALL},
    {"System.Buffer", "ZeroMemoryInternal", FRAME_SHORT_CALL},
    {"System.Buffer", "BulkMoveWithWriteBarrier", FRAME_SHORT_CALL},
    {"System.SpanHelpers", "MemmoveNative", FRAME_SHORT_CALL},
    {"System.SpanHelpers", "ZeroMemoryNative", FRAME_SHORT_CALL},
    {"System.Threading.Thread", "Sleep", FRAME_WAIT},
    {"System.Threading.Thread", "UninterruptibleSleep", FRAME_WAIT},
    {"System.Threading.Thread", "Join", FRAME_WAIT},
    {"System.Threading.Monitor", "Wait", FRAME_WAIT},
    {"System.Threading.Monitor", "ObjWait", FRAME_WAIT},
    {"System.Threading.Monitor", "Enter_Slowpath", FRAME_WAIT},
    {"System.Threading.Monitor", "TryEnter_Slowpath", FRAME_WAIT},
    {"System.Threading.Monitor", "ReliableEnter", FRAME_WAIT},
    {"System.Threading.WaitHandle", "Wait", FRAME_WAIT},
    {"System.Threading.WaitHandle", "SignalAndWait", FRAME_WAIT},
    {"System.Threading.WaitSubsystem", "Wait", FRAME_WAIT},
    {"System.Threading.WaitSubsystem", "SignalAndWait", FRAME_WAIT},
    {"System.Threading.WaitSubsystem", "Sleep", FRAME_WAIT},
    {"System.Threading.WaitSubsystem", "UninterruptibleSleep", FRAME_WAIT},
    {"System.Threading.WaitSubsystem.ThreadWaitInfo", "Wait", FRAME_SPIN},
    {"System.Threading.WaitSubsystem.ThreadWaitInfo", "Sleep", FRAME_WAIT},
    {"System.Threading.WaitSubsystem.ThreadWaitInfo", "UninterruptibleSleep", FRAME_WAIT},
    {"System.Threading.LowLevelThreadBlocker", "Wait", FRAME_WAIT},
    {"System.Threading.LowLevelThreadBlocker", "TimedWait", FRAME_WAIT},
    {"System.Threading.ManualResetEventSlim", "Wait", FRAME_WAIT},
    {"System.Threading.SemaphoreSlim", "Wait", FRAME_WAIT},
    {"System.Threading.LowLevelLifoSemaphore", "Wait", FRAME_WAIT},
    {"System.Threading.LowLevelLifoSemaphore", "Block", FRAME_WAIT},
    {"System.Threading.LowLevelSpinWaiter", "Wait", FRAME_WAIT},
    {"System.Threading.LowLevelMonitor", "Wait", FRAME_WAIT},
    {"System.Threading.PortableThreadPool.IOCompletionPoller", "Poll", FRAME_WAIT},
    {"System.GC", "WaitForPendingFinalizers", FRAME_WAIT},
    {"System.GC", "_WaitForPendingFinalizers", FRAME_WAIT},
    {"System.Net.Sockets.SocketAsyncEngine", "EventLoop", FRAME_WAIT},
    {"System.IO.FileSystemWatcher.RunningInstance", "TryReadEvent", FRAME_WAIT},
    {"System.IO.FileSystemWatcher.RunningInstance.StaticWatcherRunLoopManager",
     "WatchForFileSystemEvents", FRAME_WAIT},
    {"System.IO.StdInReader", "ReadStdin", FRAME_WAIT},
    {"System.IO.StdInReader", "ReadKey", FRAME_WAIT},
    {"System.IO.StdInReader", "AppendExtraBuffer", FRAME_WAIT},
    {"Interop.Sys", "WaitForSocketEvents", FRAME_WAIT},
    {"Interop.Sys", "LowLevelMonitor_Wait", FRAME_WAIT},
    {"Interop.Sys", "LowLevelMonitor_TimedWait", FRAME_WAIT},
    {"Interop.Sys", "LowLevelFutex_Wait", FRAME_WAIT},
    {"Interop.Sys", "Poll", FRAME_WAIT},
    {"Interop.Sys", "ReadStdin", FRAME_WAIT},
    {"Interop.Kernel32", "GetQueuedCompletionStatus", FRAME_WAIT},
    {"Interop.Kernel32", "WaitFor", FRAME_WAIT},
    {"Interop.Kernel32", "Sleep", FRAME_WAIT},
    {"Interop.Kernel32", "ReadConsole", FRAME_WAIT},
};

FrameRole frame_role(const Trace *trace, const Method *method)
{
    if (method->kind != METHOD_MANAGED || method->parts.member == 0)
        return FRAME_WORK;
    Slice name = names_slice(trace->names, method->name);
    Slice type = slice_until(name, method->parts.member - 1U);
    Slice member = slice_from(name, method->parts.member);
    while (slice_starts(member, "<")) /* <Wait>g____PInvoke|24_0 */
        member = slice_from(member, 1);
    if (slice_ends(slice_until(member, slice_find(member, "(")), "Async"))
        return FRAME_WORK; /* WaitAsync returns a task, and never blocks */
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (slice_is(type, known[i].type) && slice_starts(member, known[i].member))
            return known[i].role;
    bool calls_native = slice_is(type, "Interop") || slice_starts(type, "Interop.") ||
                        slice_find(member, "PInvoke") < member.len;
    return calls_native ? FRAME_PINVOKE : FRAME_WORK;
}

bool frame_is_async_plumbing(const Trace *trace, const Method *method)
{
    static const char *const starts[] = {
        "Runtime.CompilerServices.Async",
        "Runtime.CompilerServices.PoolingAsync",
        "Runtime.CompilerServices.TaskAwaiter.<>c",
        "Runtime.CompilerServices.YieldAwaitable.YieldAwaiter.<>c",
        "Runtime.CompilerServices.YieldAwaitable.YieldAwaiter.RunAction",
        "Threading.ExecutionContext.Run",
        "Threading.QueueUserWorkItemCallback",
        "Threading.ThreadPool.<>c",
        "Threading.Tasks.AwaitTaskContinuation.",
        "Threading.Tasks.UnwrapPromise<",
        "Threading.Tasks.Sources.ManualResetValueTaskSourceCore"};
    static const char *const of_tasks[] = {"RunContinuations", "Finish",      "TrySet",
                                           "Execute",          "InnerInvoke", "<.cctor>b__"};
    Slice name = names_slice(trace->names, method->name);
    if (method->kind != METHOD_MANAGED || !slice_starts(name, "System."))
        return false;
    Slice rest = slice_from(name, strlen("System."));
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (slice_starts(rest, starts[i]))
            return true;
    bool is_of_task =
        slice_starts(rest, "Threading.Tasks.Task.") || slice_starts(rest, "Threading.Tasks.Task<");
    for (size_t i = 0; is_of_task && i < COUNT_OF(of_tasks); i++)
        if (slice_starts(slice_from(name, method->parts.member), of_tasks[i]))
            return true;
    return false;
}

bool frame_is_request_pipeline(const Trace *trace, const Method *method)
{
    static const char *const steps[] = {"Middleware.Invoke",
                                        "Middleware.<Invoke",
                                        "MiddlewareImpl.Invoke",
                                        "MiddlewareImpl.<Invoke",
                                        "Mvc.Infrastructure.ResourceInvoker.",
                                        "Mvc.Infrastructure.ControllerActionInvoker."};
    Slice name = names_slice(trace->names, method->name);
    for (size_t i = 0; slice_starts(name, "Microsoft.AspNetCore.") && i < COUNT_OF(steps); i++)
        if (slice_find(name, steps[i]) < name.len)
            return true;
    return false;
}

bool frame_is_il_stub(Slice name)
{
    return slice_starts(name, "dynamicClass.IL_STUB_");
}

bool frame_is_native_runtime(const Trace *trace, const Method *method)
{
    Slice module = names_slice(trace->names, method->module);
    module = slice_until(module, slice_find(module, "."));
    return method->kind != METHOD_MANAGED &&
           (slice_is(module, "libcoreclr") || slice_is(module, "coreclr") ||
            slice_is(module, "clr") || slice_is(module, LINKED_RUNTIME));
}

bool frame_takes_lock(Slice name)
{
    static const char *const starts[] = {
        "System.Threading.Monitor.Enter", "System.Threading.Monitor.TryEnter",
        "System.Threading.Monitor.ReliableEnter", "System.Threading.Lock.TryEnterSlow",
        "System.Threading.SpinLock.Continue"};
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (slice_starts(name, starts[i]))
            return true;
    return false;
}
