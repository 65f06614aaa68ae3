#pragma once

// Waiting for a socket.

#include <probekit/detail/os/system.hpp>

#if defined(PROBEKIT_OS_WINDOWS)
#include <probekit/detail/os/windows/pollable.hpp>
#else
#include <probekit/detail/os/posix/pollable.hpp>
#endif
