/* Linked into every build. The test process sets its own resource limits, so priolab needs no pre-exec hook and can
 * start it with a plain spawn. */
#define _GNU_SOURCE
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/time.h>

static void set_soft_limit(int resource, rlim_t value)
{
    struct rlimit current;
    if (getrlimit(resource, &current) == 0 && value <= current.rlim_max) {
        current.rlim_cur = value;
        setrlimit(resource, &current);
    }
}

/* PRIOLAB_LIMITS holds three integers: CPU time in microseconds, file size in bytes, and address space in bytes (0 for
 * unlimited). PRIOLAB_STARTED names a marker directory to create, which proves that the shell started the program. */
__attribute__((constructor(101))) static void set_limits(void)
{
    char *text = getenv("PRIOLAB_LIMITS");
    char *start_marker = getenv("PRIOLAB_STARTED");
    unsigned long long cpu_microseconds;
    unsigned long long memory_bytes;
    struct itimerval timer = {{0, 0}, {0, 0}};

    if (!text)
        return;
    if (start_marker)
        mkdir(start_marker, 0700);
    cpu_microseconds = strtoull(text, &text, 10);
    set_soft_limit(RLIMIT_FSIZE, strtoull(text, &text, 10));
    memory_bytes = strtoull(text, &text, 10);
    if (memory_bytes)
        set_soft_limit(RLIMIT_AS, memory_bytes);
    set_soft_limit(RLIMIT_CORE, 0);
    timer.it_value.tv_sec = cpu_microseconds / 1000000;
    timer.it_value.tv_usec = cpu_microseconds % 1000000;
    setitimer(ITIMER_PROF, &timer, 0);
    /* Terminates the test even if priolab is killed by SIGKILL. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
}
