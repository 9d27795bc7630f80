#include "spelling.h"

#include "output/layout_generated.h"

static bool starts_in_any_case(const char *name, const char *start) {
    while (*start && lower_case(*name) == *start) {
        name++, start++;
    }
    return !*start;
}

bool spelling_is_profiling(const char *name) { return starts_in_any_case(name, "pmpi_"); }

static bool find_entry(const char *stem, uint16_t *entry) {
    for (unsigned low = 0, high = wrapped_count; low < high;) {
        *entry = (uint16_t)((low + high) / 2);
        int order = strcmp(stem, wrapped_calls[*entry].stem);
        if (order == 0) {
            return true;
        }
        low = order > 0 ? *entry + 1U : low;
        high = order < 0 ? *entry : high;
    }
    return false;
}

// Compilers write Fortran's names in either case, with up to two underscores.
static uint8_t cut_fortran_endings(char *stem) {
    cut_ending(stem, "_");
    cut_ending(stem, "_");
    cut_ending(stem, "_large");
    bool is_modern = cut_ending(stem, "_f08") || cut_ending(stem, "_f08ts");
    cut_ending(stem, "_cptr");
    return is_modern ? USES_MODERN_FORTRAN : USES_FORTRAN;
}

bool spelling_of(const char *name, struct spelling *spelling) {
    name += lower_case(*name) == 'p';
    bool is_extension = starts_in_any_case(name, "mpix_");
    if (!is_extension && !starts_in_any_case(name, "mpi_")) {
        return false;
    }
    char stem[48];
    bool has_small = false;
    size_t length = 0;
    for (const char *letter = strchr(name, '_') + 1; *letter && length < sizeof stem - 1; letter++) {
        has_small |= *letter >= 'a' && *letter <= 'z';
        stem[length++] = lower_case(*letter);
    }
    stem[length] = '\0';
    // Of the extensions, only Open MPI 4's persistent collectives are the standard's calls of the same name.
    if (is_extension && !strstr(stem, "_init")) {
        return false;
    }
    bool is_c = name[0] == 'M' && has_small;
    *spelling = (struct spelling){
        .language = is_c ? USES_C : cut_fortran_endings(stem),
        .is_large = is_c && cut_ending(stem, "_c"),
        .is_reserved = is_c || name[strlen(name) - 1] == '_',
    };
    return find_entry(stem, &spelling->entry);
}
