#pragma once

// Calls on a stream socket.

#include <probekit/detail/os/system.hpp>

#if defined(PROBEKIT_OS_WINDOWS)
#include <probekit/detail/os/windows/socket.hpp>
#else
#include <probekit/detail/os/posix/socket.hpp>
#endif
