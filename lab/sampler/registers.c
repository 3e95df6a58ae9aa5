#include "lab/sampler/registers.h"

#include <elf.h>
#include <errno.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/user.h>

#include "model/core/array.h"

#if defined(__x86_64__)

/* ax, bx, cx, dx, si, di, bp, sp, ip; r8 to r15 */
static const uint8_t sampled[] = {0, 3, 2, 1, 4, 5, 6, 7, 16, 8, 9, 10, 11, 12, 13, 14, 15};

uint64_t registers_perf_mask(void)
{
    return 0xFF01FF;
}

/* The calls of signal(7) that fail after a stop, and have done nothing when they do. */
static bool is_safe_to_repeat(unsigned long long call)
{
    enum { EPOLL_PWAIT2 = 441, IO_URING_ENTER = 426 };
    static const unsigned calls[] = {
        SYS_epoll_wait, SYS_epoll_pwait,  EPOLL_PWAIT2,   SYS_rt_sigtimedwait, SYS_semop,
        SYS_semtimedop, SYS_io_getevents, IO_URING_ENTER, SYS_accept,          SYS_accept4,
        SYS_read,       SYS_readv,        SYS_recvfrom,   SYS_recvmsg,         SYS_recvmmsg,
        SYS_write,      SYS_writev,       SYS_sendto,     SYS_sendmsg,         SYS_sendmmsg,
        SYS_sendfile,   SYS_connect};
    for (size_t i = 0; i < COUNT_OF(calls); i++)
        if (calls[i] == call)
            return true;
    return false;
}

static bool is_wait(unsigned long long call)
{
    return call == SYS_futex || call == SYS_epoll_wait || call == SYS_epoll_pwait ||
           call == SYS_poll || call == SYS_ppoll || call == SYS_select || call == SYS_pselect6 ||
           call == SYS_nanosleep || call == SYS_clock_nanosleep || call == SYS_sched_yield;
}

bool registers_of_tracee(pid_t tid, Registers *registers, StopPlace *place)
{
    enum { RESTART_UNLESS_HANDLED = 514 }; /* the kernel's ERESTARTNOHAND */
    struct user_regs_struct r;
    if (ptrace(PTRACE_GETREGS, tid, NULL, &r) != 0)
        return false;
    *registers = (Registers){{r.rax, r.rdx, r.rcx, r.rbx, r.rsi, r.rdi, r.rbp, r.rsp, r.r8, r.r9,
                              r.r10, r.r11, r.r12, r.r13, r.r14, r.r15, r.rip},
                             (1U << REGISTER_COUNT) - 1};
    *place = (long long)r.orig_rax < 0 ? STOP_IN_CODE
             : is_wait(r.orig_rax)     ? STOP_AFTER_WAIT
                                       : STOP_AFTER_CALL;
    if ((long long)r.rax == -EINTR && is_safe_to_repeat(r.orig_rax)) {
        r.rax = (unsigned long long)-RESTART_UNLESS_HANDLED;
        ptrace(PTRACE_SETREGS, tid, NULL, &r);
    }
    return true;
}

#elif defined(__aarch64__)

static const uint8_t sampled[] = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10,
                                  11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21,
                                  22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32};

uint64_t registers_perf_mask(void)
{
    return (UINT64_C(1) << REGISTER_COUNT) - 1;
}

/* The call's first argument is gone by now, so an EINTR stays. */
bool registers_of_tracee(pid_t tid, Registers *registers, StopPlace *place)
{
    struct user_regs_struct r;
    if (ptrace(PTRACE_GETREGSET, tid, (void *)NT_PRSTATUS, &(struct iovec){&r, sizeof r}) != 0)
        return false;
    *registers = (Registers){0};
    for (unsigned i = 0; i < COUNT_OF(r.regs); i++)
        registers_set(registers, i, r.regs[i]);
    registers_set(registers, REGISTER_SP, r.sp);
    registers_set(registers, REGISTER_PC, r.pc);
    *place = STOP_IN_CODE;
    return true;
}

#else

static const uint8_t sampled[] = {0};

uint64_t registers_perf_mask(void)
{
    return 0;
}

bool registers_of_tracee(pid_t tid, Registers *registers, StopPlace *place)
{
    return false;
}

#endif

Registers registers_of_sample(Cursor values)
{
    Registers registers = {0};
    for (size_t i = 0; i < COUNT_OF(sampled) && cursor_left(&values); i++)
        registers_set(&registers, sampled[i], cursor_u64(&values));
    return registers;
}
