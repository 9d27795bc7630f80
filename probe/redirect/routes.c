#include "routes.h"

#include "output/layout_generated.h"

// One MPI with all its Fortran bindings takes up to 2,500.
#define MAX_ROUTES 8192
#define ROUTE_SIZE 24
#define GATE_SIZE 32

#define SPELT(number) #number
#define TEXT(macro) SPELT(macro)

_Static_assert(sizeof(struct route) == ROUTE_SIZE && offsetof(struct route, wrapper) == 0, "the gates rely on this");

HIDDEN struct route routes[MAX_ROUTES];
static uint16_t routes_used;
static uint16_t newest[MAX_CALLS];
static word lowest_function = UINTPTR_MAX, highest_function;

// Each route has a gate: a few instructions that name it and jump to its wrapper. None is made at run time.
extern HIDDEN const char route_gates[MAX_ROUTES][GATE_SIZE];

// clang-format off
#if defined(__x86_64__)
#define GATE "endbr64; lea routes + offset(%rip), %r11; movaps %xmm0, %xmm7; movq %r11, %xmm0; jmp *(%r11)\n"
#else
#define GATE "hint 34; adrp x16, routes + offset; add x16, x16, :lo12:routes + offset; fmov d7, d0; fmov d0, x16; ldr x16, [x16]; br x16\n"
#endif
__asm__(".pushsection .text\n"
        ".balign " TEXT(GATE_SIZE) "\n"
        "route_gates: .cfi_startproc\n"
        ".set offset, 0\n"
        ".rept " TEXT(MAX_ROUTES) "\n"
        GATE
        ".balign " TEXT(GATE_SIZE) "\n"
        ".set offset, offset + " TEXT(ROUTE_SIZE) "\n"
        ".endr\n"
        ".cfi_endproc\n"
        ".popsection");
// clang-format on

static uint16_t number_of(uint16_t entry, word function) {
    uint16_t number = newest[entry];
    while (number && routes[number - 1].function != function) {
        number = routes[number - 1].older;
    }
    return number;
}

word route_find(uint16_t entry, word function) {
    uint16_t number = number_of(entry, function);
    return number ? (word)route_gates[number - 1] : 0;
}

word route_find_any(word function) {
    for (unsigned i = 0; function >= lowest_function && function <= highest_function && i < routes_used; i++) {
        if (routes[i].function == function) {
            return (word)route_gates[i];
        }
    }
    return 0;
}

// A function's other names share its route, and so does one that is loaded where it lay.
word route_add(struct route route) {
    uint16_t number = number_of(route.entry, route.function);
    if (!number && routes_used == MAX_ROUTES) {
        return 0;
    }
    route.older = number ? routes[number - 1].older : newest[route.entry];
    if (!number) {
        number = newest[route.entry] = ++routes_used;
    }
    routes[number - 1] = route;
    lowest_function = route.function < lowest_function ? route.function : lowest_function;
    highest_function = route.function > highest_function ? route.function : highest_function;
    return (word)route_gates[number - 1];
}
