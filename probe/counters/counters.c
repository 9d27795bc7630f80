#include "counters.h"

#include <dirent.h>
#include <errno.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "output/segment.h"
#include "user_read.h"

// The program must not run out because of us, so the probe takes at most a share of its limit too.
enum { MOST_DESCRIPTORS = 256, SHARE_OF_LIMIT = 8 };

static struct descriptor {
    int fd;
    unsigned counter;
    uint64_t id;
    struct perf_event_mmap_page *page; // NULL unless the thread that started MPI may read it in user space
} descriptors[MOST_DESCRIPTORS];

static struct perf_event_attr attributes[MAX_COUNTERS];
static unsigned counter_count, descriptor_count, descriptor_limit;
static bool covers_threads;
static struct segment_count at_start[MAX_COUNTERS];
static uint64_t start_ticks;
static word opener;

bool counters_are_mine(void) { return opener == thread_pointer(); }
unsigned counters_used(void) { return counter_count; }

static bool has_one_cpu(void) {
    uint64_t cpus[128] = {0};
    KERNEL(sched_getaffinity, 0, sizeof cpus, cpus);
    int count = 0;
    for (size_t i = 0; i < LENGTH(cpus); i++) {
        count += __builtin_popcountll(cpus[i]);
    }
    return count == 1;
}

// The kernel has no user-space path for a counter that threads inherit. A rank with one CPU and no OpenMP gets the
// path.
void counters_prepare(void) {
    struct rlimit limit = {0};
    KERNEL(getrlimit, RLIMIT_NOFILE, &limit);
    rlim_t share = limit.rlim_cur / SHARE_OF_LIMIT;
    descriptor_limit = share < MOST_DESCRIPTORS ? (unsigned)share : MOST_DESCRIPTORS;
    covers_threads = segment->header.uses & USES_OPEN_MP || !has_one_cpu();
    opener = thread_pointer();
}

// These would count nothing, and show as 0, if the kernel were left out.
static bool happens_in_kernel(const struct perf_event_attr *event) {
    return event->type == PERF_TYPE_TRACEPOINT ||
           (event->type == PERF_TYPE_SOFTWARE &&
            (event->config == PERF_COUNT_SW_CONTEXT_SWITCHES || event->config == PERF_COUNT_SW_CPU_MIGRATIONS));
}

static int open_event(const struct perf_event_attr *event, int thread) {
    return (int)KERNEL(perf_event_open, event, thread, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

// Leaves child processes out, as the CPU time does. The bit is inherit_thread, which kernels and headers before 5.13
// lack.
static int open_for_threads_only(struct perf_event_attr event, int thread) {
    enum { INHERIT_THREAD = 35 };
    char *flags = (char *)&event + offsetof(struct perf_event_attr, read_format) + sizeof event.read_format;
    flags[INHERIT_THREAD / 8] |= 1 << INHERIT_THREAD % 8;
    return open_event(&event, thread);
}

static int open_one(unsigned counter, int thread) {
    if (descriptor_count >= descriptor_limit) {
        return EMFILE;
    }
    struct perf_event_attr event = attributes[counter];
    event.size = sizeof event;
    event.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
    event.disabled = 0;
    event.inherit = covers_threads || event.type == PERF_TYPE_SOFTWARE; // which has no user-space path anyway
    event.exclude_kernel &= !happens_in_kernel(&event);
    event.exclude_hv = event.exclude_kernel;
    int fd = event.inherit ? open_for_threads_only(event, thread) : -1;
    fd = fd < 0 ? open_event(&event, thread) : fd;
    if (fd < 0) {
        return -fd;
    }
    struct descriptor *descriptor = &descriptors[descriptor_count++];
    *descriptor = (struct descriptor){.fd = fd, .counter = counter};
    KERNEL(ioctl, fd, PERF_EVENT_IOC_ID, &descriptor->id);
    if (!event.inherit && thread == 0) {
        descriptor->page = kernel_map(libc.getauxval(AT_PAGESZ), PROT_READ, MAP_SHARED, fd);
        segment_note_use(USES_ONE_THREAD_COUNTERS);
    }
    return 0;
}

// A program may close descriptors that are not its own, and get the same numbers for its files.
static bool is_still_ours(const struct descriptor *descriptor) {
    uint64_t id = 0;
    return KERNEL(ioctl, descriptor->fd, PERF_EVENT_IOC_ID, &id) == 0 && id == descriptor->id;
}

static void close_from(unsigned first) {
    while (descriptor_count > first) {
        const struct descriptor *descriptor = &descriptors[--descriptor_count];
        if (descriptor->page) {
            KERNEL(munmap, descriptor->page, libc.getauxval(AT_PAGESZ));
        }
        if (is_still_ours(descriptor)) {
            file_close(descriptor->fd);
        }
    }
}

void counters_close(void) {
    close_from(0);
    counter_count = 0;
}

static int open_range(unsigned first, unsigned end, int thread) {
    unsigned before = descriptor_count;
    int error = 0;
    for (unsigned counter = first; counter < end && !error; counter++) {
        error = open_one(counter, thread);
    }
    if (error) {
        close_from(before);
    }
    return error;
}

int counters_add(const struct perf_event_attr *terms, unsigned count) {
    if (counter_count + count > MAX_COUNTERS) {
        return E2BIG;
    }
    memcpy(&attributes[counter_count], terms, count * sizeof *terms);
    int error = open_range(counter_count, counter_count + count, 0);
    counter_count += error ? 0 : count;
    return error;
}

static void each_number(const char *folder, void (*visit)(int number, void *state), void *state) {
    int fd = file_open(folder, O_RDONLY | O_DIRECTORY);
    if (fd < 0) {
        return;
    }
    struct dirent64 entries[8] = {0};
    for (long length; (length = KERNEL(getdents64, fd, entries, sizeof entries)) > 0;) {
        for (const char *at = (const char *)entries; at < (const char *)entries + length;) {
            const struct dirent64 *entry = (const struct dirent64 *)at;
            if (entry->d_name[0] != '.') {
                visit((int)number_in(entry->d_name), state);
            }
            at += entry->d_reclen;
        }
    }
    file_close(fd);
}

static void count_if_perf(int descriptor, void *count) {
    char path[64];
    char target[32] = "";
    text_format(path, sizeof path, "/proc/self/fd/%d", descriptor);
    *(unsigned *)count += file_read_link(path, target, sizeof target) > 0 && same(target, "anon_inode:[perf_event]");
}

bool counters_of_others_are_open(void) {
    unsigned count = 0;
    each_number("/proc/self/fd", count_if_perf, &count);
    return count > descriptor_count;
}

static void cover_thread(int thread, void *missed) {
    if (thread != KERNEL(gettid)) {
        int error = open_range(0, counter_count, thread);
        *(bool *)missed |= error && error != ESRCH;
    }
}

void counters_cover_other_threads(void) {
    bool missed = false;
    each_number("/proc/self/task", cover_thread, &missed);
    if (missed) {
        segment_note(NOTE_EVENTS_THREADS, "", "");
    }
}

#if defined(__x86_64__)
static uint64_t read_register(uint32_t index) {
    uint32_t low = 0;
    uint32_t high = 0;
    __asm__ volatile("rdpmc" : "=a"(low), "=d"(high) : "c"(index) : "memory");
    return (uint64_t)high << 32 | low;
}
#endif

static bool read_one(const struct descriptor *descriptor, struct segment_count *count) {
#if defined(__x86_64__)
    if (descriptor->page && counters_are_mine() && user_read(descriptor->page, read_register, count)) {
        return true;
    }
#endif
    return is_still_ours(descriptor) && file_take(descriptor->fd, count, sizeof *count) == sizeof *count;
}

static void add(struct segment_count *sum, struct segment_count more, struct segment_count less) {
    sum->value += more.value - less.value;
    sum->enabled += more.enabled - less.enabled;
    sum->running += more.running - less.running;
}

static bool read_all(struct segment_count counts[MAX_COUNTERS]) {
    for (unsigned i = 0; i < MAX_COUNTERS; i++) {
        counts[i] = (struct segment_count){0};
    }
    for (unsigned i = 0; i < descriptor_count; i++) {
        struct segment_count count = {0};
        if (!read_one(&descriptors[i], &count)) {
            segment_note(NOTE_EVENTS_LOST, "", "");
            counters_close();
            return false;
        }
        add(&counts[descriptors[i].counter], count, (struct segment_count){0});
    }
    return counter_count > 0;
}

void counters_start(void) {
    read_all(at_start);
    start_ticks = clock_ticks();
}

static void publish(const struct segment_count now[MAX_COUNTERS]) {
    struct segment_stretches totals = {.number = 1, .ticks = clock_ticks() - start_ticks};
    for (unsigned i = 0; i < counter_count; i++) {
        add(&totals.counts[i], now[i], at_start[i]);
    }
    segment->counted = totals;
}

void counters_read(void) {
    struct segment_count now[MAX_COUNTERS];
    if (read_all(now)) {
        publish(now);
    }
}

// A reading is itself counted, and may be longer than the stretch. Readings in a row show by how much; the
// first only warms the caches.
void counters_open_stretch(struct stretch *stretch) {
    struct segment_count idle[MAX_COUNTERS];
    counters_read();
    stretch->is_open = read_all(idle) && read_all(stretch->before);
    for (unsigned i = 0; i < counter_count; i++) {
        add(&stretch->before[i], stretch->before[i], idle[i]);
    }
}

void counters_close_stretch(struct stretch *stretch, uint64_t ticks, struct segment_stretches *sum) {
    struct segment_count after[MAX_COUNTERS];
    if (stretch->is_open && read_all(after)) {
        for (unsigned i = 0; i < counter_count; i++) {
            add(&sum->counts[i], after[i], stretch->before[i]);
        }
        sum->number++;
        sum->ticks += ticks;
        publish(after);
    }
    stretch->is_open = false;
}
