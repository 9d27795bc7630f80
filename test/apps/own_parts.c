// Holds what the probe has in place of libc against libc: its unwinder and its patterns.
#include <execinfo.h>
#include <fnmatch.h>
#include <signal.h>

#include "../../probe/loader/unwind.h"
#include "expect.h"

struct libc libc = {.dl_iterate_phdr = dl_iterate_phdr, .vsnprintf = vsnprintf};

static int deepest;

static __attribute__((noinline)) void compare_stacks(void) {
    void *expected[64];
    int depth = backtrace(expected, (int)LENGTH(expected));
    struct unwinding frame;
    unwind_begin(&frame);
    for (int i = 1; i < depth; i++) {
        CHECK(unwind_step(&frame) && frame.pc == (word)expected[i]);
    }
    CHECK(!unwind_step(&frame));
    deepest = depth > deepest ? depth : deepest;
}

static void on_signal(int number) {
    compare_stacks();
    deepest += number - SIGUSR1;
}

static int through_libc(const void *one, const void *other) { return raise(SIGUSR1) + (one != other); }

// A stack that is both realigned and of variable size needs DWARF's expressions.
static __attribute__((noinline)) int realigned(int size) {
    _Alignas(256) volatile char aligned[2] = {0};
    char variable[size];
    memset(variable, 0, (size_t)size);
    compare_stacks();
    qsort(variable, (size_t)size, 1, through_libc);
    return aligned[variable[0] + 1];
}

static const char *random_text(char text[8], const char *letters) {
    size_t length = (size_t)random() % 8;
    for (size_t i = 0; i < length; i++) {
        text[i] = letters[(size_t)random() % strlen(letters)];
    }
    text[length] = '\0';
    return text;
}

static int compare_patterns(void) {
    static const char *const items[] = {"a", "b", "c", "*", "*", "?", "[ab]", "[!a]", "[a-b]", "[]-]", "\\*", ""};
    int matches = 0;
    for (int round = 0; round < 200000; round++) {
        char pattern[64];
        char name[8];
        text_format(pattern, sizeof pattern, "%s%s%s%s", items[(size_t)random() % LENGTH(items)],
                    items[(size_t)random() % LENGTH(items)], items[(size_t)random() % LENGTH(items)],
                    items[(size_t)random() % LENGTH(items)]);
        bool fits = fnmatch(pattern, random_text(name, "aabbc*-"), 0) == 0;
        CHECK(text_matches(pattern, name) == fits);
        matches += fits;
    }
    return matches;
}

int main(int argc, char **argv) {
    (void)argv;
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal}, NULL);
    CHECK(realigned(argc + 1) == 0 && deepest > 8);
    CHECK(compare_patterns() > 1000);
    return 0;
}
