// Reads a counter of the calling thread with no system call, as linux/perf_event.h describes it.
#pragma once

#include <linux/perf_event.h>

#include "output/layout_generated.h"
#include "runtime/runtime.h"

// Returns false if the counter is not on the processor now, or has ever been multiplexed: read() handles those.
INLINE bool user_read(const volatile struct perf_event_mmap_page *page, uint64_t (*read_register)(uint32_t),
                      struct segment_count *count) {
    uint32_t sequence = 0;
    do {
        sequence = page->lock;
        uint32_t index = page->index;
        unsigned width = page->pmc_width;
        count->enabled = (int64_t)page->time_enabled;
        count->running = (int64_t)page->time_running;
        if (!page->cap_user_rdpmc || index == 0 || width == 0 || width > 64 || count->enabled != count->running) {
            return false;
        }
        int64_t extended = (int64_t)(read_register(index - 1) << (64 - width)) >> (64 - width);
        count->value = page->offset + extended;
    } while (page->lock != sequence);
    return true;
}
