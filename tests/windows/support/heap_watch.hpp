#pragma once

// Stands in for tests/support/heap_watch.hpp. It sees what `operator new` gives, and no more.

#include <algorithm>
#include <cstddef>

#include "support/operator_new.hpp"

namespace support {

/// The most that the heap has grown, over the moments when it was sampled.
class HeapWatch {
 public:
  void sample() { most_ = std::max(most_, heap::bytes_in_use()); }
  std::size_t growth() const { return most_ - before_; }

 private:
  std::size_t before_ = heap::bytes_in_use();
  std::size_t most_ = before_;
};

}  // namespace support
