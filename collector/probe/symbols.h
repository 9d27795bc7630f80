// Questions to the dynamic loader. None but symbol_global returns the probe's own symbols.
#pragma once

#include <link.h>

#include "machine.h"

struct loaded_file {
    int index; // in the order of loading
    word start, size;
    word base; // subtract it from an address to get the file's own
    const ElfW(Phdr) * parts;
    int part_count;
    const char *path; // the loader's own copy; empty for the executable
};

int files_loaded(void);

// Finds the file, and the part of it, that holds an address.
bool file_holding(word address, struct loaded_file *file);

// Moves from a file to the one whose dlopen, or start, brought it in.
void file_to_group_root(struct loaded_file *file);

// The definition that follows the probe's in the global scope.
void *symbol_next(const char *name);

// The definition in a file or its dependencies, by the file's path or by an address in it.
void *symbol_seen_by(const char *path, const char *name);
void *symbol_seen_from(const void *address, const char *name);

// The definition in any scope, local ones too, latest first.
void *symbol_anywhere(const char *name);

// A symbol as the program sees it (an executable may hold its own copy of a variable), or else from anywhere.
void *symbol_global(const char *name);

// Whether the file that defines `function` defines `name` too.
bool symbol_beside(const void *function, const char *name);

// Whether a file that comes before the probe defines this function.
bool symbol_is_shadowed(const char *name);

bool symbol_is_ours(const void *address);

// Keeps dlclose from unloading the symbol's file.
void symbol_keep_loaded(const void *symbol);

// The only functions here that load anything. Symbols stay local to the library.
void *library_load(const char *name);
void *library_symbol(void *library, const char *name);
void library_unload(void *library);

struct symbol_slot {
    void *pointer; // the address of a function pointer
    const char *name;
};

// Sets each pointer as seen from an address, or with NULL as symbol_global does. Returns false if a name is missing.
bool symbols_fill(const struct symbol_slot *slots, unsigned long count, const void *from);
