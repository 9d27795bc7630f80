// The loaded files and their symbols. They are read from the loader's tables, since dlsym would clear dlerror.
#pragma once

#include "dynamic.h"

struct loaded_file {
    int index;        // in the order of loading; 0 for the executable
    uint64_t loads;   // grows whenever the process loads any file
    word start, size; // of the part that was asked for
    word base;        // subtract it from an address to get the file's own
    const ElfW(Phdr) * parts;
    int part_count;
    const char *path;  // as the loader was given it
    word *thread_data; // this thread's copy of its thread-local variables, if it has one yet
};

// Visits files until the visitor returns true, and says whether it did. None is unloaded meanwhile.
bool files_visit(bool (*visit)(const struct loaded_file *file, void *state), void *state);

// A visit holds a lock of the loader's, which a child that is forked meanwhile would wait for in its first dlopen.
// So a fork goes between these two.
void files_hold_visits(void);
void files_allow_visits(void);

// Finds the file, and the part of it, that holds an address.
bool file_holding(word address, struct loaded_file *file);

// The first program header of a type, or with an address the one that covers it. Else NULL.
const ElfW(Phdr) * file_part(const struct loaded_file *file, uint32_t type);
const ElfW(Phdr) * file_part_holding(const struct loaded_file *file, uint32_t type, word address);

struct dynamic file_dynamic(const struct loaded_file *file);

// The definition in the file that holds an address.
void *symbol_in(const void *inside, const char *name);

// The one that this file would use: the executable's copy of a variable, its own, or one of the files loaded with it.
void *symbol_near(const void *inside, const char *name);

// Whether that file defines or imports the name.
bool symbol_is_known_to(const void *inside, const char *name);

bool symbol_is_ours(word address);

struct symbol_slot {
    void *pointer; // the address of a pointer to set
    const char *name;
};

// Sets each pointer to what `find` gives for its name. Returns false if one is missing.
bool symbols_fill(const struct symbol_slot *slots, unsigned long count, void *(*find)(const void *, const char *),
                  const void *where);
