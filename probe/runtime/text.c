#include "text.h"

#include "libc.h"

bool next_item(const char **list, const char *separators, char *item, size_t size) {
    *list += strspn(*list, separators);
    size_t length = strcspn(*list, separators);
    size_t kept = length < size ? length : size - 1;
    memcpy(item, *list, kept);
    item[kept] = '\0';
    *list += length;
    return length > 0;
}

bool list_has(const char *list, const char *item) {
    for (char each[32]; next_item(&list, " ", each, sizeof each);) {
        if (same(each, item)) {
            return true;
        }
    }
    return false;
}

size_t text_format(char *text, size_t size, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = libc.vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return length < 0 ? 0 : (size_t)length < size ? (size_t)length : size - 1;
}

bool same_in_any_case(const char *one, const char *other) {
    while (*one && lower_case(*one) == lower_case(*other)) {
        one++, other++;
    }
    return *one == *other;
}

// Returns what follows the pattern's first item if that fits the letter, and else NULL.
static const char *after_fitting(const char *pattern, char letter) {
    bool is_negated = pattern[0] == '[' && (pattern[1] == '!' || pattern[1] == '^');
    const char *set = pattern + 1 + is_negated;
    const char *end = pattern[0] == '[' && *set ? strchr(set + 1, ']') : NULL;
    if (!end) {
        bool is_escaped = pattern[0] == '\\' && pattern[1];
        return pattern[0] == '?' || pattern[is_escaped] == letter ? pattern + 1 + is_escaped : NULL;
    }
    bool is_in = false;
    for (const char *last; set < end; set = last + 1) {
        last = set[1] == '-' && set + 2 < end ? set + 2 : set;
        is_in |= *set <= letter && letter <= *last;
    }
    return is_in != is_negated ? end + 1 : NULL;
}

// libc's would follow the locale, for which it may load a library.
bool text_matches(const char *pattern, const char *name) {
    const char *after_star = NULL;
    const char *under_star = NULL;
    while (*name) {
        const char *rest = NULL;
        if (*pattern == '*') {
            after_star = ++pattern;
            under_star = name;
        } else if ((rest = after_fitting(pattern, *name))) {
            pattern = rest;
            name++;
        } else if (after_star) {
            pattern = after_star;
            name = ++under_star;
        } else {
            return false;
        }
    }
    return !pattern[strspn(pattern, "*")];
}

bool cut_ending(char *text, const char *ending) {
    size_t length = strlen(text);
    bool has_it = length > strlen(ending) && same(text + length - strlen(ending), ending);
    if (has_it) {
        text[length - strlen(ending)] = '\0';
    }
    return has_it;
}

const char *file_name_of(const char *path) {
    for (const char *slash; (slash = strchr(path, '/'));) {
        path = slash + 1;
    }
    return path;
}

uint64_t next_number(const char **text, unsigned base) {
    static const char digits[] = "0123456789abcdef";
    uint64_t number = 0;
    *text += strspn(*text, " \t");
    for (const char *digit; (digit = strchr(digits, **text)) && digit < digits + base; ++*text) {
        number = base * number + (uint64_t)(digit - digits);
    }
    return number;
}
