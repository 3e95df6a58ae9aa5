#include "loaders/clr/schemas.h"

#include <strings.h>

#include "loaders/clr/decoder.h"
#include "loaders/clr/enums.h"
#include "loaders/source/kept_code.h"

#define CLR "ClrInstanceID:u2 "
#define BULK "Index:u4 Count:u4 " CLR
#define SAMPLED_OBJECT                                                                             \
    "Address:p TypeID:p ObjectCountForTypeSample:u4 TotalSizeForTypeSample:u8 " CLR
#define IO_THREADS "IOThreadCount:u4 RetiredIOThreads:u4 " CLR
#define WORKERS "ActiveWorkerThreadCount:u4 RetiredWorkerThreadCount:u4 " CLR
#define THREAD "ManagedThreadID:x8 AppDomainID:x8 Flags:x4 ManagedThreadIndex:u4 OSThreadID:u4 " CLR
#define INTEROP                                                                                    \
    "ManagedInteropMethodToken:x4 ManagedInteropMethodNamespace:s "                                \
    "ManagedInteropMethodName:s ManagedInteropMethodSignature:s "
#define NAMES "MethodNamespace:s MethodName:s MethodSignature:s "
#define CODE                                                                                       \
    "MethodID:x8 ModuleID:x8 MethodStartAddress:x8 MethodSize:u4 MethodToken:x4 "                  \
    "MethodFlags:x4=Method "
#define METHOD CODE CLR "ReJITID:u8 "
#define NAMED_METHOD CODE NAMES CLR "ReJITID:u8 "
#define IMAGE "ModuleFlags:x4=Module Reserved1:u4 ModuleILPath:s ModuleNativePath:s " CLR
#define DOMAIN_MODULE "ModuleID:x8 AssemblyID:x8 AppDomainID:x8 " IMAGE
#define MODULE                                                                                     \
    "ModuleID:x8 AssemblyID:x8 " IMAGE                                                             \
    "ManagedPdbSignature:g ManagedPdbAge:u4 ManagedPdbBuildPath:s "                                \
    "NativePdbSignature:g NativePdbAge:u4 NativePdbBuildPath:s NativeBuildID:s "
#define ASSEMBLY                                                                                   \
    "AssemblyID:x8 AppDomainID:x8 BindingID:u8 AssemblyFlags:x4=Assembly "                         \
    "FullyQualifiedAssemblyName:s " CLR
#define APP_DOMAIN "AppDomainID:x8 AppDomainFlags:x4 AppDomainName:s AppDomainIndex:u4 " CLR
#define MODULE_RANGE CLR "ModuleID:x8 RangeBegin:x4 RangeSize:u4 RangeType:u1 "
#define INLINING                                                                                   \
    "MethodBeingCompiledNamespace:s MethodBeingCompiledName:s "                                    \
    "MethodBeingCompiledNameSignature:s InlinerNamespace:s InlinerName:s "                         \
    "InlinerNameSignature:s InlineeNamespace:s InlineeName:s InlineeNameSignature:s "
#define TAIL_CALL                                                                                  \
    "MethodBeingCompiledNamespace:s MethodBeingCompiledName:s "                                    \
    "MethodBeingCompiledNameSignature:s CallerNamespace:s CallerName:s "                           \
    "CallerNameSignature:s CalleeNamespace:s CalleeName:s CalleeNameSignature:s "                  \
    "TailPrefix:b "
#define RUNTIME                                                                                    \
    CLR "Sku:u2=Sku BclMajorVersion:u2 BclMinorVersion:u2 BclBuildNumber:u2 BclQfeNumber:u2 "      \
        "VMMajorVersion:u2 VMMinorVersion:u2 VMBuildNumber:u2 VMQfeNumber:u2 "                     \
        "StartupFlags:x4 StartupMode:u1 CommandLine:s ComObjectGuid:g RuntimeDllPath:s "
#define IL_MAP "MethodID:x8 ReJITID:u8 MethodExtent:u1 CountOfMapEntries:u2 "
#define HANDLER "EntryEIP:x8 MethodID:x8 MethodName:s " CLR
#define ASSEMBLY_REQUEST                                                                           \
    CLR "AssemblyName:s AssemblyPath:s RequestingAssembly:s AssemblyLoadContext:s "                \
        "RequestingAssemblyLoadContext:s "
#define RESOLVED "ResultAssemblyName:s ResultAssemblyPath:s "
#define CHECKPOINT CLR "Name:s Timestamp:i8 "
#define PROCESS "NamespaceId:v Name:c NamespaceName:c "

static const EventSchema runtime[] = {
    {1, "GCStart",
     "Count:u4 Depth:u4 Reason:u4=GcReason Type:u4=GcType " CLR "ClientSequenceNumber:u8 "},
    {2, "GCEnd", "Count:u4 Depth:u4 " CLR},
    {3, "GCRestartEEEnd", CLR},
    {4, "GCHeapStats",
     "GenerationSize0:u8 TotalPromotedSize0:u8 GenerationSize1:u8 "
     "TotalPromotedSize1:u8 GenerationSize2:u8 TotalPromotedSize2:u8 "
     "GenerationSize3:u8 TotalPromotedSize3:u8 FinalizationPromotedSize:u8 "
     "FinalizationPromotedCount:u8 PinnedObjectCount:u4 SinkBlockCount:u4 "
     "GCHandleCount:u4 " CLR "GenerationSize4:u8 TotalPromotedSize4:u8 "},
    {5, "GCCreateSegment", "Address:x8 Size:u8 Type:u4=Segment " CLR},
    {6, "GCFreeSegment", "Address:x8 " CLR},
    {7, "GCRestartEEBegin", CLR},
    {8, "GCSuspendEEEnd", CLR},
    {9, "GCSuspendEEBegin", "Reason:u4=Suspension Count:u4 " CLR},
    {10, "GCAllocationTick",
     "AllocationAmount:u4 AllocationKind:u4=Allocation " CLR
     "AllocationAmount64:u8 TypeID:p TypeName:s HeapIndex:u4 Address:p ObjectSize:u8 "},
    {11, "GCCreateConcurrentThread", CLR},
    {12, "GCTerminateConcurrentThread", CLR},
    {13, "GCFinalizersEnd", "Count:u4 " CLR},
    {14, "GCFinalizersBegin", CLR},
    {15, "BulkType", "Count:u4 " CLR},
    {16, "GCBulkRootEdge", BULK},
    {17, "GCBulkRootConditionalWeakTableElementEdge", BULK},
    {18, "GCBulkNode", BULK},
    {19, "GCBulkEdge", BULK},
    {20, "GCSampledObjectAllocationHigh", SAMPLED_OBJECT},
    {21, "GCBulkSurvivingObjectRanges", BULK},
    {22, "GCBulkMovedObjectRanges", BULK},
    {23, "GCGenerationRange",
     "Generation:u1 RangeStart:p RangeUsedLength:u8 RangeReservedLength:u8 " CLR},
    {29, "FinalizeObject", "TypeID:p ObjectID:p " CLR},
    {30, "SetGCHandle", "HandleID:p ObjectID:p Kind:u4=Handle Generation:u4 AppDomainID:x8 " CLR},
    {31, "DestroyGCHandle", "HandleID:p " CLR},
    {32, "GCSampledObjectAllocationLow", SAMPLED_OBJECT},
    {33, "PinObjectAtGCTime", "HandleID:p ObjectID:p ObjectSize:u8 TypeName:s " CLR},
    {35, "GCTriggered", "Reason:u4=GcReason " CLR},
    {38, "GCBulkRootStaticVar", "Count:u4 AppDomainID:x8 " CLR},
    {39, "GCDynamicEvent", "Name:s DataSize:u4 "},
    {44, "IOThreadCreate", IO_THREADS},
    {45, "IOThreadTerminate", IO_THREADS},
    {50, "ThreadPoolWorkerThreadStart", WORKERS},
    {51, "ThreadPoolWorkerThreadStop", WORKERS},
    {54, "ThreadPoolWorkerThreadAdjustmentSample", "Throughput:f8 " CLR},
    {55, "ThreadPoolWorkerThreadAdjustmentAdjustment",
     "AverageThroughput:f8 NewWorkerThreadCount:u4 Reason:u4=Adjustment " CLR},
    {56, "ThreadPoolWorkerThreadAdjustmentStats",
     "Duration:f8 Throughput:f8 ThreadWave:f8 ThroughputWave:f8 "
     "ThroughputErrorEstimate:f8 AverageThroughputErrorEstimate:f8 ThroughputRatio:f8 "
     "Confidence:f8 NewControlSetting:f8 NewThreadWaveMagnitude:u2 " CLR},
    {57, "ThreadPoolWorkerThreadWait", WORKERS},
    {58, "YieldProcessorMeasurement", CLR "NsPerYield:f8 EstablishedNsPerYield:f8 "},
    {59, "ThreadPoolMinMaxThreads",
     "MinWorkerThreads:u2 MaxWorkerThreads:u2 MinIOCompletionThreads:u2 "
     "MaxIOCompletionThreads:u2 " CLR},
    {60, "ThreadPoolWorkingThreadCount", "Count:u4 " CLR},
    {61, "ThreadPoolEnqueue", "WorkID:p " CLR},
    {62, "ThreadPoolDequeue", "WorkID:p " CLR},
    {63, "ThreadPoolIOEnqueue", "NativeOverlapped:p Overlapped:p MultiDequeues:b " CLR},
    {64, "ThreadPoolIODequeue", "NativeOverlapped:p Overlapped:p " CLR},
    {65, "ThreadPoolIOPack", "NativeOverlapped:p Overlapped:p " CLR},
    {70, "ThreadCreating", "ID:p " CLR},
    {71, "ThreadRunning", "ID:p " CLR},
    {72, "MethodDetails",
     "MethodID:x8 TypeID:x8 MethodToken:x4 TypeParameterCount:u4 LoaderModuleID:x8 "},
    {73, "TypeLoadStart", "TypeLoadStartID:u4 " CLR},
    {74, "TypeLoadStop", "TypeLoadStartID:u4 " CLR "LoadLevel:u2 TypeID:x8 TypeName:s "},
    {80, "ExceptionThrown",
     "ExceptionType:s ExceptionMessage:s ExceptionEIP:p ExceptionHRESULT:x4 "
     "ExceptionFlags:u2=Exception " CLR},
    {81, "ContentionStart",
     "ContentionFlags:u1=Contention " CLR "LockID:p AssociatedObjectID:p LockOwnerThreadID:u8 "},
    {83, "AppDomainMemAllocated", "AppDomainID:x8 Allocated:u8 " CLR},
    {84, "AppDomainMemSurvived", "AppDomainID:x8 Survived:u8 ProcessSurvived:u8 " CLR},
    {85, "ThreadCreated", THREAD},
    {86, "ThreadTerminated", "ManagedThreadID:x8 AppDomainID:x8 " CLR},
    {87, "ThreadDomainEnter", "ManagedThreadID:x8 AppDomainID:x8 " CLR},
    {88, "ILStubGenerated",
     CLR "ModuleID:x8 StubMethodID:x8 StubFlags:x4 " INTEROP
         "NativeMethodSignature:s StubMethodSignature:s StubMethodILCode:s "},
    {89, "ILStubCacheHit", CLR "ModuleID:x8 StubMethodID:x8 " INTEROP},
    {90, "ContentionLockCreated", "LockID:p AssociatedObjectID:p " CLR},
    {91, "ContentionStop", "ContentionFlags:u1=Contention " CLR "DurationNs:f8 "},
    {141, "MethodLoad", METHOD},
    {142, "MethodUnload", METHOD},
    {143, "MethodLoadVerbose", NAMED_METHOD},
    {144, "MethodUnloadVerbose", NAMED_METHOD},
    {145, "MethodJittingStarted",
     "MethodID:x8 ModuleID:x8 MethodToken:x4 MethodILSize:u4 " NAMES CLR},
    {146, "MethodJitMemoryAllocatedForCode",
     "MethodID:x8 ModuleID:x8 JitHotCodeRequestSize:u8 JitRODataRequestSize:u8 "
     "AllocatedSizeForJitCode:u8 JitAllocFlag:x4 " CLR},
    {151, "DomainModuleLoad", DOMAIN_MODULE},
    {152, "ModuleLoad", MODULE},
    {153, "ModuleUnload", MODULE},
    {154, "AssemblyLoad", ASSEMBLY},
    {155, "AssemblyUnload", ASSEMBLY},
    {156, "AppDomainLoad", APP_DOMAIN},
    {157, "AppDomainUnload", APP_DOMAIN},
    {158, "ModuleRangeLoad", MODULE_RANGE},
    {159, "R2RGetEntryPoint", "MethodID:x8 " NAMES "EntryPoint:x8 " CLR},
    {160, "R2RGetEntryPointStart", "MethodID:x8 " CLR},
    {185, "MethodJitInliningSucceeded", INLINING CLR},
    {187, "RuntimeInformationStart", RUNTIME},
    {188, "MethodJitTailCallSucceeded", TAIL_CALL "TailCallType:u4 " CLR},
    {190, "MethodILToNativeMap", IL_MAP},
    {191, "MethodJitTailCallFailed", TAIL_CALL "FailReason:s " CLR},
    {192, "MethodJitInliningFailed", INLINING "FailAlways:b FailReason:s " CLR},
    {200, "IncreaseMemoryPressure", "BytesAllocated:u8 " CLR},
    {201, "DecreaseMemoryPressure", "BytesFreed:u8 " CLR},
    {202, "GCMarkWithType", "HeapNum:u4 " CLR "Type:u4 Bytes:u8 "},
    {203, "GCJoin", "Heap:u4 JoinTime:u4 JoinType:u4 " CLR "JoinID:u4 "},
    {204, "GCPerHeapHistory",
     CLR "FreeListAllocated:p FreeListRejected:p EndOfSegAllocated:p CondemnedAllocated:p "
         "PinnedAllocated:p PinnedAllocatedAdvance:p RunningFreeListEfficiency:u4 "
         "CondemnReasons0:x4 CondemnReasons1:x4 CompactMechanisms:x4 ExpandMechanisms:x4 "
         "HeapIndex:u4 ExtraGen0Commit:p Count:u4 "},
    {205, "GCGlobalHeapHistory",
     "FinalYoungestDesired:u8 NumHeaps:i4 CondemnedGeneration:u4 Gen0ReductionCount:u4 "
     "Reason:u4=GcReason GlobalMechanisms:x4=Mechanisms " CLR
     "PauseMode:u4=PauseMode MemoryPressure:u4 CondemnReasons0:x4 CondemnReasons1:x4 Count:u4 "},
    {208, "GCLOHCompact", CLR "Count:u2 "},
    {209, "GCFitBucketInfo", CLR "BucketKind:u2 TotalSize:u8 Count:u2 "},
    {250, "ExceptionCatchStart", HANDLER},
    {251, "ExceptionCatchStop", ""},
    {252, "ExceptionFinallyStart", HANDLER},
    {253, "ExceptionFinallyStop", ""},
    {254, "ExceptionFilterStart", HANDLER},
    {255, "ExceptionFilterStop", ""},
    {256, "ExceptionThrownStop", ""},
    {280, "TieredCompilationSettings", CLR "Flags:x4 "},
    {281, "TieredCompilationPause", CLR},
    {282, "TieredCompilationResume", CLR "NewMethodCount:u4 "},
    {283, "TieredCompilationBackgroundJitStart", CLR "PendingMethodCount:u4 "},
    {284, "TieredCompilationBackgroundJitStop", CLR "PendingMethodCount:u4 JittedMethodCount:u4 "},
    {290, "AssemblyLoadStart", ASSEMBLY_REQUEST},
    {291, "AssemblyLoadStop", ASSEMBLY_REQUEST "Success:b " RESOLVED "Cached:b "},
    {292, "ResolutionAttempted",
     CLR "AssemblyName:s Stage:u2 AssemblyLoadContext:s Result:u2 " RESOLVED "ErrorMessage:s "},
    {293, "AssemblyLoadContextResolvingHandlerInvoked",
     CLR "AssemblyName:s HandlerName:s AssemblyLoadContext:s " RESOLVED},
    {294, "AppDomainAssemblyResolveHandlerInvoked", CLR "AssemblyName:s HandlerName:s " RESOLVED},
    {296, "KnownPathProbed", CLR "FilePath:s Source:u2 Result:i4 "},
    {297, "JitInstrumentationData", CLR "MethodFlags:x4 DataSize:u4 MethodID:x8 "},
    {298, "JitInstrumentationDataVerbose",
     CLR "MethodFlags:x4 DataSize:u4 MethodID:x8 ModuleID:x8 MethodToken:x4 " NAMES},
    {299, "ProfilerMessage", CLR "Message:s "},
    {300, "ExecutionCheckpoint", CHECKPOINT},
    {301, "WaitHandleWaitStart", "WaitSource:u1=Wait AssociatedObjectID:p " CLR},
    {302, "WaitHandleWaitStop", CLR},
    {303, "AllocationSampled",
     "AllocationKind:u4=Allocation " CLR
     "TypeID:p TypeName:s Address:p ObjectSize:u8 SampledByteOffset:u8 "},
};

static const EventSchema rundown[] = {
    {10, "GCSettingsRundown",
     "HardLimit:u8 LOHThreshold:u8 PhysicalMemoryConfig:u8 Gen0MinBudgetConfig:u8 "
     "Gen0MaxBudgetConfig:u8 HighMemPercentConfig:u4 BitSettings:x4 " CLR},
    {141, "MethodDCStart", METHOD},
    {142, "MethodDCEnd", METHOD},
    {143, "MethodDCStartVerbose", NAMED_METHOD},
    {144, "MethodDCEndVerbose", NAMED_METHOD},
    {145, "DCStartComplete", CLR},
    {146, "DCEndComplete", CLR},
    {147, "DCStartInit", CLR},
    {148, "DCEndInit", CLR},
    {149, "MethodDCStartILToNativeMap", IL_MAP},
    {150, "MethodDCEndILToNativeMap", IL_MAP},
    {151, "DomainModuleDCStart", DOMAIN_MODULE},
    {152, "DomainModuleDCEnd", DOMAIN_MODULE},
    {153, "ModuleDCStart", MODULE},
    {154, "ModuleDCEnd", MODULE},
    {155, "AssemblyDCStart", ASSEMBLY},
    {156, "AssemblyDCEnd", ASSEMBLY},
    {157, "AppDomainDCStart", APP_DOMAIN},
    {158, "AppDomainDCEnd", APP_DOMAIN},
    {159, "ThreadDC", THREAD},
    {160, "ModuleRangeDCStart", MODULE_RANGE},
    {161, "ModuleRangeDCEnd", MODULE_RANGE},
    {187, "RuntimeInformationDCStart", RUNTIME},
    {280, "TieredCompilationSettingsDCStart", CLR "Flags:x4 "},
    {300, "ExecutionCheckpointDCEnd", CHECKPOINT},
};

static const EventSchema universal[] = {
    {0, "ExistingProcess", PROCESS},
    {0, "ProcessCreate", PROCESS},
    {0, "ProcessMapping",
     "Id:v StartAddress:xv EndAddress:xv FileOffset:xv FileName:c MetadataId:v "},
    {0, "ProcessSymbol", "Id:v MappingId:v StartAddress:xv EndAddress:xv Name:c "},
    {0, "ProcessMappingMetadata", "Id:v SymbolMetadata:c VersionMetadata:c "},
    {0, "cpu", "Value:v "},
    {0, "cswitch", "Value:v "},
};

static const EventSchema own_sampler[] = {
    {0, "Sampler", "Name:c IntervalNs:v SeesKernel:v SeesWaits:v "},
    {0, "ThreadTimes", "RunningNs:v RunnableNs:v ElapsedNs:v "},
    {0, "LostSamples", "Count:v "},
};

static const EventSchema kept_code[] = {
    {KEPT_SOURCE_FILE, "SourceFile", "Id:v Path:c "},
    {KEPT_METHOD_LINES, "MethodLines", "Build:c Token:xv "},
    {KEPT_CODE_BYTES, "CodeBytes", "StartAddress:xv "},
    {KEPT_CODE_CALLS, "CodeCalls", "StartAddress:xv "},
};

static const EventSchema thread_sample = {0, "ThreadSample", "Type:u4=Sample"};

const EventSchema *schema_find(const char *provider, uint32_t id, const char *name)
{
    bool of_runtime = strcasecmp(provider, RUNTIME_PROVIDER) == 0;
    bool of_rundown = strcasecmp(provider, RUNDOWN_PROVIDER) == 0;
    for (size_t i = 0; of_runtime && i < COUNT_OF(runtime); i++)
        if (runtime[i].id == id)
            return &runtime[i];
    for (size_t i = 0; of_rundown && i < COUNT_OF(rundown); i++)
        if (rundown[i].id == id)
            return &rundown[i];
    for (size_t i = 0; slice_starts(slice_of(provider), "Universal.") && i < COUNT_OF(universal);
         i++)
        if (strcmp(universal[i].name, name) == 0)
            return &universal[i];
    for (size_t i = 0; strcmp(provider, SAMPLER_PROVIDER) == 0 && i < COUNT_OF(own_sampler); i++)
        if (strcmp(own_sampler[i].name, name) == 0)
            return &own_sampler[i];
    if (strcmp(provider, KEPT_CODE_PROVIDER) == 0 && id - 1 < COUNT_OF(kept_code))
        return &kept_code[id - 1];
    return id == 0 && strcmp(provider, "Microsoft-DotNETCore-SampleProfiler") == 0 ? &thread_sample
                                                                                   : NULL;
}

static FieldType type_named(Slice code)
{
    static const struct {
        const char *code;
        FieldType type;
    } types[] = {
        {"u1", FIELD_U8},          {"u2", FIELD_U16},      {"u4", FIELD_U32},
        {"u8", FIELD_U64},         {"i4", FIELD_I32},      {"i8", FIELD_I64},
        {"x4", FIELD_HEX32},       {"x8", FIELD_HEX64},    {"f8", FIELD_F64},
        {"b", FIELD_BOOL32},       {"p", FIELD_POINTER},   {"g", FIELD_GUID},
        {"s", FIELD_UTF16_STRING}, {"v", FIELD_VARUINT},   {"xv", FIELD_HEX_VARUINT},
        {"a", FIELD_UTF8_STRING},  {"t", FIELD_FILE_TIME}, {"sid", FIELD_KERNEL_SID},
        {"c", FIELD_COUNTED_UTF8},
    };
    size_t i = 0;
    while (i + 1 < COUNT_OF(types) && !slice_is(code, types[i].code))
        i++;
    return types[i].type;
}

Field *schema_fields(const EventSchema *schema, Arena *arena)
{
    Field *first = NULL;
    Field **link = &first;
    for (Slice rest = slice_of(schema->fields); rest.len; link = &(*link)->next) {
        Slice item = slice_until(rest, slice_find(rest, " "));
        size_t colon = slice_find(item, ":");
        rest = slice_from(rest, item.len + 1);
        *link = arena_alloc(arena, sizeof **link);
        (*link)->name = arena_copy(arena, item.data, colon);
        item = slice_from(item, colon + 1);
        (*link)->type = type_named(slice_take_until(&item, "="));
        (*link)->choices = enum_of_runtime(item);
    }
    return first;
}
