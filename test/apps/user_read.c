// Runs the user-space read of a counter on a made-up page and register, for machines without the hardware.
#include "../../probe/counters/user_read.h"
#include "expect.h"

static struct perf_event_mmap_page page;
static int reads;

// The first read is interrupted by the kernel, which moves the offset.
static uint64_t read_register(uint32_t index) {
    CHECK(index == 2);
    if (reads++ == 0) {
        page.lock += 2;
        page.offset = 1000;
    }
    return 0xfffffffffff6; // -10 in 48 bits
}

int main(void) {
    struct segment_count count;
    page = (struct perf_event_mmap_page){.index = 3, .pmc_width = 48, .time_enabled = 5, .time_running = 5};
    CHECK(!user_read(&page, read_register, &count));
    page.cap_user_rdpmc = 1;
    CHECK(user_read(&page, read_register, &count) && count.value == 990 && reads == 2);
    page.time_running = 4;
    CHECK(!user_read(&page, read_register, &count));
    page.time_running = 5;
    page.index = 0;
    CHECK(!user_read(&page, read_register, &count) && reads == 2);
    return 0;
}
