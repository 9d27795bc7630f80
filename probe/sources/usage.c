#include "usage.h"

#include <sys/resource.h>
#include <time.h>

#include "output/segment.h"

static char text[8192];

static bool load(const char *path) {
    size_t length = file_read(path, text, sizeof text);
    if (length == 0 && segment->first_usage.ticks == 0) {
        segment_note(NOTE_USAGE_MISSING, path, "");
    }
    return length > 0;
}

static const char *after(const char *label) {
    const char *found = strstr(text, label);
    return found ? found + strlen(label) : "";
}

static uint64_t number_after(const char *label) { return number_in(after(label)); }

// As pthread_getcpuclockid makes it.
static clockid_t main_thread_clock(void) { return (clockid_t)(~(unsigned)KERNEL(getpid) << 3 | 6); }

// A file that cannot be read this time keeps its last values.
void usage_read(void) {
    struct segment_usage now = segment->last_usage;
    struct rusage resources = {0};
    now.cpu = clock_nanos(CLOCK_PROCESS_CPUTIME_ID);
    now.main_cpu = clock_nanos(main_thread_clock());
    now.ticks = clock_ticks();
    if (load("/proc/self/schedstat")) {
        now.main_queued = number_after(" ");
    }
    if (KERNEL(getrusage, RUSAGE_SELF, &resources) == 0) {
        now.preemptions = (uint64_t)resources.ru_nivcsw;
        now.system_cpu = (uint64_t)(resources.ru_stime.tv_sec * 1000000 + resources.ru_stime.tv_usec) * 1000;
    }
    uint64_t own = files_bytes_read();
    if (load(USAGE_IO_FILE)) {
        now.read = number_after("rchar:") - own;
        now.written = number_after("wchar:");
    }
    // getrusage's peak would include that of the launcher, from before the exec.
    if (load("/proc/self/status")) {
        now.peak_memory = 1024 * number_after("\nVmHWM:");
        uint64_t threads = number_after("\nThreads:");
        now.threads = threads > now.threads ? threads : now.threads;
        const char *cpus = after("\nCpus_allowed_list:");
        next_item(&cpus, "\t\n", segment->affinity, sizeof segment->affinity);
    }
    segment->last_usage = now;
}

void usage_start(void) {
    usage_read();
    segment->first_usage = segment->last_usage;
}
