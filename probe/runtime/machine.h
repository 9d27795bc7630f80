// What the probe needs from the compiler and the processor.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#if !defined(__x86_64__) && !defined(__aarch64__)
#error "the probe supports x86-64 and aarch64"
#endif

// Every MPI argument travels as a machine word, whatever its type in mpi.h.
typedef uintptr_t word;

#define EXPORT __attribute__((visibility("default")))
#define HIDDEN __attribute__((visibility("hidden")))
#define UNUSED __attribute__((unused))
#define INLINE static inline __attribute__((always_inline))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define LENGTH(array) (sizeof(array) / sizeof((array)[0]))

// The segment's fields are plain integers, as Go sees them, so these stand in for <stdatomic.h>.
#define LOAD(place) __atomic_load_n(&(place), __ATOMIC_RELAXED)
#define STORE(place, value) __atomic_store_n(&(place), value, __ATOMIC_RELAXED)
#define ACQUIRE(place) __atomic_load_n(&(place), __ATOMIC_ACQUIRE)
#define PUBLISH(place, value) __atomic_store_n(&(place), value, __ATOMIC_RELEASE)
#define FETCH_ADD(place, value) __atomic_fetch_add(&(place), value, __ATOMIC_RELAXED)

// No two living threads have the same.
INLINE word thread_pointer(void) {
    word pointer;
#if defined(__x86_64__)
    __asm__("mov %%fs:0, %0" : "=r"(pointer));
#else
    __asm__("mrs %0, tpidr_el0" : "=r"(pointer));
#endif
    return pointer;
}

// Arm may sign a return address in its upper bits.
INLINE word without_signature(word address) {
#if defined(__aarch64__)
    address &= ((word)1 << 48) - 1;
#endif
    return address;
}

// Takes a free (zero) table entry.
INLINE bool claim(uint64_t *tag, uint64_t value) {
    uint64_t free = 0;
    return LOAD(*tag) == 0 && __atomic_compare_exchange_n(tag, &free, value, false, __ATOMIC_ACQUIRE, __ATOMIC_RELAXED);
}

// No lock is held while the program's own call is in MPI.
INLINE bool try_lock(bool *lock) { return !__atomic_test_and_set(lock, __ATOMIC_ACQUIRE); }
INLINE void unlock(bool *lock) { __atomic_clear(lock, __ATOMIC_RELEASE); }
INLINE void lock(bool *lock) {
    while (!try_lock(lock)) {
    }
}

INLINE uint64_t mix(uint64_t hash, uint64_t value) {
    hash = (hash ^ value) * 0x9e3779b97f4a7c15U;
    return hash ^ (hash >> 32);
}
