#pragma once

// Sockets and errors, to and from Asio.

#include <probekit/detail/os/system.hpp>

#if defined(PROBEKIT_OS_WINDOWS)
#include <probekit/detail/os/windows/asio_sockets.hpp>
#else
#include <probekit/detail/os/posix/asio_sockets.hpp>
#endif
