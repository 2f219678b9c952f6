/* Runtime of the decision build. Each probe sets one byte of a memory-mapped file, so the coverage survives a crash. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static unsigned char *probes;

__attribute__((constructor(101))) static void map_probe_file(void)
{
    char *path = getenv("PRIOLAB_PROBES");
    int file = path ? openat(AT_FDCWD, path, O_RDWR) : -1;
    struct stat status;

    if (file < 0)
        return;
    if (fstat(file, &status) < 0)
        abort();
    probes = mmap(0, status.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (probes == MAP_FAILED)
        abort();
    close(file);
}

void priolab_record_probe(unsigned probe)
{
    if (probes)
        probes[probe] = 1;
}

/* The probe of the false outcome follows that of the true outcome. */
int priolab_record_decision(unsigned true_probe, int outcome)
{
    priolab_record_probe(true_probe + !outcome);
    return outcome;
}
