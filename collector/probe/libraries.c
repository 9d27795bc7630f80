#include "libraries.h"

#include <link.h>

#include "segment.h"
#include "text.h"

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

static unsigned long long loads_seen;
static const char *rival_library;
static bool rivals_are_ours;

static int note_file(struct dl_phdr_info *info, size_t size, void *is_first) {
    (void)size;
    if (*(bool *)is_first) {
        *(bool *)is_first = false;
        if (info->dlpi_adds == loads_seen) {
            return 1;
        }
        loads_seen = info->dlpi_adds;
    }
    const char *name = basename(info->dlpi_name);
    for (size_t i = 0; i < LENGTH(libraries); i++) {
        if (strncmp(name, libraries[i].prefix, strlen(libraries[i].prefix)) == 0) {
            segment_note_use(libraries[i].use);
            rival_library = rival_library ? rival_library : libraries[i].rival;
        }
    }
    return 0;
}

void libraries_note(void) { dl_iterate_phdr(note_file, &(bool){true}); }

const char *libraries_counter_rival(void) { return rivals_are_ours ? NULL : rival_library; }

void libraries_excuse_rivals(void) {
    libraries_note();
    rivals_are_ours = rival_library != NULL;
}
