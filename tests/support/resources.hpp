#pragma once

#include <sys/resource.h>
#include <sys/types.h>

#include <iosfwd>
#include <string>
#include <vector>

#include "support/posix.hpp"

namespace support {

/// What this process holds, the test's own servers included.
struct Resources {
  int descriptors = 0;
  int threads = 0;
  int children = 0;  ///< Zombies included.
  int zombies = 0;

  static Resources now();

  friend bool operator==(const Resources&, const Resources&) = default;
  friend std::ostream& operator<<(std::ostream& out, const Resources& resources);
};

/// `CHECK(leaks.found() == "")`: nothing is held that was not held at construction.
class LeakCheck {
 public:
  /// Gives threads and children ten seconds to end, then describes what has grown.
  std::string found() const;

 private:
  static Resources baseline();

  Resources before_ = baseline();
};

/// Whether a process exists and is not a zombie.
bool is_running(pid_t pid);

/// While this lives, the process can open only `spare` more descriptors.
class DescriptorShortage {
 public:
  explicit DescriptorShortage(int spare = 0);
  ~DescriptorShortage();
  DescriptorShortage(const DescriptorShortage&) = delete;
  DescriptorShortage& operator=(const DescriptorShortage&) = delete;

 private:
  rlimit original_{};
  std::vector<Descriptor> taken_;
};

}  // namespace support
