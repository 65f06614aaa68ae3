#pragma once

#include <cstddef>

/// This test program's `operator new`, which can be watched and made to fail.
namespace monitor_test::heap {

std::size_t bytes_in_use();

/// While it lives, lets `successes` allocations of this thread succeed, then fails `failures`.
class Shortage {
 public:
  Shortage(int successes, int failures);
  Shortage(const Shortage&) = delete;
  Shortage& operator=(const Shortage&) = delete;
  ~Shortage();

  bool is_over() const;
};

}  // namespace monitor_test::heap
