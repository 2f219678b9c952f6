/* Runtime of the gcov build. gcov writes its counters only on a normal exit. This file also writes them when a test
 * crashes, reaches a limit or bypasses exit(), and records the address at which a signal interrupted the program. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <link.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <unwind.h>

extern void __gcov_dump(void);

static volatile sig_atomic_t first_signal;
static char signal_stack[1 << 17];

/* The file size limit applies to the test's output, not to the counter files. */
__attribute__((destructor(101))) static void raise_file_size_limit(void)
{
    struct rlimit size;
    getrlimit(RLIMIT_FSIZE, &size);
    size.rlim_cur = size.rlim_max;
    setrlimit(RLIMIT_FSIZE, &size);
}

static void dump_counters(void)
{
    raise_file_size_limit();
    __gcov_dump();
}

extern char __executable_start[], __etext[];

/* Unwinder callback. Skips the signal handler's frames, and writes the link-time address of the innermost frame that
 * belongs to the executable to the file named by PRIOLAB_STOPPED_AT. */
static _Unwind_Reason_Code record_signal_location(struct _Unwind_Context *frame, void *state)
{
    int *passed_signal_frame = state;
    int is_signal_frame;
    char *address = (char *)_Unwind_GetIPInfo(frame, &is_signal_frame);
    char *path = getenv("PRIOLAB_STOPPED_AT");
    int is_pie = ((ElfW(Ehdr) *)__executable_start)->e_type == ET_DYN;
    uintptr_t load_bias = is_pie ? (uintptr_t)__executable_start : 0;
    /* In other frames the address is a return address, which points after the call instruction. */
    uint64_t offset = (uintptr_t)address - load_bias - !is_signal_frame;
    int file;

    *passed_signal_frame |= is_signal_frame;
    if (!*passed_signal_frame || address < __executable_start || address >= __etext)
        return _URC_NO_REASON;
    if (path && (file = creat(path, 0600)) >= 0)
        (void)!write(file, &offset, sizeof offset);
    return _URC_END_OF_STACK;
}

static void handle_fatal_signal(int number)
{
    /* A corrupted heap or stack may raise a second signal in this handler. The test still terminates by the first. */
    if (!first_signal) {
        first_signal = number;
        dump_counters();
        int passed_signal_frame = 0;
        _Unwind_Backtrace(record_signal_location, &passed_signal_frame);
    }
    signal(first_signal, SIG_DFL);
    raise(first_signal);
}

__attribute__((constructor(101))) static void install_signal_handlers(void)
{
    static const int fatal_signals[] = {SIGSEGV, SIGBUS,  SIGFPE,  SIGILL,    SIGABRT, SIGTRAP, SIGSYS,
                                        SIGPIPE, SIGALRM, SIGVTALRM, SIGPROF, SIGXCPU, SIGXFSZ, SIGHUP,
                                        SIGINT,  SIGQUIT, SIGTERM, SIGUSR1,   SIGUSR2};
    stack_t stack = {.ss_sp = signal_stack, .ss_size = sizeof signal_stack};
    struct sigaction action = {.sa_handler = handle_fatal_signal, .sa_flags = SA_ONSTACK | SA_NODEFER};
    struct sigaction inherited;

    sigaltstack(&stack, 0);
    sigemptyset(&action.sa_mask);
    for (unsigned i = 0; i < sizeof fatal_signals / sizeof *fatal_signals; i++)
        if (sigaction(fatal_signals[i], 0, &inherited) == 0 && inherited.sa_handler == SIG_DFL)
            sigaction(fatal_signals[i], &action, 0);
    /* Handlers run in reverse order of registration, so this one runs after the program's own. */
    at_quick_exit(dump_counters);
}

/* The program is compiled with _exit and _Exit renamed to this. */
void priolab_exit_now(int status)
{
    dump_counters();
    _exit(status);
}

extern long __real_syscall(long, ...);
extern void __real_abort(void);

long __wrap_syscall(long number, long a, long b, long c, long d, long e, long f)
{
    if (number == SYS_exit_group || (number == SYS_exit && __real_syscall(SYS_gettid) == getpid()))
        dump_counters();
    return __real_syscall(number, a, b, c, d, e, f);
}

/* A program's handler may restore the default action and then abort, which would bypass handle_fatal_signal. */
void __wrap_abort(void)
{
    struct sigaction current;
    if (sigaction(SIGABRT, 0, &current) == 0 && (current.sa_handler == SIG_DFL || current.sa_handler == SIG_IGN))
        signal(SIGABRT, handle_fatal_signal);
    __real_abort();
}
