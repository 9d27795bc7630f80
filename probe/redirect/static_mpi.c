#include "static_mpi.h"

#include <elf.h>
#include <sys/mman.h>
#include <unistd.h>

#include "loader/symbols.h"
#include "output/layout_generated.h"

// Every process of a job pays for this, so only so much is read. MPI's messages alone are larger than the smallest.
enum { MOST_SYMBOL_BYTES = 2 << 20, FEWEST_CONSTANT_BYTES = 100 << 10, MOST_CONSTANT_BYTES = 16 << 20 };

struct image {
    const char *bytes;
    uint64_t size;
};

static const void *within(struct image image, uint64_t offset, uint64_t size) {
    return offset <= image.size && size <= image.size - offset ? image.bytes + offset : NULL;
}

static bool table_defines_it(struct image image, const Elf64_Shdr *table, const Elf64_Shdr *names) {
    const Elf64_Sym *symbols = within(image, table->sh_offset, table->sh_size);
    for (uint64_t i = 0; symbols && i < table->sh_size / sizeof *symbols; i++) {
        const char *name = within(image, names->sh_offset + symbols[i].st_name, sizeof TELLTALE_SYMBOL);
        if (symbols[i].st_shndx != SHN_UNDEF && name && name[0] == TELLTALE_SYMBOL[0] && same(name, TELLTALE_SYMBOL)) {
            return true;
        }
    }
    return false;
}

static bool is_a_rank(void) {
    return environment_value("PMI_RANK") || environment_value("PMIX_RANK") || environment_value("PALS_RANKID");
}

static bool has_mpis_messages(struct image image, const Elf64_Shdr *section) {
    static const char *const messages[] = {TELLTALE_OF_MPICH, TELLTALE_OF_OPEN_MPI};
    enum { PIECE = 1 << 20, OVERLAP = 32 };
    const char *text = within(image, section->sh_offset, section->sh_size);
    bool may_have = text && section->sh_type == SHT_PROGBITS && section->sh_flags & SHF_ALLOC &&
                    !(section->sh_flags & (SHF_WRITE | SHF_EXECINSTR)) && section->sh_size > FEWEST_CONSTANT_BYTES &&
                    section->sh_size < MOST_CONSTANT_BYTES;
    bool found = false;
    for (uint64_t at = 0; may_have && !found && at < section->sh_size; at += PIECE - OVERLAP) {
        for (size_t i = 0; i < LENGTH(messages); i++) {
            found |= memmem(text + at, section->sh_size - at < PIECE ? section->sh_size - at : PIECE, messages[i],
                            strlen(messages[i])) != NULL;
        }
        KERNEL(madvise, image.bytes, image.size, MADV_DONTNEED); // or it would count toward the program's peak memory
    }
    return found;
}

static bool holds_mpi(struct image image) {
    const Elf64_Ehdr *header = within(image, 0, sizeof *header);
    const Elf64_Shdr *sections = header ? within(image, header->e_shoff, header->e_shnum * sizeof *sections) : NULL;
    unsigned count = sections ? header->e_shnum : 0;
    for (unsigned i = 0; i < count; i++) {
        if (sections[i].sh_type == SHT_SYMTAB && sections[i].sh_link < count &&
            sections[i].sh_size + sections[sections[i].sh_link].sh_size < MOST_SYMBOL_BYTES) {
            return table_defines_it(image, &sections[i], &sections[sections[i].sh_link]);
        }
    }
    for (unsigned i = 0; i < count && is_a_rank(); i++) {
        if (has_mpis_messages(image, &sections[i])) {
            return true;
        }
    }
    return false;
}

bool static_mpi_is_linked_in(void) {
    if (symbol_near(NULL, TELLTALE_SYMBOL)) { // in the executable's own table, or else in a shared MPI
        return symbol_in((void *)libc.getauxval(AT_ENTRY), TELLTALE_SYMBOL);
    }
    int fd = file_open("/proc/self/exe", O_RDONLY);
    if (fd < 0) {
        return false;
    }
    struct image image = {.size = (uint64_t)KERNEL(lseek, fd, 0, SEEK_END)};
    image.bytes = kernel_map(image.size, PROT_READ, MAP_PRIVATE, fd);
    file_close(fd);
    if (!image.bytes) {
        return false;
    }
    bool found = holds_mpi(image);
    KERNEL(munmap, image.bytes, image.size);
    return found;
}
