#include "symbols.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <string.h>

// glibc 2.34 gave the dl functions new symbol versions. Ask for the old ones, so that a probe
// built on a new system loads on an old one.
#if defined(__x86_64__)
#define USE_OLD(function, x86_version) __asm__(".symver " #function "," #function "@GLIBC_" x86_version)
#else
#define USE_OLD(function, x86_version) __asm__(".symver " #function "," #function "@GLIBC_2.17")
#endif
USE_OLD(dladdr, "2.2.5");
USE_OLD(dladdr1, "2.3.3");
USE_OLD(dlclose, "2.2.5");
USE_OLD(dlerror, "2.2.5");
USE_OLD(dlopen, "2.2.5");
USE_OLD(dlsym, "2.2.5");

// Set by the linker.
extern HIDDEN const char __ehdr_start[], _end[];

bool symbol_is_ours(const void *address) {
    return (word)address - (word)__ehdr_start < (word)_end - (word)__ehdr_start;
}

// The program must not find our failed look-ups in dlerror.
static void *lookup(void *scope, const char *name) {
    void *symbol = dlsym(scope, name);
    if (!symbol) {
        dlerror();
    }
    return symbol;
}

struct file_search {
    word address; // or, if 0, the index
    int index;
    struct loaded_file *found;
    int passed;
};

static int describe_if_wanted(struct dl_phdr_info *info, size_t size, void *data) {
    (void)size;
    struct file_search *search = data;
    int index = search->passed++;
    for (int i = 0; i < info->dlpi_phnum; i++) {
        const ElfW(Phdr) *part = &info->dlpi_phdr[i];
        word start = info->dlpi_addr + part->p_vaddr;
        if (part->p_type == PT_LOAD &&
            (search->address ? search->address - start < part->p_memsz : index == search->index)) {
            *search->found = (struct loaded_file){
                .index = index,
                .start = start,
                .size = part->p_memsz,
                .base = info->dlpi_addr,
                .parts = info->dlpi_phdr,
                .part_count = info->dlpi_phnum,
                .path = info->dlpi_name,
            };
            return 1;
        }
    }
    return 0;
}

int files_loaded(void) {
    struct file_search none = {.index = -1};
    dl_iterate_phdr(describe_if_wanted, &none);
    return none.passed;
}

bool file_holding(word address, struct loaded_file *file) {
    return dl_iterate_phdr(describe_if_wanted, &(struct file_search){.address = address, .index = -1, .found = file});
}

static bool needs(const struct dl_phdr_info *info, const char *path) {
    const ElfW(Dyn) *entries = NULL;
    for (int i = 0; i < info->dlpi_phnum; i++) {
        if (info->dlpi_phdr[i].p_type == PT_DYNAMIC) {
            entries = (const ElfW(Dyn) *)(info->dlpi_addr + info->dlpi_phdr[i].p_vaddr);
        }
    }
    word strings = 0;
    for (const ElfW(Dyn) *entry = entries; entry && entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag == DT_STRTAB) {
            // The loader relocates this address only where the section is writable.
            strings = entry->d_un.d_ptr + (entry->d_un.d_ptr < info->dlpi_addr ? info->dlpi_addr : 0);
        }
    }
    for (const ElfW(Dyn) *entry = entries; strings && entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag == DT_NEEDED &&
            strcmp(basename((const char *)(strings + entry->d_un.d_val)), basename(path)) == 0) {
            return true;
        }
    }
    return false;
}

static int take_if_it_needs(struct dl_phdr_info *info, size_t size, void *data) {
    (void)size;
    struct file_search *search = data;
    int index = search->passed++;
    if (index >= search->found->index || !needs(info, search->found->path)) {
        return 0;
    }
    *search->found = (struct loaded_file){.index = index, .path = info->dlpi_name};
    return 1;
}

void file_to_group_root(struct loaded_file *file) {
    while (dl_iterate_phdr(take_if_it_needs, &(struct file_search){.found = file})) {
    }
}

void *symbol_next(const char *name) { return lookup(RTLD_NEXT, name); }

void *symbol_seen_by(const char *path, const char *name) {
    void *handle = path[0] ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    if (!handle) {
        dlerror();
        return NULL;
    }
    void *symbol = lookup(handle, name);
    dlclose(handle);
    return symbol_is_ours(symbol) ? NULL : symbol;
}

void *symbol_seen_from(const void *address, const char *name) {
    struct loaded_file file;
    return file_holding((word)address, &file) ? symbol_seen_by(file.path, name) : NULL;
}

// The list is walked afresh for each file, because dlopen inside dl_iterate_phdr can deadlock with another
// thread's dlopen. Files before the probe may be tools that forward to it, and calling them back would loop.
void *symbol_anywhere(const char *name) {
    struct loaded_file file;
    int own_index = file_holding((word)__ehdr_start, &file) ? file.index : 0;
    void *symbol = NULL;
    for (int index = files_loaded() - 1; !symbol && index > own_index; index--) {
        if (dl_iterate_phdr(describe_if_wanted, &(struct file_search){.index = index, .found = &file})) {
            symbol = symbol_seen_by(file.path, name);
        }
    }
    return symbol;
}

void *symbol_global(const char *name) {
    void *symbol = lookup(RTLD_DEFAULT, name);
    return symbol ? symbol : symbol_anywhere(name);
}

bool symbol_beside(const void *function, const char *name) {
    Dl_info one;
    Dl_info other;
    void *symbol = symbol_seen_from(function, name);
    return symbol && dladdr(function, &one) && dladdr(symbol, &other) && one.dli_fbase == other.dli_fbase;
}

bool symbol_is_shadowed(const char *name) {
    void *first = lookup(RTLD_DEFAULT, name);
    Dl_info file;
    const ElfW(Sym) *entry = NULL;
    // An executable that takes a function's address gets a stub under that name, which defines nothing.
    return first && !symbol_is_ours(first) && dladdr1(first, &file, (void **)&entry, RTLD_DL_SYMENT) && entry &&
           entry->st_shndx != SHN_UNDEF;
}

void symbol_keep_loaded(const void *symbol) {
    struct loaded_file file;
    if (file_holding((word)symbol, &file) && !dlopen(file.path, RTLD_LAZY | RTLD_NOLOAD)) {
        dlerror();
    }
}

void *library_load(const char *name) {
    void *library = dlopen(name, RTLD_LAZY | RTLD_LOCAL);
    if (!library) {
        dlerror();
    }
    return library;
}

void *library_symbol(void *library, const char *name) { return lookup(library, name); }

void library_unload(void *library) { dlclose(library); }

bool symbols_fill(const struct symbol_slot *slots, unsigned long count, const void *from) {
    for (unsigned long i = 0; i < count; i++) {
        void *function = from ? symbol_seen_from(from, slots[i].name) : symbol_global(slots[i].name);
        if (!function) {
            return false;
        }
        __atomic_store_n((void **)slots[i].pointer, function, __ATOMIC_RELAXED);
    }
    return true;
}
