#pragma once

#include <string_view>

namespace probekit {

/// The release, as `major.minor.patch`. CMake, pkg-config and Conan read it from this line.
inline constexpr std::string_view version = "0.1.0";

}  // namespace probekit
