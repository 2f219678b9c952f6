/* Runtime of the def-use build, in which clang calls a hook before each load and store. Shadow memory records the
 * store that last wrote each byte. Each new (store, load) pair is appended to a memory-mapped file, so the log survives
 * a crash. A site is the offset of a hook call from the start of the executable. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <malloc.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>

#define CALL_SITE ((uint32_t)((char *)__builtin_return_address(0) - __executable_start - 1))
#define FRAME_ADDRESS ((uintptr_t)__builtin_frame_address(0))

enum { LEAF_BITS = 10, NODE_BITS = 13, LEAF_SIZE = 1 << LEAF_BITS, NODE_SIZE = 1 << NODE_BITS };

/* An entry of the log. `next` is the index of the previous pair with the same `use`, or 0. Entry 0 is the header,
 * whose `def` is the number of pairs. */
struct pair {
    uint32_t def, use, next;
};

extern char __executable_start[], __etext[];
extern void __real_free(void *), *__real_realloc(void *, size_t);

static struct pair *pairs;
static uint32_t *list_heads; /* for each load site, the index of its latest pair */
static void *root[NODE_SIZE];
static __thread uintptr_t lowest_stack_store = UINTPTR_MAX;

/* Maps the descriptor `file`, or zeroed anonymous memory if it is negative. */
static void *map_memory(size_t bytes, int file)
{
    int flags = file < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED;
    void *memory = mmap(0, bytes, PROT_READ | PROT_WRITE, flags, file, 0);
    if (memory == MAP_FAILED)
        abort();
    return memory;
}

__attribute__((constructor(101))) static void open_log(void)
{
    char *path = getenv("PRIOLAB_PAIRS");
    int file = path ? openat(AT_FDCWD, path, O_RDWR | O_CLOEXEC) : -1;

    if (file < 0)
        return;
    list_heads = map_memory(((__etext - __executable_start) / 4 + 1) * sizeof *list_heads, -1);
    pairs = map_memory((PRIOLAB_MAX_PAIRS + 1) * sizeof *pairs, file);
}

/* Returns the radix tree node in `slot`, and allocates it first if `create` is set. */
static inline void *get_child(void **slot, size_t bytes, int create)
{
    if (!*slot && create)
        __sync_bool_compare_and_swap(slot, 0, map_memory(bytes, -1));
    return *slot;
}

/* Returns the shadow entry of `address`, which holds the site of its last store. The shadow memory is a radix tree over
 * 49 address bits. Returns null if the entry does not exist and `create` is 0. */
static inline uint32_t *find_shadow_entry(uintptr_t address, int create)
{
    uint64_t page = address >> LEAF_BITS;
    void **node = get_child(&root[page >> 2 * NODE_BITS & (NODE_SIZE - 1)], sizeof root, create);
    uint32_t *leaf;

    node = node ? get_child(&node[page >> NODE_BITS & (NODE_SIZE - 1)], sizeof root, create) : 0;
    leaf = node ? get_child(&node[page & (NODE_SIZE - 1)], LEAF_SIZE * sizeof *leaf, create) : 0;
    return leaf ? leaf + address % LEAF_SIZE : 0;
}

/* Returns how many of the `size` bytes at `address` are in the same leaf as `address`. */
static inline size_t count_leaf_bytes(uintptr_t address, size_t size)
{
    size_t remaining = LEAF_SIZE - address % LEAF_SIZE;
    return size < remaining ? size : remaining;
}

/* Records `site` as the last store to `size` bytes at `address`. Site 0 marks them as undefined. */
static void record_store(uintptr_t address, size_t size, uint32_t site)
{
    for (size_t bytes; (bytes = count_leaf_bytes(address, size)); address += bytes, size -= bytes) {
        uint32_t *defs = find_shadow_entry(address, site != 0);
        for (size_t i = 0; defs && i < bytes; i++)
            defs[i] = site;
    }
}

/* Appends the pair to the log unless it is a duplicate. A count above PRIOLAB_MAX_PAIRS signals an overflow. */
static inline void log_pair(uint32_t def, uint32_t use)
{
    uint32_t *head = &list_heads[use / 4];
    uint32_t index;

    for (index = *head; index; index = pairs[index].next)
        if (pairs[index].def == def)
            return;
    if (pairs->def > PRIOLAB_MAX_PAIRS)
        return;
    index = __sync_add_and_fetch(&pairs->def, 1);
    if (index > PRIOLAB_MAX_PAIRS)
        return;
    pairs[index] = (struct pair){def, use, *head};
    __atomic_store_n(head, index, __ATOMIC_RELEASE);
}

static void record_load(uintptr_t address, size_t size, uint32_t site)
{
    uint32_t previous = 0;

    for (size_t bytes; pairs && (bytes = count_leaf_bytes(address, size)); address += bytes, size -= bytes) {
        uint32_t *defs = find_shadow_entry(address, 0);
        for (size_t i = 0; defs && i < bytes; i++)
            if (defs[i] && defs[i] != previous)
                log_pair(previous = defs[i], site);
    }
}

#define DEFINE_HOOKS(size)                                                     \
    void __sanitizer_cov_load##size(uintptr_t address)                         \
    {                                                                          \
        record_load(address, size, CALL_SITE);                                 \
    }                                                                          \
    void __sanitizer_cov_store##size(uintptr_t address)                        \
    {                                                                          \
        if (address >= FRAME_ADDRESS && address < lowest_stack_store)          \
            lowest_stack_store = address;                                      \
        record_store(address, size, CALL_SITE);                                \
    }

DEFINE_HOOKS(1)
DEFINE_HOOKS(2)
DEFINE_HOOKS(4)
DEFINE_HOOKS(8)
DEFINE_HOOKS(16)

/* Clears the stores of a stack frame when its function returns, so that the next function's variables do not inherit
 * them. Clearing on entry as well handles frames that longjmp unwinds. */
void __cyg_profile_func_enter(void *function, void *caller)
{
    uintptr_t frame = (uintptr_t)__builtin_frame_address(1);

    if (lowest_stack_store < frame)
        record_store(lowest_stack_store, frame - lowest_stack_store, 0);
    lowest_stack_store = frame;
}

void __cyg_profile_func_exit(void *, void *) __attribute__((alias("__cyg_profile_func_enter")));

void __wrap_free(void *block)
{
    record_store((uintptr_t)block, malloc_usable_size(block), 0);
    __real_free(block);
}

/* If the block moves, its shadow entries are copied to the new address. */
void *__wrap_realloc(void *block, size_t size)
{
    uintptr_t old_address = (uintptr_t)block;
    size_t old_size = malloc_usable_size(block);
    size_t retained_size = old_size < size ? old_size : size;
    void *new_block = __real_realloc(block, size);

    if (!new_block && size)
        return new_block;
    if ((uintptr_t)new_block != old_address) {
        for (size_t i = 0; i < retained_size; i++) {
            uint32_t *def = find_shadow_entry(old_address + i, 0);
            record_store((uintptr_t)new_block + i, 1, def ? *def : 0);
        }
        retained_size = 0;
    }
    record_store(old_address + retained_size, old_size - retained_size, 0);
    return new_block;
}

/* clang traces loads and stores only if an edge coverage mode is enabled too, so these hooks must exist. */
void __sanitizer_cov_trace_pc_guard_init(uint32_t *start, uint32_t *stop) {}
void __sanitizer_cov_trace_pc_guard(uint32_t *guard) {}
