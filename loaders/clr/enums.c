#include "loaders/clr/enums.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "model/core/array.h"

/* The names are TraceEvent's, which PerfView shows. */
static const struct {
    const char *name, *choices;
} runtime_enums[] = {
    {"GcReason", "0=AllocSmall 1=Induced 2=LowMemory 3=Empty 4=AllocLarge 5=OutOfSpaceSOH "
                 "6=OutOfSpaceLOH 7=InducedNotForced 8=Internal 9=InducedLowMemory "
                 "10=InducedCompacting 11=LowMemoryHost 12=PMFullGC 13=LowMemoryHostBlocking "
                 "17=InducedAggressive"},
    {"GcType", "0=NonConcurrentGC 1=BackgroundGC 2=ForegroundGC"},
    {"Suspension", "0=SuspendOther 1=SuspendForGC 2=SuspendForAppDomainShutdown "
                   "3=SuspendForCodePitching 4=SuspendForShutdown 5=SuspendForDebugger "
                   "6=SuspendForGCPrep 7=SuspendForDebuggerSweep"},
    {"Allocation", "0=Small 1=Large 2=Pinned"},
    {"Segment", "0=SmallObjectHeap 1=LargeObjectHeap 2=ReadOnlyHeap 3=PinnedObjectHeap"},
    {"Handle", "0=WeakShort 1=WeakLong 2=Strong 3=Pinned 4=Variable 5=RefCounted 6=Dependent "
               "7=AsyncPinned 8=SizedRef"},
    {"Mechanisms", "&1=Concurrent &2=Compaction &4=Promotion &8=Demotion &0x10=CardBundles"},
    {"PauseMode", "0=Batch 1=Interactive 2=LowLatency 3=SustainedLowLatency 4=NoGC"},
    {"Adjustment", "0=Warmup 1=Initializing 2=RandomMove 3=ClimbingMove 4=ChangePoint "
                   "5=Stabilizing 6=Starvation 7=ThreadTimedOut 8=CooperativeBlocking"},
    {"Contention", "0=Managed 1=Native"},
    {"Wait", "0=Unknown 1=MonitorWait"},
    {"Exception",
     "&1=HasInnerException &2=Nested &4=ReThrown &8=CorruptedState &0x10=CLSCompliant"},
    {"Method", "&1=Dynamic &2=Generic &4=HasSharedGenericCode &8=Jitted &0x10=JitHelper "
               "&0x20=ProfilerRejectedPrecompiledCode &0x40=ReadyToRunRejectedPrecompiledCode "
               "&0x380:0x80=MinOptJitted &0x380:0x100=Optimized &0x380:0x180=QuickJitted "
               "&0x380:0x200=OptimizedTier1 &0x380:0x280=OptimizedTier1OSR "
               "&0x380:0x300=QuickJittedInstrumented &0x380:0x380=OptimizedTier1Instrumented"},
    {"Module", "&1=DomainNeutral &2=Native &4=Dynamic &8=Manifest &0x10=IbcOptimized "
               "&0x20=ReadyToRunModule &0x40=PartialReadyToRunModule"},
    {"Assembly", "&1=DomainNeutral &2=Dynamic &4=Native &8=Collectible &0x10=ReadyToRun"},
    {"Sku", "1=DesktopClr 2=CoreClr 4=Mono"},
    {"Sample", "0=Error 1=External 2=Managed"},
};

const char *enum_of_runtime(Slice name)
{
    for (size_t i = 0; i < COUNT_OF(runtime_enums); i++)
        if (slice_is(name, runtime_enums[i].name))
            return runtime_enums[i].choices;
    return NULL;
}

void enum_describe(const char *choices, uint64_t value, Text *out)
{
    size_t start = out->len;
    uint64_t left = value;
    for (Slice rest = slice_of(choices); rest.len;) {
        Slice choice = slice_take_until(&rest, " ");
        bool is_flag = slice_starts(choice, "&");
        char *end = NULL;
        uint64_t wanted = strtoull(choice.data + is_flag, &end, 0);
        uint64_t mask = is_flag ? wanted : UINT64_MAX;
        wanted = *end == ':' ? strtoull(end + 1, NULL, 0) : wanted;
        if (!mask || (value & mask) != wanted)
            continue;
        text_add(out, out->len > start ? "|" : "");
        text_add_slice(out, slice_from(choice, slice_find(choice, "=") + 1));
        left &= ~mask;
    }
    if (left && out->len > start)
        text_printf(out, "|0x%" PRIx64, left);
}
