// The probe's own copy of what it uses of <string.h>. libc's would be bound to a program's definition of the same
// name, and are chosen for the processor by code that only the loader can run.
#include <stddef.h>
#include <stdint.h>

void *memcpy(void *to, const void *from, size_t size) {
    for (size_t i = 0; i < size; i++) {
        ((char *)to)[i] = ((const char *)from)[i];
    }
    return to;
}

void *memset(void *to, int byte, size_t size) {
    for (size_t i = 0; i < size; i++) {
        ((char *)to)[i] = (char)byte;
    }
    return to;
}

int memcmp(const void *one, const void *other, size_t size) {
    int difference = 0;
    for (size_t i = 0; i < size && !difference; i++) {
        difference = ((const uint8_t *)one)[i] - ((const uint8_t *)other)[i];
    }
    return difference;
}

void *memmem(const void *text, size_t length, const void *part, size_t part_length) {
    for (size_t at = 0; at + part_length <= length; at++) {
        if ((!part_length || ((const char *)text)[at] == *(const char *)part) &&
            memcmp((const char *)text + at, part, part_length) == 0) {
            return (char *)text + at;
        }
    }
    return NULL;
}

size_t strnlen(const char *text, size_t most) {
    size_t length = 0;
    while (length < most && text[length]) {
        length++;
    }
    return length;
}

size_t strlen(const char *text) { return strnlen(text, PTRDIFF_MAX); }

int strncmp(const char *one, const char *other, size_t most) {
    size_t at = 0;
    while (at < most && one[at] && one[at] == other[at]) {
        at++;
    }
    return at < most ? (uint8_t)one[at] - (uint8_t)other[at] : 0;
}

int strcmp(const char *one, const char *other) { return strncmp(one, other, PTRDIFF_MAX); }

char *strchr(const char *text, int letter) {
    while (*text && *text != (char)letter) {
        text++;
    }
    return *text == (char)letter ? (char *)text : NULL;
}

char *strstr(const char *text, const char *part) { return memmem(text, strlen(text), part, strlen(part)); }

size_t strspn(const char *text, const char *letters) {
    size_t length = 0;
    while (text[length] && strchr(letters, text[length])) {
        length++;
    }
    return length;
}

size_t strcspn(const char *text, const char *letters) {
    size_t length = 0;
    while (!strchr(letters, text[length])) {
        length++;
    }
    return length;
}
