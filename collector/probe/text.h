// Lists and numbers in strings.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

// Copies what fits of a list's next item, and moves past it. Returns false at the end.
static inline bool next_item(const char **list, const char *separators, char *item, size_t size) {
    *list += strspn(*list, separators);
    size_t length = strcspn(*list, separators);
    size_t kept = length < size ? length : size - 1;
    memcpy(item, *list, kept);
    item[kept] = '\0';
    *list += length;
    return length > 0;
}

static inline bool same(const char *one, const char *other) { return one && strcmp(one, other) == 0; }

// strtoull would bind to a symbol of glibc 2.38 where the headers are that new.
static inline uint64_t number_in(const char *text) {
    uint64_t number = 0;
    for (text += strspn(text, " \t"); *text >= '0' && *text <= '9'; text++) {
        number = 10 * number + (uint64_t)(*text - '0');
    }
    return number;
}
