#pragma once

#include <unistd.h>

namespace probekit::detail {

/// Remembers which process made an object, so that a forked copy can leave the original alone.
class OwnerProcess {
 public:
  bool is_this_process() const noexcept { return pid_ == ::getpid(); }

 private:
  pid_t pid_ = ::getpid();
};

}  // namespace probekit::detail
