#include "redirect.h"

#include "loader/patch.h"
#include "output/segment.h"
#include "routes.h"
#include "spelling.h"

static bool redirect_lock;
static uint64_t loads_seen;
static int files_seen;
static uint16_t libraries_seen;

// One look at the files from some index on.
struct pass {
    int first;
    bool has_new_library, has_new_routes, has_failed;
};

// An executable with MPI linked in does not count, as it calls its own functions without the loader.
static bool is_library(const struct loaded_file *file, const struct dynamic *table) {
    return file->index > 0 && dynamic_definition(table, "PMPI_Comm_rank");
}

static bool has_bindings(const struct dynamic *table) {
    return dynamic_definition(table, "pmpi_init_") || dynamic_definition(table, "pmpi_init_f08_");
}

// Another tool hands its calls on by the profiling names. Serial stubs have no use for those, and stay untouched.
static bool is_layer(const struct dynamic *table) {
    bool uses_mpi = false;
    for (uint32_t i = dynamic_import_count(table); i-- > 0 && !uses_mpi;) {
        uses_mpi = spelling_is_profiling(dynamic_name(table, i));
    }
    return uses_mpi || has_bindings(table);
}

// Only the library's C functions count calls, and all else that has MPI's names leads to them. But the run ends
// before a tool's MPI_Finalize, where the ranks wait for each other to write its results.
static struct route route_for(struct spelling spelling, uint16_t library, bool is_mpis_own) {
    const struct wrapped *call = &wrapped_calls[spelling.entry];
    struct route route = {.library = call->ends && library == NO_LIBRARY ? libraries_seen : library,
                          .entry = spelling.entry,
                          .language = spelling.language,
                          .is_mpis_layer = is_mpis_own,
                          .starts_or_ends = call->starts || call->ends};
    if (spelling.language == USES_C && (route.library != NO_LIBRARY || !call->id)) {
        route.wrapper = call->wrappers[spelling.is_large];
    } else if (call->id && (spelling.is_reserved || is_mpis_own)) {
        route.wrapper = layer_wrapper(spelling.language == USES_C ? call->c_arguments : call->fortran_arguments);
    }
    return route;
}

static void redirect_symbols(const struct loaded_file *file, const struct dynamic *table, uint16_t library,
                             struct pass *pass) {
    struct patch patch = {.file = file};
    bool is_mpis_own = has_bindings(table);
    for (uint32_t i = dynamic_symbol_count(table); i-- > 0;) {
        ElfW(Sym) *symbol = &table->symbols[i];
        word function = file->base + symbol->st_value;
        int type = ELF64_ST_TYPE(symbol->st_info);
        struct spelling spelling;
        if (symbol->st_shndx == SHN_UNDEF || (type != STT_FUNC && type != STT_GNU_IFUNC) || symbol_is_ours(function) ||
            !spelling_of(dynamic_name(table, i), &spelling)) {
            continue;
        }
        struct route route = route_for(spelling, library, is_mpis_own);
        route.function = function;
        word gate = route.wrapper && type == STT_FUNC ? route_add(route) : 0;
        if (gate) {
            patch_word(&patch, &symbol->st_value, gate - file->base);
            pass->has_new_routes = true;
        }
        pass->has_failed |= route.wrapper && !gate && library != NO_LIBRARY;
    }
    pass->has_failed |= !patch_end(&patch) && library != NO_LIBRARY;
}

static bool redirect_if_library(const struct loaded_file *file, void *state) {
    struct pass *pass = state;
    if (file->index >= pass->first) {
        struct dynamic table = file_dynamic(file);
        if (is_library(file, &table) && !symbol_is_ours((word)dynamic_address(&table, "PMPI_Init"))) {
            pass->has_new_library = true;
            redirect_symbols(file, &table, ++libraries_seen, pass);
        }
    }
    return false;
}

static bool redirect_if_layer(const struct loaded_file *file, void *state) {
    struct pass *pass = state;
    if (file->index >= pass->first) {
        struct dynamic table = file_dynamic(file);
        if (!is_library(file, &table) && is_layer(&table)) {
            redirect_symbols(file, &table, NO_LIBRARY, pass);
        }
    }
    return false;
}

static word gate_in_place_of(const char *name, word bound) {
    struct spelling spelling;
    return spelling_of(name, &spelling) ? route_find(spelling.entry, bound) : 0;
}

static bool rebind_to_gates(const struct loaded_file *file, void *state) {
    struct pass *pass = state;
    if (file->index >= pass->first) {
        pass->has_failed |= !patch_references(file, gate_in_place_of);
        pass->has_failed |= !patch_copies(file, route_find_any);
    }
    return false;
}

// Stops at the first file if nothing has been loaded.
static bool take_last(const struct loaded_file *file, void *last) {
    *(struct loaded_file *)last = *file;
    return file->loads == loads_seen && files_seen > 0;
}

// New files come last. glibc counts each in `loads`, and musl, which counts each dlopen, never unloads one.
static bool find_first_new(int *first) {
    struct loaded_file last = {0};
    if (files_visit(take_last, &last)) {
        return false;
    }
    int64_t by_loads = last.index + 1 - (int64_t)(last.loads - loads_seen);
    *first = by_loads < files_seen ? (int)by_loads : files_seen;
    loads_seen = last.loads;
    files_seen = last.index + 1;
    return true;
}

void redirect_new_files(void) {
    struct pass pass = {0};
    if (!try_lock(&redirect_lock)) {
        return;
    }
    if (find_first_new(&pass.first)) {
        files_visit(redirect_if_library, &pass);
        pass.first = pass.has_new_library ? 0 : pass.first; // a tool may have been waiting for it
        if (libraries_seen) {
            files_visit(redirect_if_layer, &pass);
        }
        if (pass.has_new_routes) {
            files_visit(rebind_to_gates, &pass);
        }
        if (pass.has_failed) {
            segment_mark_unseen();
        }
    }
    unlock(&redirect_lock);
}
