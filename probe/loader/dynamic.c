#include "dynamic.h"

// The loader has relocated these addresses in some files and not in others.
static void *located(word base, word address) { return (void *)(address && address < base ? base + address : address); }

struct dynamic dynamic_read(word base, const ElfW(Dyn) * entries) {
    word values[DT_JMPREL + 1] = {0};
    word gnu_hash = 0;
    word relative = 0;
    for (const ElfW(Dyn) *entry = entries; entry && entry->d_tag != DT_NULL; entry++) {
        if ((word)entry->d_tag < LENGTH(values)) {
            values[entry->d_tag] = entry->d_un.d_val;
        }
        gnu_hash = entry->d_tag == DT_GNU_HASH ? entry->d_un.d_val : gnu_hash;
        relative = entry->d_tag == DT_RELACOUNT ? entry->d_un.d_val : relative;
    }
    word data = (word)located(base, values[DT_RELA]);
    word calls = (word)located(base, values[DT_JMPREL]);
    return (struct dynamic){
        .base = base,
        .symbols = located(base, values[DT_SYMTAB]),
        .names = located(base, values[DT_STRTAB]),
        .gnu_hash = located(base, gnu_hash),
        .hash = located(base, values[DT_HASH]),
        .relocations = {{(void *)(data + relative * sizeof(ElfW(Rela))), (void *)(data + values[DT_RELASZ])},
                        {(void *)calls, (void *)(calls + values[DT_PLTRELSZ])}},
    };
}

// The words that start a GNU hash table. A Bloom filter, the buckets and the chains follow.
enum { BUCKET_COUNT, FIRST_HASHED, FILTER_WORDS, FILTER_SHIFT, GNU_HEADER };

static const uint32_t *gnu_buckets(const uint32_t *hash) { return hash + GNU_HEADER + 2 * (size_t)hash[FILTER_WORDS]; }

// Its lowest bit ends a chain.
static uint32_t gnu_chain(const uint32_t *hash, uint32_t index) {
    return gnu_buckets(hash)[hash[BUCKET_COUNT] + index - hash[FIRST_HASHED]];
}

uint32_t dynamic_symbol_count(const struct dynamic *table) {
    const uint32_t *hash = table->gnu_hash;
    if (!hash) {
        return table->hash ? table->hash[1] : 0;
    }
    uint32_t last = 0;
    for (uint32_t i = 0; i < hash[BUCKET_COUNT]; i++) {
        last = gnu_buckets(hash)[i] > last ? gnu_buckets(hash)[i] : last;
    }
    while (last && !(gnu_chain(hash, last) & 1)) {
        last++;
    }
    return last ? last + 1 : hash[FIRST_HASHED];
}

uint32_t dynamic_import_count(const struct dynamic *table) {
    return table->gnu_hash ? table->gnu_hash[FIRST_HASHED] : dynamic_symbol_count(table);
}

static bool defines(const struct dynamic *table, uint32_t index, const char *name) {
    const ElfW(Sym) *symbol = &table->symbols[index];
    return symbol->st_shndx != SHN_UNDEF && ELF64_ST_TYPE(symbol->st_info) <= STT_FUNC &&
           strcmp(dynamic_name(table, index), name) == 0;
}

static uint32_t find_by_gnu_hash(const struct dynamic *table, const char *name) {
    uint32_t key = 5381;
    for (const char *letter = name; *letter; letter++) {
        key = 33 * key + (uint8_t)*letter;
    }
    const uint32_t *hash = table->gnu_hash;
    uint32_t index = gnu_buckets(hash)[key % hash[BUCKET_COUNT]];
    while (index && !((gnu_chain(hash, index) ^ key) <= 1 && defines(table, index, name))) {
        index = gnu_chain(hash, index) & 1 ? 0 : index + 1;
    }
    return index;
}

// Its words are the counts of buckets and of symbols, then the buckets, then a link for each symbol.
static uint32_t find_by_hash(const struct dynamic *table, const char *name) {
    uint32_t key = 0;
    for (const char *letter = name; *letter; letter++) {
        key = (key << 4) + (uint8_t)*letter;
        key = (key ^ (key >> 24 & 0xf0)) & 0x0fffffff;
    }
    const uint32_t *hash = table->hash;
    uint32_t index = hash[2 + key % hash[0]];
    while (index && !defines(table, index, name)) {
        index = hash[2 + hash[0] + index];
    }
    return index;
}

ElfW(Sym) * dynamic_definition(const struct dynamic *table, const char *name) {
    uint32_t index = 0;
    if (table->gnu_hash && table->gnu_hash[BUCKET_COUNT]) {
        index = find_by_gnu_hash(table, name);
    } else if (table->hash && table->hash[0]) {
        index = find_by_hash(table, name);
    }
    return index ? &table->symbols[index] : NULL;
}

void *dynamic_address(const struct dynamic *table, const char *name) {
    const ElfW(Sym) *symbol = dynamic_definition(table, name);
    return symbol ? (void *)(table->base + symbol->st_value) : NULL;
}

bool dynamic_imports(const struct dynamic *table, const char *name) {
    for (uint32_t i = dynamic_import_count(table); i-- > 0;) {
        if (table->symbols[i].st_shndx == SHN_UNDEF && strcmp(dynamic_name(table, i), name) == 0) {
            return true;
        }
    }
    return false;
}
