#include "segment.h"

#include <sys/file.h>
#include <sys/mman.h>
#include <sys/random.h>

#include "loader/symbols.h"
#include "room.h"

struct segment_layout *segment;
uint16_t recording;
bool tracing;

// The file's path without its suffix.
static char stem[PATH_MAX - 32];

char segment_directory[PATH_MAX - 256];

bool segment_find_directory(void) {
    const char *path = environment_value(DIRECTORY_VARIABLE);
    return path && next_item(&path, "", segment_directory, sizeof segment_directory);
}

const char *segment_path(char path[PATH_MAX], const char *suffix) {
    text_format(path, PATH_MAX, "%s%s", stem, suffix);
    return path;
}

static void stop_in_child(void) {
    files_allow_visits();
    recording = 0;
    tracing = false;
    segment = NULL;
}

bool segment_create(void) {
    if (!segment_directory[0]) {
        return false;
    }
    char path[PATH_MAX];
    uint32_t own = (uint32_t)KERNEL(getpid); // which ranks in different PID namespaces share
    KERNEL(getrandom, &own, sizeof own, GRND_NONBLOCK);
    text_format(stem, sizeof stem, "%s/%016llx-%u", segment_directory, (long long)clock_wall(), own);
    int fd = file_open(segment_path(path, SUFFIX_STARTING), O_RDWR | O_CREAT | O_EXCL);
    if (fd < 0) {
        return false;
    }
    // The mapping keeps the lock after the close, and until the process dies: that is how the
    // collector tells a living rank from a dead one without a pid.
    int room = KERNEL(flock, fd, LOCK_EX | LOCK_NB) == 0 ? room_take(path, fd, 0, sizeof *segment) : ROOM_FULL;
    // Pages are mapped as they are used, which few are: Slurm may count mapped ones against the job.
    void *memory = room == ROOM_GRANTED ? kernel_map(sizeof *segment, PROT_READ | PROT_WRITE, MAP_SHARED, fd) : NULL;
    file_close(fd);
    if (!memory) {
        file_remove(path);
        segment_mark(room == ROOM_OVER_QUOTA  ? SUFFIX_OVER_QUOTA
                     : room == ROOM_NO_KEEPER ? SUFFIX_NO_KEEPER
                                              : SUFFIX_NO_SPACE);
        return false;
    }
    KERNEL(madvise, memory, sizeof *segment, MADV_DONTFORK);
    libc.at_fork(files_hold_visits, files_allow_visits, stop_in_child, NULL);
    segment = memory;
    segment->header.magic = MAGIC;
    segment->header.version = VERSION;
    return true;
}

void segment_publish(void) {
    char from[PATH_MAX];
    char to[PATH_MAX];
    KERNEL(renameat, AT_FDCWD, segment_path(from, SUFFIX_STARTING), AT_FDCWD, segment_path(to, SUFFIX_RECORDING));
}

// Processes share their markers, so a script that starts thousands leaves one file.
void segment_mark_as(const char *name, const char *suffix) {
    if (segment_directory[0]) {
        char path[PATH_MAX];
        text_format(path, sizeof path, "%s/%.*s%s", segment_directory, LONGEST_MARKER_NAME, name, suffix);
        int fd = file_open(path, O_WRONLY | O_CREAT);
        if (fd >= 0) {
            file_close(fd);
        }
    }
}

void segment_mark(const char *suffix) { segment_mark_as(UNNAMED_MARKER, suffix); }
void segment_mark_program(const char *suffix) { segment_mark_as(program_name(), suffix); }

void segment_mark_unseen(void) {
    static bool is_marked;
    if (segment) {
        segment_note_limit(LIMIT_UNSEEN);
    } else if (try_lock(&is_marked)) {
        segment_mark_program(SUFFIX_BYPASSED);
    }
}

// Settings may not take the room that reasons need.
void segment_note(const char *kind, const char *subject, const char *detail) {
    enum { LONGEST_DETAIL = 4096, KEPT_FOR_REASONS = 8192 };
    size_t lengths[] = {strlen(kind), strnlen(subject, 128), strnlen(detail, LONGEST_DETAIL)};
    size_t size = lengths[0] + lengths[1] + lengths[2] + LENGTH(lengths);
    size_t room = sizeof segment->notes - (same(kind, "environment") ? KEPT_FOR_REASONS : 0);
    uint32_t used = LOAD(segment->header.notes_used);
    if (used + size > room || (used = FETCH_ADD(segment->header.notes_used, size)) + size > sizeof segment->notes) {
        segment_note_limit(LIMIT_NOTES);
        return;
    }
    char *place = &segment->notes[used];
    memcpy(place, kind, lengths[0]);
    memcpy(place + lengths[0] + 1, subject, lengths[1]);
    memcpy(place + lengths[0] + lengths[1] + 2, detail, lengths[2]);
}
