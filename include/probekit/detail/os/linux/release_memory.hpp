#pragma once

// A forked process that never executes a program would keep its copy of the host's memory.
//
// Once that is released, the dynamic linker can bind no more functions. So the code that runs
// afterwards has hidden visibility, and calls only other such code and `syscall`: not even a
// member of `std::array`.

#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_HWADDRESS__) || defined(__SANITIZE_THREAD__)
#define PROBEKIT_DETAIL_SANITIZED
#elif defined(__has_feature)
#if __has_feature(address_sanitizer) || __has_feature(hwaddress_sanitizer) || \
    __has_feature(thread_sanitizer) || __has_feature(memory_sanitizer) ||     \
    __has_feature(safe_stack)
#define PROBEKIT_DETAIL_SANITIZED
#endif
#endif

namespace probekit::detail {

/// A sanitizer's runtime needs its memory, and must hear of a fork.
#if defined(PROBEKIT_DETAIL_SANITIZED)
inline constexpr bool is_sanitized = true;
#else
inline constexpr bool is_sanitized = false;
#endif
#undef PROBEKIT_DETAIL_SANITIZED

#pragma GCC visibility push(hidden)

/// Puts untouched pages in a range, except near the addresses in `kept`, a list that ends with 0.
inline void release_range(std::uintptr_t begin, std::uintptr_t end,
                          const std::uintptr_t* kept) noexcept {
  if (begin >= end) return;
  if (*kept != 0) {
    constexpr std::uintptr_t margin = 65'536;  // A multiple of every page size.
    const std::uintptr_t below = (*kept / margin - 1) * margin;
    const std::uintptr_t above = below + 3 * margin;
    release_range(begin, end < below ? end : below, kept + 1);
    release_range(begin > above ? begin : above, end, kept + 1);
    return;
  }
#if defined(SYS_mmap2)
  constexpr long map = SYS_mmap2;
#else
  constexpr long map = SYS_mmap;
#endif
  // Not unmapped, as coverage counters are still written. Not `madvise`, which Valgrind would
  // let through to its own memory.
  ::syscall(map, begin, end - begin, long{PROT_READ | PROT_WRITE},
            long{MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE}, -1L, 0L);
}

/// Reads a number, and the character after it.
inline std::uintptr_t take_hexadecimal(const char*& text) noexcept {
  std::uintptr_t number = 0;
  for (char c = *text++; (c >= '0' && c <= '9') || (c >= 'a' && c <= 'f'); c = *text++) {
    number = number * 16 + static_cast<std::uintptr_t>(c <= '9' ? c - '0' : c - 'a' + 10);
  }
  return number;
}

/// Releases what a line of /proc/self/maps describes, if it is private, writable and of no file.
inline void release_mapping(const char* line, const std::uintptr_t* kept) noexcept {
  const std::uintptr_t begin = take_hexadecimal(line);
  const std::uintptr_t end = take_hexadecimal(line);
  for (const char* anonymous = "rw-p 00000000 00:00 0 "; *anonymous != '\0'; ++anonymous) {
    if (*line++ != *anonymous) return;
  }
  release_range(begin, end, kept);
}

/// Releases the heap and the stacks, but for the nearest frames and this thread's own variables.
inline void release_memory() noexcept {
  if (is_sanitized) return;
  // NOLINTBEGIN(*-avoid-c-arrays)
  char text[4096];
  char line[64]{};
  const std::uintptr_t kept[] = {reinterpret_cast<std::uintptr_t>(&text),
                                 reinterpret_cast<std::uintptr_t>(&errno),
                                 // NOLINTNEXTLINE(*-casting): an integer or a pointer, by library
                                 (std::uintptr_t)::pthread_self(), 0};
  // NOLINTEND(*-avoid-c-arrays)
  const long maps = ::syscall(SYS_openat, AT_FDCWD, "/proc/self/maps", O_RDONLY);
  unsigned length = 0;
  for (long size = 0; (size = ::syscall(SYS_read, maps, text, sizeof text)) > 0;) {
    for (const char* next = text; next < text + size; ++next) {
      if (length < sizeof line - 1) line[length++] = *next;
      if (*next != '\n') continue;
      line[length] = '\0';
      length = 0;
      release_mapping(line, kept);
    }
  }
  ::syscall(SYS_close, maps);
}

#pragma GCC visibility pop

}  // namespace probekit::detail
