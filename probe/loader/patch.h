// Changes words of a loaded file, in this process alone. Its pages end as protected as the loader left them.
#pragma once

#include "symbols.h"

struct patch {
    const struct loaded_file *file;
    word open_page; // made writable for the moment, or 0
    int protection; // its own
    bool has_failed;
};

void patch_word(struct patch *patch, word *place, word value);

// Returns false if the system refused any of the changes.
bool patch_end(struct patch *patch);

// Has later lookups of a function that a file defines find another. Returns the file's own, or 0 if it has none.
word patch_definition(const struct loaded_file *file, const char *name, word replacement);

// Replaces each of a file's bound references for which `replace` returns an address, and returns as patch_end does.
// A reference that is still to be bound lazily will follow the symbol table.
bool patch_references(const struct loaded_file *file, word (*replace)(const char *name, word bound));

// The same for words that the loader has copied from relocated data: into an executable that uses a library's variable,
// and into this thread's variables.
bool patch_copies(const struct loaded_file *file, word (*replace)(word copied));
