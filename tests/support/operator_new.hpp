#pragma once

#include <cstddef>

/// An `operator new` that can be watched and made to fail, for the programs that link
/// `test_operator_new`.
namespace support::heap {

/// What all threads hold now.
std::size_t bytes_in_use();

/// While it lives, lets `successes` allocations of this thread succeed, then fails `failures`.
class Shortage {
 public:
  Shortage(int successes, int failures);
  Shortage(const Shortage&) = delete;
  Shortage& operator=(const Shortage&) = delete;
  ~Shortage();

  /// True once every failure has struck.
  bool is_over() const;
};

}  // namespace support::heap
