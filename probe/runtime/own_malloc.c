// The probe's own heap. The program's may be its own work, and is not to change because it is profiled.
#include <stddef.h>
#include <string.h>
#include <sys/mman.h>

#include "kernel.h"

// Small blocks are a power of two in size, and are kept for the next of that size. Larger ones go back to the kernel.
enum { SMALLEST_BITS = 6, LARGEST_BITS = 16, POOL_SIZE = 1 << 18 };

struct block {
    size_t size;
    struct block *next_free;
};

static struct block *free_blocks[LARGEST_BITS + 1];
static char *pool;
static size_t pool_left;
static bool heap_lock;

// Large tables are mostly untouched, and a huge page would make the first touch cost 2 MiB.
static void *fresh_pages(size_t size) {
    void *pages = kernel_map(size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1);
    if (pages) {
        KERNEL(madvise, pages, size, MADV_NOHUGEPAGE);
    }
    return pages;
}

static int bits_for(size_t size) { return 64 - __builtin_clzll((size - 1) | 1 << (SMALLEST_BITS - 1)); }

static struct block *take_small(int bits) {
    size_t size = (size_t)1 << bits;
    struct block *block = free_blocks[bits];
    if (block) {
        free_blocks[bits] = block->next_free;
        return block;
    }
    if (pool_left < size) {
        pool = fresh_pages(POOL_SIZE);
        pool_left = pool ? POOL_SIZE : 0;
    }
    if (pool) {
        pool_left -= size;
        block = (struct block *)(pool + pool_left);
    }
    return block;
}

static void *allocate(size_t wanted) {
    size_t size = sizeof(struct block) + wanted;
    struct block *block = NULL;
    if (bits_for(size) > LARGEST_BITS) {
        block = fresh_pages(size);
    } else {
        lock(&heap_lock);
        block = take_small(bits_for(size));
        unlock(&heap_lock);
    }
    if (!block) {
        return NULL;
    }
    block->size = size;
    return block + 1;
}

void *malloc(size_t size) { return allocate(size); }

void *calloc(size_t count, size_t each) {
    void *memory = allocate(count * each);
    bool is_fresh = bits_for(sizeof(struct block) + count * each) > LARGEST_BITS;
    return memory && !is_fresh ? memset(memory, 0, count * each) : memory;
}

void free(void *memory) {
    if (!memory) {
        return;
    }
    struct block *block = (struct block *)memory - 1;
    int bits = bits_for(block->size);
    if (bits > LARGEST_BITS) {
        KERNEL(munmap, block, block->size);
        return;
    }
    lock(&heap_lock);
    block->next_free = free_blocks[bits];
    free_blocks[bits] = block;
    unlock(&heap_lock);
}
