#pragma once

#include <string_view>

#include <probekit/detail/os/system.hpp>

namespace probekit::detail {

#if defined(PROBEKIT_OS_WINDOWS)
inline constexpr std::string_view path_separators = "/\\";
#else
inline constexpr std::string_view path_separators = "/";
#endif

}  // namespace probekit::detail
