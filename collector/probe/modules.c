#include "modules.h"

#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "segment.h"

struct search {
    word address;
    struct segment_module found;
};

static size_t padded(size_t size, size_t alignment) { return (size + alignment - 1) / alignment * alignment; }

static void copy_build_id(struct segment_module *module, const ElfW(Phdr) * notes) {
    size_t alignment = notes->p_align == 8 ? 8 : 4;
    for (size_t offset = 0; offset + sizeof(ElfW(Nhdr)) <= notes->p_memsz;) {
        const char *start = (const char *)(module->base + notes->p_vaddr + offset);
        ElfW(Nhdr) note;
        memcpy(&note, start, sizeof note);
        size_t contents = padded(sizeof note + note.n_namesz, alignment);
        offset += padded(contents + note.n_descsz, alignment);
        if (offset <= notes->p_memsz && note.n_type == NT_GNU_BUILD_ID && note.n_descsz <= sizeof module->build_id &&
            note.n_namesz == sizeof "GNU" && memcmp(start + sizeof note, "GNU", sizeof "GNU") == 0) {
            memcpy(module->build_id, start + contents, note.n_descsz);
            module->build_id_size = note.n_descsz;
        }
    }
}

static int describe_if_it_holds(struct dl_phdr_info *info, size_t size, void *data) {
    (void)size;
    struct search *search = data;
    struct segment_module *module = &search->found;
    for (int i = 0; i < info->dlpi_phnum; i++) {
        const ElfW(Phdr) *part = &info->dlpi_phdr[i];
        word start = info->dlpi_addr + part->p_vaddr;
        if (part->p_type == PT_LOAD && search->address - start < part->p_memsz) {
            *module = (struct segment_module){.base = info->dlpi_addr, .start = start, .end = start + part->p_memsz};
        }
    }
    if (!module->end) {
        return 0;
    }
    for (int i = 0; i < info->dlpi_phnum; i++) {
        if (info->dlpi_phdr[i].p_type == PT_NOTE) {
            copy_build_id(module, &info->dlpi_phdr[i]);
        }
    }
    snprintf(module->path, sizeof module->path, "%s", info->dlpi_name[0] ? info->dlpi_name : "/proc/self/exe");
    return 1;
}

// The collector has another working directory, and another /proc/self.
static void make_path_absolute(struct segment_module *module) {
    char *absolute = realpath(module->path, NULL);
    if (absolute) {
        snprintf(module->path, sizeof module->path, "%s", absolute);
        free(absolute);
    }
}

const struct segment_module *modules_note(word address) {
    uint32_t used = LOAD(segment->header.modules_used);
    for (uint32_t i = 0; i < used && i < MAX_MODULES; i++) {
        const struct segment_module *known = &segment->modules[i];
        if (address < ACQUIRE(known->end) && address >= known->start) {
            return known;
        }
    }
    struct search search = {.address = address};
    if (!dl_iterate_phdr(describe_if_it_holds, &search)) {
        return NULL;
    }
    // Two threads may both add a file, which does no harm.
    uint32_t index = used < MAX_MODULES ? FETCH_ADD(segment->header.modules_used, 1) : used;
    if (index >= MAX_MODULES) {
        segment_note_limit(LIMIT_MODULES);
        return NULL;
    }
    make_path_absolute(&search.found);
    struct segment_module *module = &segment->modules[index];
    module->base = search.found.base;
    module->start = search.found.start;
    module->build_id_size = search.found.build_id_size;
    memcpy(module->build_id, search.found.build_id, sizeof module->build_id);
    memcpy(module->path, search.found.path, sizeof module->path);
    PUBLISH(module->end, search.found.end);
    return module;
}
