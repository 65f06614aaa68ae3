#pragma once

// Who a command can run as.

#include <probekit/detail/os/system.hpp>

#if defined(PROBEKIT_OS_WINDOWS)
#include <probekit/detail/os/windows/users.hpp>
#else
#include <probekit/detail/os/posix/users.hpp>
#endif
