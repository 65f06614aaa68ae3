#pragma once

#include <cstddef>
#include <string_view>

namespace probekit::detail::manifest {

/// A field that changes how the kubelet runs a container, and that probekit does not act on. The
/// views are of constants.
struct IgnoredField {
  /// Its name in the container or the pod's spec, such as `securityContext.capabilities`.
  std::string_view name{};
  /// What happens instead, for people.
  std::string_view effect{};
  /// Where it is written, counted from 1.
  std::size_t line = 0;
};

}  // namespace probekit::detail::manifest
