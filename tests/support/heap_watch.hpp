#pragma once

#include <malloc.h>
#include <unistd.h>

#include <algorithm>
#include <cstddef>
#include <fstream>
#include <string>

#include "support/catch.hpp"

// A sanitizer brings its own allocator, of which mallinfo2 sees nothing.
// NOLINTNEXTLINE(*-reserved-identifier, *-identifier-naming, cert-dcl*)
extern "C" [[gnu::weak]] std::size_t __sanitizer_get_current_allocated_bytes();

namespace support {

/// The most that the whole process's heap has grown, over the moments when it was sampled.
class HeapWatch {
 public:
  /// Fails the test if the heap cannot be seen, since any bound would then hold.
  HeapWatch() {
    const std::size_t without = in_use();
    const std::string ballast(std::size_t{4} << 20U, 'x');
    const char* volatile const kept = ballast.data();
    REQUIRE(*kept == 'x');
    REQUIRE(in_use() > without + (ballast.size() / 2));
  }

  void sample() { most_ = std::max(most_, in_use()); }
  std::size_t growth() const { return most_ - before_; }

 private:
  static std::size_t in_use() {
    if (__sanitizer_get_current_allocated_bytes != nullptr) {
      return __sanitizer_get_current_allocated_bytes();
    }
#if __GLIBC_MINOR__ >= 33
    const auto info = ::mallinfo2();
    return info.uordblks + info.hblkhd;
#elif defined(__GLIBC__)
    const auto info = ::mallinfo();
    return static_cast<std::size_t>(info.uordblks) + static_cast<std::size_t>(info.hblkhd);
#else
    // musl keeps no count, but gives freed memory back at once.
    std::size_t pages = 0;
    std::size_t resident = 0;
    std::ifstream{"/proc/self/statm"} >> pages >> resident;
    return resident * static_cast<std::size_t>(::sysconf(_SC_PAGESIZE));
#endif
  }

  std::size_t before_ = in_use();
  std::size_t most_ = before_;
};

}  // namespace support
