/* Preloaded ahead of the C library: counts the heap allocations that libtuff.so makes, on any thread. */
#define _GNU_SOURCE
#include <link.h>
#include <stdatomic.h>
#include <stddef.h>
#include <string.h>

void *__libc_malloc(size_t), *__libc_calloc(size_t, size_t), *__libc_realloc(void *, size_t);

static ElfW(Addr) code_start, code_size;
static atomic_ulong count;

static int find_code(struct dl_phdr_info *library, size_t size, void *unused) {
    for (int i = 0; strstr(library->dlpi_name, "libtuff") && i < library->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &library->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_X) {
            code_start = library->dlpi_addr + segment->p_vaddr;
            code_size = segment->p_memsz;
        }
    }
    return 0;
}

__attribute__((constructor)) static void start(void) { dl_iterate_phdr(find_code, NULL); }

static void *counted(void *caller, void *memory) {
    count += (ElfW(Addr))caller - code_start < code_size;
    return memory;
}

void *malloc(size_t size) { return counted(__builtin_return_address(0), __libc_malloc(size)); }
void *calloc(size_t items, size_t size) { return counted(__builtin_return_address(0), __libc_calloc(items, size)); }
void *realloc(void *old, size_t size) { return counted(__builtin_return_address(0), __libc_realloc(old, size)); }

unsigned long allocations(void) { return count; }
