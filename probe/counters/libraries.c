#include "libraries.h"

#include "loader/symbols.h"
#include "output/segment.h"

static const struct {
    const char *prefix;
    uint32_t use;
    const char *rival;
} libraries[] = {
    {"libnccl", USES_NCCL, NULL},     {"librccl", USES_NCCL, NULL},      {"libgomp", USES_OPEN_MP, NULL},
    {"libomp.", USES_OPEN_MP, NULL},  {"libomp-", USES_OPEN_MP, NULL},   {"libiomp5", USES_OPEN_MP, NULL},
    {"libnvomp", USES_OPEN_MP, NULL}, {"libcraymp", USES_OPEN_MP, NULL}, {"libpapi", 0, "PAPI"},
    {"liblikwid", 0, "LIKWID"},       {"libhpcrun", 0, "HPCToolkit"},    {"libpfm", 0, "libpfm"},
};

static uint64_t loads_seen;
static const char *rival_library;

static bool note_file(const struct loaded_file *file, UNUSED void *state) {
    if (file->index == 0 && file->loads + 1 == loads_seen) {
        return true;
    }
    loads_seen = file->loads + 1; // musl counts from 0
    for (size_t i = 0; i < LENGTH(libraries); i++) {
        if (starts_with(file_name_of(file->path), libraries[i].prefix)) {
            segment_note_use(libraries[i].use);
            rival_library = rival_library ? rival_library : libraries[i].rival;
        }
    }
    return false;
}

void libraries_note(void) { files_visit(note_file, NULL); }

const char *libraries_counter_rival(void) { return rival_library; }
