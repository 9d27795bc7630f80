#include "modules.h"

#include "loader/symbols.h"
#include "offer.h"
#include "segment.h"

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

// The loader keeps a path as it was given, perhaps from a folder that the program has left. The kernel has the whole.
static void copy_mapped_path(struct segment_module *module, word address) {
    size_t length = 0;
    char *maps = file_read_whole("/proc/self/maps", &length);
    for (const char *line = maps ? maps : ""; *line; line += strspn(line, "\n")) {
        word start = next_number(&line, 16);
        line += *line == '-';
        bool holds_it = address < next_number(&line, 16) && address >= start;
        line += strcspn(line, "/\n");
        if (holds_it && *line == '/') {
            next_item(&line, "\n", module->path, sizeof module->path);
            break;
        }
        line += strcspn(line, "\n");
    }
    free(maps);
}

static uint64_t hash_more(uint64_t hash, const char *bytes, size_t count) {
    for (size_t i = 0; i < count; i++) {
        hash = (hash ^ (uint8_t)bytes[i]) * 0x100000001b3;
    }
    return hash;
}

static uint64_t hash_span(uint64_t hash, int fd, long from) {
    char block[SMALLEST_PAGE] = {0};
    KERNEL(lseek, fd, from, SEEK_SET);
    for (long got, taken = 0; taken < FINGERPRINT_SPAN && (got = file_take(fd, block, sizeof block)) > 0;
         taken += got) {
        hash = hash_more(hash, block, (size_t)got);
    }
    return hash;
}

// Without it, another file at the same path would lend its names. One that cannot be read gets an id that no file has.
static void make_up_build_id(struct segment_module *module, bool is_deleted) {
    uint64_t hash = 0xcbf29ce484222325;
    int fd = is_deleted ? -1 : file_open(module->path, O_RDONLY | O_NONBLOCK);
    if (fd >= 0) {
        long tail = KERNEL(lseek, fd, 0, SEEK_END) - FINGERPRINT_SPAN;
        hash = hash_span(hash_span(hash, fd, 0), fd, tail > FINGERPRINT_SPAN ? tail : FINGERPRINT_SPAN);
        file_close(fd);
    } else {
        hash = hash_more(hash, module->path, strlen(module->path));
    }
    for (size_t i = 0; i < sizeof hash; i++) {
        module->build_id[i] = (char)(hash >> (56 - 8 * i));
    }
    module->build_id_size = sizeof hash;
}

static void describe(struct segment_module *module, const struct loaded_file *file) {
    module->base = file->base;
    module->start = file->start;
    for (int i = 0; i < file->part_count; i++) {
        if (file->parts[i].p_type == PT_NOTE) {
            copy_build_id(module, &file->parts[i]);
        }
    }
    // By the file's first part, since code may have been moved to huge pages.
    copy_mapped_path(module, file->base + file_part(file, PT_LOAD)->p_vaddr);
    bool is_deleted = cut_ending(module->path, " (deleted)");
    if (!module->path[0]) {
        text_format(module->path, sizeof module->path, "%s", file->path);
    }
    if (!module->build_id_size) {
        make_up_build_id(module, is_deleted);
    }
    PUBLISH(module->end, file->start + file->size);
    offer_module(module);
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

void modules_offer_again(void) {
    uint32_t used = LOAD(segment->header.modules_used);
    for (uint32_t i = 0; i < used && i < MAX_MODULES; i++) {
        if (ACQUIRE(segment->modules[i].end)) {
            offer_module(&segment->modules[i]);
        }
    }
}
