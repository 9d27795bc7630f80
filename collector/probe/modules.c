#include "modules.h"

#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "segment.h"
#include "symbols.h"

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

static void describe(struct segment_module *module, const struct loaded_file *file) {
    module->base = file->base;
    module->start = file->start;
    for (int i = 0; i < file->part_count; i++) {
        if (file->parts[i].p_type == PT_NOTE) {
            copy_build_id(module, &file->parts[i]);
        }
    }
    // The collector has another working directory, and another /proc/self.
    const char *path = file->path[0] ? file->path : "/proc/self/exe";
    char *absolute = realpath(path, NULL);
    snprintf(module->path, sizeof module->path, "%s", absolute ? absolute : path);
    free(absolute);
    PUBLISH(module->end, file->start + file->size);
}

const struct segment_module *modules_note(word address) {
    uint32_t used = LOAD(segment->header.modules_used);
    for (uint32_t i = 0; i < used && i < MAX_MODULES; i++) {
        const struct segment_module *known = &segment->modules[i];
        if (address < ACQUIRE(known->end) && address >= known->start) {
            return known;
        }
    }
    struct loaded_file file;
    if (!file_holding(address, &file)) {
        return NULL;
    }
    // Two threads may both add a file, which does no harm.
    uint32_t index = used < MAX_MODULES ? FETCH_ADD(segment->header.modules_used, 1) : used;
    if (index >= MAX_MODULES) {
        segment_note_limit(LIMIT_MODULES);
        return NULL;
    }
    describe(&segment->modules[index], &file);
    return &segment->modules[index];
}
