// A loaded file's dynamic section: the tables that the loader binds symbols by.
#pragma once

#include <link.h>

#include "runtime/runtime.h"

struct relocations {
    const ElfW(Rela) * first, *end;
};

struct dynamic {
    word base;
    ElfW(Sym) * symbols; // NULL if the file has none
    const char *names;
    const uint32_t *gnu_hash, *hash;
    struct relocations relocations[2]; // of data and of calls, as far as they may name a symbol
};

// `entries` may be NULL.
struct dynamic dynamic_read(word base, const ElfW(Dyn) * entries);

// The table's length, and that of the start of it which holds all undefined symbols.
uint32_t dynamic_symbol_count(const struct dynamic *table);
uint32_t dynamic_import_count(const struct dynamic *table);

// The function or variable that the file defines under a name, or NULL.
ElfW(Sym) * dynamic_definition(const struct dynamic *table, const char *name);
void *dynamic_address(const struct dynamic *table, const char *name);

bool dynamic_imports(const struct dynamic *table, const char *name);

INLINE const char *dynamic_name(const struct dynamic *table, uint32_t index) {
    return table->names + table->symbols[index].st_name;
}
