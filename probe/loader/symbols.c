#include "symbols.h"

#include <time.h>

// Set by the linker.
extern HIDDEN const char __ehdr_start[], _end[];

bool symbol_is_ours(word address) { return address - (word)__ehdr_start < (word)_end - (word)__ehdr_start; }

struct tour {
    bool (*visit)(const struct loaded_file *file, void *state);
    void *state;
    int passed;
};

static int visit_one(struct dl_phdr_info *info, UNUSED size_t size, void *state) {
    struct tour *tour = state;
    struct loaded_file file = {
        .index = tour->passed++,
        .loads = info->dlpi_adds,
        .base = info->dlpi_addr,
        .parts = info->dlpi_phdr,
        .part_count = info->dlpi_phnum,
        .path = info->dlpi_name ? info->dlpi_name : "",
        .thread_data = info->dlpi_tls_data,
    };
    return tour->visit(&file, tour->state);
}

static bool visits_lock;

// It gives up after about a second: the holder may be this very thread, under a signal handler.
void files_hold_visits(void) {
    enum { NAPS = 5000, NAP_NANOS = 100000 };
    for (int naps = 0; !try_lock(&visits_lock) && naps < NAPS; naps++) {
        KERNEL(nanosleep, &(struct timespec){.tv_nsec = NAP_NANOS}, NULL);
    }
}

void files_allow_visits(void) { unlock(&visits_lock); }

bool files_visit(bool (*visit)(const struct loaded_file *file, void *state), void *state) {
    files_hold_visits();
    bool has_stopped = libc.dl_iterate_phdr(visit_one, &(struct tour){visit, state, 0});
    files_allow_visits();
    return has_stopped;
}

const ElfW(Phdr) * file_part(const struct loaded_file *file, uint32_t type) {
    for (const ElfW(Phdr) *part = file->parts; part < file->parts + file->part_count; part++) {
        if (part->p_type == type) {
            return part;
        }
    }
    return NULL;
}

const ElfW(Phdr) * file_part_holding(const struct loaded_file *file, uint32_t type, word address) {
    for (const ElfW(Phdr) *part = file->parts; part < file->parts + file->part_count; part++) {
        if (part->p_type == type && address - file->base - part->p_vaddr < part->p_memsz) {
            return part;
        }
    }
    return NULL;
}

// The result's start holds the address until it is found.
static bool take_if_holding(const struct loaded_file *file, void *state) {
    struct loaded_file *result = state;
    const ElfW(Phdr) *part = file_part_holding(file, PT_LOAD, result->start);
    if (part) {
        *result = *file;
        result->start = file->base + part->p_vaddr;
        result->size = part->p_memsz;
    }
    return part;
}

bool file_holding(word address, struct loaded_file *file) {
    *file = (struct loaded_file){.start = address};
    return files_visit(take_if_holding, file);
}

struct dynamic file_dynamic(const struct loaded_file *file) {
    const ElfW(Phdr) *part = file_part(file, PT_DYNAMIC);
    return dynamic_read(file->base, part ? (const ElfW(Dyn) *)(file->base + part->p_vaddr) : NULL);
}

static struct dynamic table_holding(const void *inside) {
    struct loaded_file file;
    file_holding((word)inside, &file);
    return file_dynamic(&file);
}

void *symbol_in(const void *inside, const char *name) {
    struct dynamic table = table_holding(inside);
    return dynamic_address(&table, name);
}

bool symbol_is_known_to(const void *inside, const char *name) {
    struct dynamic table = table_holding(inside);
    return dynamic_address(&table, name) || dynamic_imports(&table, name);
}

struct search {
    word inside;
    const char *name;
    bool has_reached_it;
    word found;
};

// What a file needs is loaded after it, unless it was there already.
static bool take_if_nearer(const struct loaded_file *file, void *state) {
    struct search *search = state;
    search->has_reached_it |= file_part_holding(file, PT_LOAD, search->inside) != NULL;
    struct dynamic table = file_dynamic(file);
    const ElfW(Sym) *symbol = dynamic_definition(&table, search->name);
    if (!symbol) {
        return false;
    }
    search->found = file->base + symbol->st_value;
    return search->has_reached_it || (file->index == 0 && ELF64_ST_TYPE(symbol->st_info) == STT_OBJECT);
}

void *symbol_near(const void *inside, const char *name) {
    struct search search = {.inside = (word)inside, .name = name};
    files_visit(take_if_nearer, &search);
    return (void *)search.found;
}

bool symbols_fill(const struct symbol_slot *slots, unsigned long count, void *(*find)(const void *, const char *),
                  const void *where) {
    for (unsigned long i = 0; i < count; i++) {
        void *symbol = find(where, slots[i].name);
        if (!symbol) {
            return false;
        }
        STORE(*(void **)slots[i].pointer, symbol);
    }
    return true;
}
