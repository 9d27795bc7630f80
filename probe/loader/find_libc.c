#include "find_libc.h"

#include "symbols.h"

struct libc libc;

static const ElfW(Ehdr) * header_before(word address) {
    enum { LARGEST_LOADER = 2 << 20 };
    word page = address - address % SMALLEST_PAGE;
    for (word passed = 0; passed < LARGEST_LOADER && passed < page; passed += SMALLEST_PAGE) {
        if (kernel_has_in_memory(page - passed) && memcmp((void *)(page - passed), ELFMAG, SELFMAG) == 0) {
            return (const ElfW(Ehdr) *)(page - passed);
        }
    }
    return NULL;
}

// The list that the loader keeps for debuggers.
static const struct link_map *first_file(const ElfW(Ehdr) * header) {
    struct loaded_file loader = {.parts = (void *)((word)header + header->e_phoff), .part_count = header->e_phnum};
    const ElfW(Phdr) *start = file_part(&loader, PT_LOAD);
    loader.base = (word)header - (start ? start->p_vaddr : 0);
    struct dynamic table = file_dynamic(&loader);
    const struct r_debug *of_glibc = dynamic_address(&table, "_r_debug");
    const struct r_debug *const *of_musl = dynamic_address(&table, "_dl_debug_addr");
    libc.is_glibc = of_glibc;
    return of_glibc ? of_glibc->r_map : of_musl ? (*of_musl)->r_map : NULL;
}

// Whatever stands in for libc's start comes before it in the list.
static struct dynamic table_of_libc(const struct link_map *file) {
    struct dynamic last = {0};
    for (; file; file = file->l_next) {
        struct dynamic table = dynamic_read(file->l_addr, file->l_ld);
        last = dynamic_address(&table, "__libc_start_main") ? table : last;
    }
    return last;
}

static void *in_table(const void *table, const char *name) { return dynamic_address(table, name); }

bool libc_find(word in_loader) {
    const ElfW(Ehdr) *header = kernel_has_in_memory(in_loader) ? header_before(in_loader) : NULL;
    struct dynamic table = table_of_libc(header ? first_file(header) : NULL);
    const struct symbol_slot functions[] = {
        {&libc.dl_iterate_phdr, "dl_iterate_phdr"},
        {&libc.vsnprintf, "vsnprintf"},
        {&libc.clock_gettime, "clock_gettime"},
        {&libc.getauxval, "getauxval"},
        {&libc.errno_location, "__errno_location"},
        {&libc.at_fork, libc.is_glibc ? "__register_atfork" : "pthread_atfork"},
    };
    const struct symbol_slot variables[] = {{&libc.environment, "__environ"}, {&libc.program_name, "__progname"}};
    return symbols_fill(functions, LENGTH(functions), in_table, &table) &&
           symbols_fill(variables, LENGTH(variables), symbol_near, libc.vsnprintf);
}
