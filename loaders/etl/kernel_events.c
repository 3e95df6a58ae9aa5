#include "loaders/etl/kernel_events.h"

#include "model/core/array.h"

#define PROCESS_START "UniqueProcessKey:p ProcessId:u4 ParentId:u4 SessionId:u4 ExitStatus:i4 "
#define PROCESS_REST "UserSID:sid ImageFileName:a CommandLine:s "
#define PROCESS                                                                                    \
    PROCESS_START "DirectoryTableBase:p Flags:x4 " PROCESS_REST "Package:s Application:s "
#define THREAD                                                                                     \
    "ProcessId:u4 ThreadId:u4 StackBase:p StackLimit:p UserStackBase:p UserStackLimit:p "          \
    "Affinity:p StartAddress:p TebBase:p SubProcessTag:x4 BasePriority:u1 PagePriority:u1 "        \
    "IoPriority:u1 ThreadFlags:u1 ThreadName:s "
#define IMAGE                                                                                      \
    "ImageBase:p ImageSize:p ProcessId:u4 Checksum:x4 TimeDateStamp:x4 Signature:x4 "              \
    "DefaultBase:p Reserved1:x8 Reserved2:x8 FileName:s "
#define SAMPLING "Source:u4 NewInterval:u4 OldInterval:u4 SourceName:s "
#define STACK_OWNER "EventTimeStamp:x8 ProcessId:u4 ThreadId:u4 "
#define DISK "DiskNumber:u4 IrpFlags:x4 TransferSize:u4 Reserved:x4 ByteOffset:u8 FileObject:p "
#define PDB "ImageBase:p ProcessId:u4 Guid:g Age:u4 PdbFileName:a "

enum { GROUP_DISK = 1, GROUP_MEMORY = 2, GROUP_FILE = 4 };

static const EventSchema kernel[] = {
    {KERNEL_EVENT(GROUP_HEADER, 0), "EventTrace",
     "BufferSize:u4 Version:x4 OSBuild:u4 Processors:u4 EndTime:t TimerResolution:u4 "
     "MaxFileSize:u4 LogFileMode:x4 BuffersWritten:u4 StartBuffers:u4 PointerSize:u4 "
     "EventsLost:u4 CPUSpeed:u4 "},
    {KERNEL_EVENT(GROUP_DISK, 10), "DiskRead", DISK},
    {KERNEL_EVENT(GROUP_DISK, 11), "DiskWrite", DISK},
    {KERNEL_EVENT(GROUP_DISK, 12), "DiskReadInit", "Irp:p "},
    {KERNEL_EVENT(GROUP_DISK, 13), "DiskWriteInit", "Irp:p "},
    {KERNEL_EVENT(GROUP_MEMORY, 32), "HardFault",
     "InitialTime:x8 ReadOffset:u8 VirtualAddress:p FileObject:p ThreadId:u4 ByteCount:u4 "},
    {KERNEL_EVENT(GROUP_FILE, 0), "FileName", "FileObject:p FileName:s "},
    {KERNEL_EVENT(GROUP_FILE, 32), "FileCreate", "FileObject:p FileName:s "},
    {KERNEL_EVENT(GROUP_FILE, 35), "FileDelete", "FileObject:p FileName:s "},
    {KERNEL_EVENT(GROUP_FILE, 36), "FileRundown", "FileObject:p FileName:s "},
    {KERNEL_EVENT(GROUP_PROCESS, OPCODE_BEGIN), "ProcessStart", PROCESS},
    {KERNEL_EVENT(GROUP_PROCESS, OPCODE_END), "ProcessEnd", PROCESS},
    {KERNEL_EVENT(GROUP_PROCESS, OPCODE_PRESENT_AT_START), "ProcessDCStart", PROCESS},
    {KERNEL_EVENT(GROUP_PROCESS, OPCODE_PRESENT_AT_END), "ProcessDCEnd", PROCESS},
    {KERNEL_EVENT(GROUP_PROCESS, OPCODE_DEFUNCT), "ProcessDefunct", PROCESS},
    {KERNEL_EVENT(GROUP_THREAD, OPCODE_BEGIN), "ThreadStart", THREAD},
    {KERNEL_EVENT(GROUP_THREAD, OPCODE_END), "ThreadEnd", THREAD},
    {KERNEL_EVENT(GROUP_THREAD, OPCODE_PRESENT_AT_START), "ThreadDCStart", THREAD},
    {KERNEL_EVENT(GROUP_THREAD, OPCODE_PRESENT_AT_END), "ThreadDCEnd", THREAD},
    {EVENT_THREAD_NAME, "ThreadSetName", "ProcessId:u4 ThreadId:u4 ThreadName:s "},
    {EVENT_SWITCH, "CSwitch",
     "NewThreadId:u4 OldThreadId:u4 NewPriority:u1 OldPriority:u1 PreviousCState:u1 Spare:u1 "
     "OldWaitReason:u1 OldWaitMode:u1 OldState:u1 OldIdealProcessor:u1 NewWaitTime:u4 "},
    {EVENT_SWITCH_BATCH, "CompactCSwitch", ""},
    {KERNEL_EVENT(GROUP_THREAD, 50), "ReadyThread",
     "ThreadId:u4 AdjustReason:u1 AdjustIncrement:u1 Flags:u1 "},
    {EVENT_IMAGE_LOAD, "ImageLoad", IMAGE},
    {KERNEL_EVENT(GROUP_IMAGE, OPCODE_IMAGE_LOAD), "ImageLoad", IMAGE},
    {KERNEL_EVENT(GROUP_IMAGE, OPCODE_END), "ImageUnload", IMAGE},
    {KERNEL_EVENT(GROUP_IMAGE, OPCODE_PRESENT_AT_START), "ImageDCStart", IMAGE},
    {KERNEL_EVENT(GROUP_IMAGE, OPCODE_PRESENT_AT_END), "ImageDCEnd", IMAGE},
    {EVENT_MARK, "Mark", "Message:a "},
    {EVENT_SAMPLE, "SampledProfile", "InstructionPointer:p ThreadId:u4 Count:u2 Flags:u1 Rank:u1 "},
    {EVENT_COUNTER_SAMPLE, "PmcInterrupt", "InstructionPointer:p ThreadId:u4 Source:u2 "},
    {EVENT_COUNTER_NAMES, "PmcCounterConfig", "Count:u4 "},
    {EVENT_COUNTER_CORRUPTION, "PmcCounterCorruption", "Processor:u4 Count:u4 "},
    {KERNEL_EVENT(GROUP_PERFINFO, 51), "SysCallEnter", "Address:p "},
    {KERNEL_EVENT(GROUP_PERFINFO, 52), "SysCallExit", "Status:x4 "},
    {KERNEL_EVENT(GROUP_PERFINFO, 67), "ISR", "InitialTime:x8 Routine:p "},
    {KERNEL_EVENT(GROUP_PERFINFO, 68), "DPC", "InitialTime:x8 Routine:p "},
    {KERNEL_EVENT(GROUP_PERFINFO, 69), "TimerDPC", "InitialTime:x8 Routine:p "},
    {EVENT_SET_INTERVAL, "SetInterval", SAMPLING},
    {EVENT_SAMPLING_START, "CollectionStart", SAMPLING},
    {EVENT_SAMPLING_END, "CollectionEnd", SAMPLING},
    {EVENT_STACK, "StackWalk", STACK_OWNER},
    {EVENT_KEY_DELETE, "StackKeyDelete", "StackKey:p "},
    {EVENT_KEY_RUNDOWN, "StackKeyRundown", "StackKey:p "},
    {EVENT_KERNEL_KEY, "StackKeyKernel", STACK_OWNER "StackKey:p "},
    {EVENT_USER_KEY, "StackKeyUser", STACK_OWNER "StackKey:p "},
};

static const EventSchema identities[] = {
    {IDENTITY_IMAGE, "ImageID",
     "ImageBase:p ImageSize:p ProcessId:u4 TimeDateStamp:x4 OriginalFileName:s "},
    {32, "DbgID_None", "ImageBase:p ProcessId:u4 "},
    {IDENTITY_PDB, "DbgID_RSDS", PDB},
    {37, "DbgID_ILRSDS", PDB},
    {64, "FileVersion",
     "ImageSize:u4 TimeDateStamp:x4 OriginalFileName:s FileDescription:s FileVersion:s "
     "BinaryFileVersion:s Language:s ProductName:s CompanyName:s ProductVersion:s "},
};

static const EventSchema *find(const EventSchema *table, size_t count, uint32_t id)
{
    for (size_t i = 0; i < count; i++)
        if (table[i].id == id)
            return &table[i];
    return NULL;
}

void kernel_event_name(uint32_t id, Text *out)
{
    static const char *const groups[] = {
        "EventTrace",
        "DiskIO",
        "Memory",
        "Process",
        "FileIO",
        "Thread",
        "TcpIp",
        "Job",
        "UdpIp",
        "Registry",
        [11] = "SystemConfig",
        [15] = "PerfInfo",
        "Heap",
        "Object",
        "Power",
        [20] = "Image",
        [24] = "Stack",
        [26] = "ALPC",
    };
    const EventSchema *schema = find(kernel, COUNT_OF(kernel), id);
    uint32_t group = id >> 8;
    if (schema)
        text_add(out, schema->name);
    else if (group < COUNT_OF(groups) && groups[group])
        text_printf(out, "%s(%u)", groups[group], id & UINT8_MAX);
    else
        text_printf(out, "Group%u(%u)", group, id & UINT8_MAX);
}

const EventSchema *kernel_event_schema(uint32_t id, unsigned version)
{
    static const EventSchema process_v2 = {.fields = PROCESS_START PROCESS_REST};
    static const EventSchema process_v3 = {.fields =
                                               PROCESS_START "DirectoryTableBase:p " PROCESS_REST};
    if (kernel_event_is_lifetime(id, GROUP_PROCESS) && version < 4)
        return version == 3 ? &process_v3 : &process_v2;
    return find(kernel, COUNT_OF(kernel), id);
}

const EventSchema *kernel_identity_schema(uint32_t opcode)
{
    return find(identities, COUNT_OF(identities), opcode);
}

bool kernel_event_is_lifetime(uint32_t id, KernelGroup group)
{
    uint32_t opcode = id & UINT8_MAX;
    return id >> 8 == group && ((opcode >= OPCODE_BEGIN && opcode <= OPCODE_PRESENT_AT_END) ||
                                (group == GROUP_PROCESS && opcode == OPCODE_DEFUNCT));
}

bool kernel_event_is_image(uint32_t id)
{
    return id == EVENT_IMAGE_LOAD || id == KERNEL_EVENT(GROUP_IMAGE, OPCODE_IMAGE_LOAD) ||
           kernel_event_is_lifetime(id, GROUP_IMAGE);
}

void kernel_event_subject(const EtlRecord *record, uint32_t *pid, uint32_t *tid)
{
    Cursor payload = record->payload;
    uint32_t id = record->header == HEADER_KERNEL ? record->id : 0;
    *pid = *tid = NO_ID;
    if (id == EVENT_SAMPLE || id == EVENT_COUNTER_SAMPLE) {
        record_pointer(record, &payload);
        *tid = cursor_u32(&payload);
    } else if (id == EVENT_SWITCH) {
        *tid = cursor_u32(&payload);
    } else if (id == EVENT_STACK || id == EVENT_KERNEL_KEY || id == EVENT_USER_KEY) {
        cursor_u64(&payload);
        *pid = cursor_u32(&payload);
        *tid = cursor_u32(&payload);
    } else if (id == EVENT_THREAD_NAME || kernel_event_is_lifetime(id, GROUP_THREAD)) {
        *pid = cursor_u32(&payload);
        *tid = cursor_u32(&payload);
    } else if (kernel_event_is_image(id) || kernel_event_is_lifetime(id, GROUP_PROCESS)) {
        cursor_take(&payload, (kernel_event_is_image(id) ? 2U : 1U) * record->pointer_size);
        *pid = cursor_u32(&payload);
        *tid = record->pid == *pid ? record->tid : NO_ID;
    } else {
        payload.failed = true;
    }
    if (payload.failed) {
        *pid = record->pid;
        *tid = record->tid;
    }
}
