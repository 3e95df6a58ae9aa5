/* A thread's registers, by their DWARF numbers. All that differs between processors is here and in
 * registers.c, but for code_scan.c, which knows x64 alone. */
#pragma once

#include <sys/types.h>

#include "loaders/io/cursor.h"

#if defined(__aarch64__)
enum { REGISTER_FP = 29, REGISTER_SP = 31, REGISTER_PC = 32, REGISTER_COUNT };
#define CALLEE_SAVED_REGISTERS 0x7FF80000U /* x19 to x30 */
#define CODE_ADDRESS_BITS 0xFFFFFFFFFFFFU  /* the rest can hold a signature */
#else
enum { REGISTER_FP = 6, REGISTER_SP = 7, REGISTER_PC = 16, REGISTER_COUNT };
#define CALLEE_SAVED_REGISTERS 0xF048U /* rbx, rbp, r12 to r15 */
#define CODE_ADDRESS_BITS UINT64_MAX
#endif

typedef struct {
    uint64_t value[REGISTER_COUNT];
    uint64_t known; /* a bit for each */
} Registers;

static inline bool registers_know(const Registers *registers, uint64_t number)
{
    return number < REGISTER_COUNT && registers->known >> number & 1;
}

static inline void registers_set(Registers *registers, unsigned number, uint64_t value)
{
    registers->value[number] = value;
    registers->known |= UINT64_C(1) << number;
}

/* For sample_regs_user; 0 on a processor that we do not know. */
uint64_t registers_perf_mask(void);
Registers registers_of_sample(Cursor values);

typedef enum {
    STOP_IN_CODE,
    STOP_AFTER_CALL, /* to the system */
    STOP_AFTER_WAIT, /* a call that does nothing else */
} StopPlace;

/* Of a thread that ptrace has stopped. If the stop broke off a system call that the kernel would
 * not restart by itself, such as epoll_wait, it is set to start again. */
bool registers_of_tracee(pid_t tid, Registers *registers, StopPlace *place);
