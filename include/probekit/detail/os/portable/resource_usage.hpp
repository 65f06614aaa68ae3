#pragma once

#include <cstddef>

#include <probekit/detail/os/listing.hpp>
#include <probekit/detail/os/posix/limits.hpp>

namespace probekit::detail {

inline std::size_t process_limit() noexcept { return user_process_limit(); }

}  // namespace probekit::detail
