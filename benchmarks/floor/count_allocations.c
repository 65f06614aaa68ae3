// For LD_PRELOAD: counts a single-threaded program's allocations, OpenSSL's and nghttp2's included,
// and prints the number on standard error at its exit.
#include <stdio.h>
#include <stdlib.h>

// NOLINTBEGIN(*-reserved-identifier,*-identifier-naming): glibc names them
void* __libc_malloc(size_t size);
void* __libc_calloc(size_t count, size_t size);
void* __libc_realloc(void* block, size_t size);
void* __libc_memalign(size_t alignment, size_t size);
// NOLINTEND(*-reserved-identifier,*-identifier-naming)

static unsigned long allocations;

void* malloc(size_t size) {
  ++allocations;
  return __libc_malloc(size);
}

void* calloc(size_t nmemb, size_t size) {
  ++allocations;
  return __libc_calloc(nmemb, size);
}

void* realloc(void* ptr, size_t size) {
  ++allocations;
  return __libc_realloc(ptr, size);
}

void* aligned_alloc(size_t alignment, size_t size) {
  ++allocations;
  return __libc_memalign(alignment, size);
}

__attribute__((constructor)) static void spare_children(void) { unsetenv("LD_PRELOAD"); }

__attribute__((destructor)) static void report(void) {
  fprintf(stderr, "%lu allocations\n", allocations);
}
