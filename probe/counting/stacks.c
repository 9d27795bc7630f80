#include "stacks.h"

#include "loader/unwind.h"
#include "output/modules.h"
#include "output/segment.h"
#include "python.h"

// At most one sample for each millisecond in MPI, and fewer if they cost over 1/400 of that time.
enum { SAMPLES_PER_SECOND = 1000, PERIOD_PER_COST = 400 };

enum { SEARCH_LENGTH = 32, MOST_INNER_FRAMES = 24 };

static bool table_lock;

uint64_t stacks_shortest_period(void) { return LOAD(segment->header.ticks_per_second) / SAMPLES_PER_SECOND; }

// Unwinds from the call site outward. A stack that cannot be unwound is its site alone.
static uint32_t native_frames(word site, uint64_t frames[MAX_FRAMES]) {
    struct unwinding frame;
    unwind_begin(&frame);
    for (int passed = 0; frame.pc != site && passed < MOST_INNER_FRAMES && unwind_step(&frame);) {
        passed++;
    }
    uint32_t depth = 0;
    frames[depth++] = site;
    for (bool has_site = frame.pc == site; has_site && depth < MAX_FRAMES && unwind_step(&frame);) {
        frames[depth++] = frame.pc;
    }
    return depth;
}

static struct segment_stack *find_or_add(uint16_t id, const uint64_t *frames, uint32_t depth) {
    uint64_t hash = id;
    for (uint32_t i = 0; i < depth; i++) {
        hash = mix(hash, frames[i]);
    }
    hash |= 1ULL << 63;
    for (uint64_t step = 0; step < SEARCH_LENGTH; step++) {
        struct segment_stack *stack = &segment->stacks[(hash + step) % MAX_STACKS];
        if (stack->hash == 0) {
            for (uint32_t i = 0; i < depth; i++) {
                if (!(frames[i] & SCRIPT_FRAME)) {
                    modules_note(frames[i]);
                }
            }
            memcpy(stack->frames, frames, depth * sizeof *frames);
            stack->call = id;
            stack->depth = depth;
            PUBLISH(stack->hash, hash);
        }
        if (stack->hash == hash) {
            return stack;
        }
    }
    return NULL;
}

void stacks_sample(struct thread *thread, uint16_t id, word site) {
    uint64_t frames[MAX_FRAMES];
    uint64_t start = clock_ticks();
    uint32_t depth = python_frames(site, frames);
    if (!depth) {
        depth = native_frames(site, frames);
    }
    STORE(segment->header.ticks_per_second, clock_ticks_per_second());
    uint64_t cost = clock_ticks() - start;

    // If another thread is at the table, this time goes to the next sample.
    uint64_t total = thread->slot->ticks;
    if (try_lock(&table_lock)) {
        struct segment_stack *stack = find_or_add(id, frames, depth);
        if (stack) {
            stack->samples++;
            stack->ticks += total - thread->last_sample;
        } else {
            segment_note_limit(LIMIT_STACKS);
        }
        unlock(&table_lock);
        thread->last_sample = total;
    }

    // One preempted sample must not silence the sampler for long.
    uint64_t shortest = stacks_shortest_period();
    uint64_t period = cost * PERIOD_PER_COST;
    period = period < shortest ? shortest : period;
    thread->next_sample = total + (period > 100 * shortest ? 100 * shortest : period);
}

bool stacks_hold_wrapper_at(word frame) {
    struct unwinding each;
    unwind_begin(&each);
    for (word pc = each.pc; unwind_step(&each); pc = each.pc) {
        if (each.registers[CFI_STACK_POINTER] >= frame) {
            return each.registers[CFI_STACK_POINTER] == frame && symbol_is_ours(pc);
        }
    }
    return false;
}
