// Lists, names and numbers in strings.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

// Copies what fits of a list's next item, and moves past it. Returns false at the end.
bool next_item(const char **list, const char *separators, char *item, size_t size);

// For a list with spaces between its short items.
bool list_has(const char *list, const char *item);

// As snprintf. Returns the length of what fitted.
__attribute__((format(printf, 3, 4))) size_t text_format(char *text, size_t size, const char *format, ...);

static inline bool same(const char *one, const char *other) { return one && strcmp(one, other) == 0; }
static inline bool starts_with(const char *text, const char *start) { return strncmp(text, start, strlen(start)) == 0; }
static inline char lower_case(char letter) {
    return (char)(letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter);
}

bool same_in_any_case(const char *one, const char *other);

// Whether a name fits a pattern of the shell's kind, with *, ? and [].
bool text_matches(const char *pattern, const char *name);

// Takes the ending off, and says whether the text had it.
bool cut_ending(char *text, const char *ending);

// What follows the last slash.
const char *file_name_of(const char *path);

// Reads a number in base 10 or 16, and moves past it.
uint64_t next_number(const char **text, unsigned base);

static inline uint64_t number_in(const char *text) { return next_number(&text, 10); }
