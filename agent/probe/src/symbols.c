#include "symbols.h"

#include <link.h>
#include <string.h>
#include <sys/auxv.h>

struct symbol_table {
    const ElfW(Sym) *symbols;
    const char *names;
    const uint32_t *gnu_hash, *sysv_hash;
};

static struct symbol_table symbol_table_of(const struct dl_phdr_info *object)
{
    struct symbol_table table = {0};
    for (int header = 0; header < object->dlpi_phnum; header++) {
        if (object->dlpi_phdr[header].p_type != PT_DYNAMIC)
            continue;
        const ElfW(Dyn) *entry = (const void *)(object->dlpi_addr + object->dlpi_phdr[header].p_vaddr);
        for (; entry->d_tag != DT_NULL; entry++) {
            /* The loader has relocated these, except where the section is read-only, as in the vDSO. */
            uintptr_t value = entry->d_un.d_ptr;
            const void *pointer = (const void *)(value < object->dlpi_addr ? value + object->dlpi_addr : value);
            switch (entry->d_tag) {
            case DT_SYMTAB: table.symbols = pointer; break;
            case DT_STRTAB: table.names = pointer; break;
            case DT_GNU_HASH: table.gnu_hash = pointer; break;
            case DT_HASH: table.sysv_hash = pointer; break;
            }
        }
    }
    return table;
}

static bool defines(const struct symbol_table *table, uint32_t index, const char *name)
{
    const ElfW(Sym) *symbol = &table->symbols[index];
    int type = ELF64_ST_TYPE(symbol->st_info);
    return symbol->st_shndx != SHN_UNDEF && (type == STT_FUNC || type == STT_NOTYPE) &&
           strcmp(table->names + symbol->st_name, name) == 0;
}

static uint32_t find_by_gnu_hash(const struct symbol_table *table, const char *name)
{
    uint32_t hash = 5381;
    for (const char *letter = name; *letter; letter++)
        hash = hash * 33 + (unsigned char)*letter;
    uint32_t bucket_count = table->gnu_hash[0], first_hashed = table->gnu_hash[1], bloom_words = table->gnu_hash[2];
    const uint32_t *buckets = table->gnu_hash + 4 + bloom_words * sizeof(ElfW(Addr)) / sizeof(uint32_t);
    const uint32_t *chain = buckets + bucket_count;
    for (uint32_t index = bucket_count ? buckets[hash % bucket_count] : 0; index; index++) {
        if (defines(table, index, name))
            return index;
        if (chain[index - first_hashed] & 1)
            break;
    }
    return 0;
}

/* Only old vendor libraries lack the GNU hash, so a plain search will do. */
static uint32_t find_by_search(const struct symbol_table *table, const char *name)
{
    for (uint32_t index = 1; index < table->sysv_hash[1]; index++)
        if (defines(table, index, name))
            return index;
    return 0;
}

static bool contains(const struct dl_phdr_info *object, const void *address)
{
    for (int index = 0; index < object->dlpi_phnum; index++) {
        const ElfW(Phdr) *header = &object->dlpi_phdr[index];
        if (header->p_type == PT_LOAD && (uintptr_t)address - object->dlpi_addr - header->p_vaddr < header->p_memsz)
            return true;
    }
    return false;
}

struct search {
    const char *name;
    void *found;
    bool is_past_probe;
};

static int search_object(struct dl_phdr_info *object, size_t size, void *data)
{
    (void)size;
    struct search *search = data;
    if (contains(object, search_object)) {
        search->is_past_probe = true;
        return 0;
    }
    struct symbol_table table = symbol_table_of(object);
    if (!object->dlpi_name[0] || !table.symbols || (search->found && !search->is_past_probe))
        return 0;
    uint32_t index = table.gnu_hash ? find_by_gnu_hash(&table, search->name)
                   : table.sysv_hash ? find_by_search(&table, search->name)
                                     : 0;
    if (index)
        search->found = (void *)(object->dlpi_addr + table.symbols[index].st_value);
    return index && search->is_past_probe;
}

void *symbols_find(const char *name)
{
    struct search search = {.name = name};
    dl_iterate_phdr(search_object, &search);
    return search.found;
}

void *symbols_find_in(const struct link_map *library, const char *name)
{
    ElfW(Phdr) dynamic = {.p_type = PT_DYNAMIC, .p_vaddr = (uintptr_t)library->l_ld - library->l_addr};
    struct dl_phdr_info object = {
        .dlpi_addr = library->l_addr, .dlpi_name = library->l_name, .dlpi_phdr = &dynamic, .dlpi_phnum = 1};
    struct search search = {.name = name};
    search_object(&object, sizeof object, &search);
    return search.found;
}

static int replace_by_object(struct dl_phdr_info *object, size_t size, void *data)
{
    (void)size;
    const void **address = data;
    if (!contains(object, *address))
        return 0;
    *address = object->dlpi_phdr;
    return 1;
}

const void *symbols_object_of(const void *address)
{
    return dl_iterate_phdr(replace_by_object, &address) ? address : NULL;
}

bool symbols_is_in_probe(const void *address)
{
    return symbols_object_of(address) == symbols_object_of(symbols_find);
}

bool symbols_is_in_program(const void *address)
{
    return symbols_object_of(address) == (const void *)getauxval(AT_PHDR);
}
