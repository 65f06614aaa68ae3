#pragma once

#include <cstddef>
#include <cstdint>

/// An `operator new` that can be watched and made to fail, for the programs that link
/// `test_operator_new`.
namespace support::heap {

/// What all threads hold now.
std::size_t bytes_in_use();

/// Which allocations can fail.
enum class Reach : std::uint8_t {
  all,
  /// Not those of Asio's operations: a strand does not survive failing to post itself.
  spare_asio,
};

/// While it lives, lets `successes` allocations of this thread succeed, then fails `failures`.
class Shortage {
 public:
  Shortage(int successes, int failures, Reach reach = Reach::all);
  Shortage(const Shortage&) = delete;
  Shortage& operator=(const Shortage&) = delete;
  ~Shortage();

  /// True once every failure has struck.
  bool is_over() const;
};

}  // namespace support::heap
