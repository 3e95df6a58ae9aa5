/* The events of the kernel and of the tool that merges traces: their ids, names and fields. */
#pragma once

#include "loaders/clr/schemas.h"
#include "loaders/etl/record.h"

enum {
    OPCODE_BEGIN = 1,
    OPCODE_END = 2,
    OPCODE_PRESENT_AT_START = 3,
    OPCODE_PRESENT_AT_END = 4,
    OPCODE_IMAGE_LOAD = 10,
    OPCODE_DEFUNCT = 39,

    EVENT_IMAGE_LOAD = KERNEL_EVENT(GROUP_PROCESS, OPCODE_IMAGE_LOAD),
    EVENT_SWITCH = KERNEL_EVENT(GROUP_THREAD, 36),
    EVENT_SWITCH_BATCH = KERNEL_EVENT(GROUP_THREAD, 37),
    EVENT_THREAD_NAME = KERNEL_EVENT(GROUP_THREAD, 72),
    EVENT_MARK = KERNEL_EVENT(GROUP_PERFINFO, 34),
    EVENT_SAMPLE = KERNEL_EVENT(GROUP_PERFINFO, 46),
    EVENT_COUNTER_SAMPLE = KERNEL_EVENT(GROUP_PERFINFO, 47),
    EVENT_COUNTER_NAMES = KERNEL_EVENT(GROUP_PERFINFO, 48),
    EVENT_COUNTER_CORRUPTION = KERNEL_EVENT(GROUP_PERFINFO, 49),
    EVENT_SET_INTERVAL = KERNEL_EVENT(GROUP_PERFINFO, 72),
    EVENT_SAMPLING_START = KERNEL_EVENT(GROUP_PERFINFO, 73),
    EVENT_SAMPLING_END = KERNEL_EVENT(GROUP_PERFINFO, 74),
    EVENT_STACK = KERNEL_EVENT(GROUP_STACK, 32),
    EVENT_KEY_DELETE = KERNEL_EVENT(GROUP_STACK, 35),
    EVENT_KEY_RUNDOWN = KERNEL_EVENT(GROUP_STACK, 36),
    EVENT_KERNEL_KEY = KERNEL_EVENT(GROUP_STACK, 37),
    EVENT_USER_KEY = KERNEL_EVENT(GROUP_STACK, 38),

    IDENTITY_IMAGE = 0,
    IDENTITY_PDB = 36,
};

#define KERNEL_PROVIDER "Windows Kernel"

/* Appends the event's name, or its group's with the opcode. */
void kernel_event_name(uint32_t id, Text *out);
/* NULL when we do not know the event's fields. */
const EventSchema *kernel_event_schema(uint32_t id, unsigned version);
const EventSchema *kernel_identity_schema(uint32_t opcode);

/* The process and thread that an event is about, which its header may not name. Either is NO_ID
 * when the event does not say. */
void kernel_event_subject(const EtlRecord *record, uint32_t *pid, uint32_t *tid);
bool kernel_event_is_image(uint32_t id);
/* Starts, ends and listings of processes or threads. */
bool kernel_event_is_lifetime(uint32_t id, KernelGroup group);
