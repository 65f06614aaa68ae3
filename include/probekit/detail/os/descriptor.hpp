#pragma once

// The owner of a socket, and what an errno means.

#include <probekit/detail/os/system.hpp>

#if defined(PROBEKIT_OS_WINDOWS)
#include <probekit/detail/os/windows/descriptor.hpp>
#else
#include <probekit/detail/os/posix/descriptor.hpp>
#endif
