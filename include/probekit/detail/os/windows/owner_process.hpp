#pragma once

namespace probekit::detail {

/// Windows cannot fork, so an object never finds itself in another process.
class OwnerProcess {
 public:
  bool is_this_process() const noexcept { return true; }
};

}  // namespace probekit::detail
