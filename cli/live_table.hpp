#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "console.hpp"

namespace agent {

/// A table at the foot of a terminal that is redrawn in place. Typing is not echoed meanwhile,
/// since Enter would move the cursor from where the table left it.
class LiveTable {
 public:
  explicit LiveTable(Console& console) : console_(&console) {}
  LiveTable(const LiveTable&) = delete;
  LiveTable& operator=(const LiveTable&) = delete;
  ~LiveTable();

  /// How many rows fit.
  std::size_t capacity() const;
  /// Replaces what is shown.
  void show(std::vector<Row> rows, std::span<const Cut> cuts);
  /// Makes way for other output.
  void erase();

 private:
  Console* console_;
  /// The width of each line that is shown.
  std::vector<std::size_t> shown_;
  bool hid_typing_ = false;
};

}  // namespace agent
