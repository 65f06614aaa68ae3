#pragma once

#include <string>

namespace probekit {

/// An HTTP header, or an entry of gRPC metadata.
struct Header {
  /// Its name.
  std::string name{};
  /// Its value. `$(VAR)` is expanded.
  std::string value{};
};

}  // namespace probekit
