#include "trace_file.h"

#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "output/modules.h"
#include "output/room.h"
#include "output/segment.h"

// Pieces double between these sizes, so that a short program takes little, and no pause is long.
enum { FIRST_PIECE = 16 << 10, LARGEST_PIECE = 256 << 10 };

// A trace leaves a quarter of the file system, up to this, for later ranks' counters and for the node.
enum { MOST_LEFT_FREE = 256 << 20 };

// The most that the collector's prologue takes for a call, for a module besides its path, and for the next of each.
enum { CALL_NAME_BYTES = 64, MODULE_BYTES = 100, NEXT_NAMES_BYTES = 768 };

enum { POPULATE_WRITE = 23 }; // MADV_POPULATE_WRITE, from Linux 5.14

// What the report is told when the first piece is refused, and when a later one is.
static const struct {
    const char *note;
    uint32_t state;
} refusals[] = {
    [ROOM_GRANTED] = {"", TRACE_RUNNING},
    [ROOM_FULL] = {TRACE_NO_FILE, TRACE_NO_ROOM},
    [ROOM_OVER_QUOTA] = {TRACE_NO_FILE_OVER_QUOTA, TRACE_OVER_QUOTA},
    [ROOM_NO_KEEPER] = {TRACE_NO_FILE_NO_KEEPER, TRACE_NO_KEEPER},
};

struct trace_file trace_file;

static int64_t allocated, mapped;
static int64_t room; // for steps, within the limit
static uint32_t reason_at_limit;
static ino_t inode;

void trace_stop(uint32_t reason) {
    uint32_t running = TRACE_RUNNING;
    STORE(tracing, false);
    __atomic_compare_exchange_n(&trace_file.header->state, &running, reason, false, __ATOMIC_RELEASE, __ATOMIC_RELAXED);
}

static void find_last_start(void) {
    int64_t backed = allocated - (int64_t)sizeof *trace_file.header;
    trace_file.last_start = (room < backed ? room : backed) - LONGEST_STEP;
}

static ino_t inode_of(int fd) {
    struct stat status = {0};
    KERNEL(fstat, fd, &status);
    return status.st_ino;
}

// Returns one of the ROOM_ constants, as do add_piece and map_new_file.
static int reserve(const char *path, int fd, int64_t size) {
    struct statfs system = {0};
    if (KERNEL(fstatfs, fd, &system) != 0) {
        return ROOM_FULL;
    }
    uint64_t quarter = system.f_blocks / 4 * (uint64_t)system.f_bsize;
    if (system.f_bavail * (uint64_t)system.f_bsize < (quarter < MOST_LEFT_FREE ? quarter : MOST_LEFT_FREE)) {
        return ROOM_FULL;
    }
    return room_take(path, fd, allocated, size);
}

// Slurm may count mapped pages against the job. The file keeps them, and one that is used again comes back.
static void unmap_written(void) {
    enum { LARGEST_PAGE = 64 << 10 };
    if (allocated >= LARGEST_PIECE) {
        size_t length = (size_t)allocated - 2 * (size_t)LARGEST_PAGE;
        KERNEL(madvise, (char *)trace_file.header + LARGEST_PAGE, length, MADV_DONTNEED);
    }
}

// No descriptor is kept, because programs close those that they do not know.
static int add_piece(void) {
    char path[PATH_MAX];
    int64_t size = allocated + (allocated < LARGEST_PIECE ? allocated : LARGEST_PIECE);
    size = size < mapped ? size : mapped;
    int fd = file_open(segment_path(path, SUFFIX_TRACE), O_RDWR);
    if (fd < 0) {
        return ROOM_FULL;
    }
    int answer = inode_of(fd) == inode ? reserve(path, fd, size) : ROOM_FULL;
    file_close(fd);
    if (answer == ROOM_GRANTED) {
        unmap_written();
        KERNEL(madvise, (char *)trace_file.header + allocated, (size_t)(size - allocated), POPULATE_WRITE);
        allocated = size;
        find_last_start();
    }
    return answer;
}

bool trace_file_grow(int64_t offset) {
    if (!LOAD(tracing) || offset > room - LONGEST_STEP) {
        trace_stop(reason_at_limit);
        return false;
    }
    int answer = add_piece();
    if (answer != ROOM_GRANTED) {
        trace_stop(refusals[answer].state);
    }
    return answer == ROOM_GRANTED;
}

static bool newly_set(uint64_t *bits, size_t index) {
    bool was_set = bits[index / 64] >> index % 64 & 1;
    bits[index / 64] |= (uint64_t)1 << index % 64;
    return !was_set;
}

void trace_file_name(uint16_t id, word site) {
    _Static_assert(MAX_CALLS == 8 * sizeof trace_file.header->calls, "a bit for each call");
    _Static_assert(MAX_MODULES == 8 * sizeof trace_file.header->modules, "a bit for each module");
    const struct segment_module *module = modules_note(site);
    if (module && newly_set(trace_file.header->modules, (size_t)(module - segment->modules))) {
        room -= MODULE_BYTES + (int64_t)strlen(module->path);
    }
    if (newly_set(trace_file.header->calls, id)) {
        room -= CALL_NAME_BYTES;
    }
    find_last_start();
}

static int map_new_file(void) {
    char path[PATH_MAX];
    int fd = file_open(segment_path(path, SUFFIX_TRACE), O_RDWR | O_CREAT | O_EXCL);
    if (fd < 0) {
        return ROOM_FULL;
    }
    inode = inode_of(fd);
    // The mapping keeps the lock, which keeps the memory from being taken back.
    int answer = KERNEL(flock, fd, LOCK_EX | LOCK_NB) == 0 ? reserve(path, fd, FIRST_PIECE) : ROOM_FULL;
    void *memory = answer == ROOM_GRANTED ? kernel_map((size_t)mapped, PROT_READ | PROT_WRITE, MAP_SHARED, fd) : NULL;
    file_close(fd);
    if (!memory) {
        file_remove(path);
        return answer == ROOM_GRANTED ? ROOM_FULL : answer;
    }
    KERNEL(madvise, memory, (size_t)mapped, MADV_DONTFORK);
    KERNEL(madvise, memory, (size_t)mapped, MADV_DONTDUMP);
    allocated = FIRST_PIECE;
    trace_file.header = memory;
    trace_file.steps = (uint8_t *)(trace_file.header + 1);
    return ROOM_GRANTED;
}

void trace_file_create(int world_size) {
    const char *limits = environment_value(TRACE_VARIABLE);
    if (!limits || !limits[0]) {
        return;
    }
    uint64_t limit = number_in(limits);
    uint64_t of_world = number_in(limits + strcspn(limits, " "));
    if (!limit || !of_world) {
        segment_note(NOTE_TRACE, "", OFF_BY_SITE);
        return;
    }
    uint64_t share = of_world / (uint64_t)world_size;
    limit = limit < MOST_TRACE_BYTES ? limit : MOST_TRACE_BYTES;
    reason_at_limit = share < limit ? TRACE_AT_SHARE : TRACE_AT_LIMIT;
    limit = share < limit ? share : limit;
    mapped = limit > FIRST_PIECE ? (int64_t)limit : FIRST_PIECE;
    room = (int64_t)limit - NEXT_NAMES_BYTES;
    segment_note(NOTE_TRACE, "", refusals[map_new_file()].note);
    if (trace_file.header) {
        trace_file.header->format = FORMAT;
        trace_file.header->limit = limit;
        find_last_start();
    }
}
