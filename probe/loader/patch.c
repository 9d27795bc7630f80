#include "patch.h"

#include <sys/mman.h>

static word page_size(void) { return libc.getauxval(AT_PAGESZ); }

// The loader makes only whole pages of the relocated part read-only.
static int protection_of(const struct loaded_file *file, word address, word page) {
    const ElfW(Phdr) *part = file_part_holding(file, PT_LOAD, address);
    if (!part || file_part_holding(file, PT_GNU_RELRO, page + page_size() - 1)) {
        return PROT_READ;
    }
    return PROT_READ | (part->p_flags & PF_W ? PROT_WRITE : 0) | (part->p_flags & PF_X ? PROT_EXEC : 0);
}

bool patch_end(struct patch *patch) {
    if (patch->open_page) {
        KERNEL(mprotect, patch->open_page, page_size(), patch->protection);
    }
    patch->open_page = 0;
    return !patch->has_failed;
}

// Other threads may read the page, or run in it, all the while.
static bool make_writable(struct patch *patch, word address) {
    word page = address - address % page_size();
    if (page == patch->open_page) {
        return true;
    }
    patch_end(patch);
    patch->protection = protection_of(patch->file, address, page);
    if (patch->protection & PROT_WRITE) {
        return true;
    }
    patch->open_page = KERNEL(mprotect, page, page_size(), patch->protection | PROT_WRITE) == 0 ? page : 0;
    return patch->open_page;
}

void patch_word(struct patch *patch, word *place, word value) {
    if (make_writable(patch, (word)place)) {
        PUBLISH(*place, value);
    } else {
        patch->has_failed = true;
    }
}

word patch_definition(const struct loaded_file *file, const char *name, word replacement) {
    struct dynamic table = file_dynamic(file);
    ElfW(Sym) *symbol = dynamic_definition(&table, name);
    word own = symbol ? file->base + symbol->st_value : 0;
    if (!own || symbol_is_ours(own)) {
        return 0;
    }
    struct patch patch = {.file = file};
    patch_word(&patch, &symbol->st_value, replacement - file->base);
    patch_end(&patch);
    return own;
}

#if defined(__x86_64__)
enum { CALL = R_X86_64_JUMP_SLOT, ENTRY = R_X86_64_GLOB_DAT, POINTER = R_X86_64_64, COPY = R_X86_64_COPY };
#else
enum { CALL = R_AARCH64_JUMP_SLOT, ENTRY = R_AARCH64_GLOB_DAT, POINTER = R_AARCH64_ABS64, COPY = R_AARCH64_COPY };
#endif

static bool holds_an_address(const ElfW(Rela) * relocation) {
    uint32_t type = ELF64_R_TYPE(relocation->r_info);
    return type == CALL || type == ENTRY || type == POINTER;
}

bool patch_references(const struct loaded_file *file, word (*replace)(const char *name, word bound)) {
    struct dynamic table = file_dynamic(file);
    struct patch patch = {.file = file};
    for (size_t i = 0; i < LENGTH(table.relocations); i++) {
        for (const ElfW(Rela) *each = table.relocations[i].first; each < table.relocations[i].end; each++) {
            word *place = (word *)(file->base + each->r_offset);
            word replacement = holds_an_address(each) && (word)place % sizeof *place == 0
                                   ? replace(dynamic_name(&table, ELF64_R_SYM(each->r_info)), *place)
                                   : 0;
            if (replacement) {
                patch_word(&patch, place, replacement);
            }
        }
    }
    return patch_end(&patch);
}

static void patch_range(struct patch *patch, word start, word size, word (*replace)(word copied)) {
    for (word *place = (word *)start; start % sizeof *place == 0 && (word)(place + 1) <= start + size; place++) {
        word replacement = replace(*place);
        if (replacement && patch) {
            patch_word(patch, place, replacement);
        } else if (replacement) {
            *place = replacement;
        }
    }
}

bool patch_copies(const struct loaded_file *file, word (*replace)(word copied)) {
    const ElfW(Phdr) *thread_image = file_part(file, PT_TLS);
    if (thread_image && file->thread_data) {
        patch_range(NULL, (word)file->thread_data, thread_image->p_filesz, replace);
    }
    struct dynamic table = file_dynamic(file);
    struct patch patch = {.file = file};
    for (const ElfW(Rela) *each = table.relocations[0].first; file->index == 0 && each < table.relocations[0].end;
         each++) {
        if (ELF64_R_TYPE(each->r_info) == COPY) {
            patch_range(&patch, file->base + each->r_offset, table.symbols[ELF64_R_SYM(each->r_info)].st_size, replace);
        }
    }
    return patch_end(&patch);
}
