#pragma once

// Threads of our own.

#include <probekit/detail/os/system.hpp>

#if defined(PROBEKIT_OS_WINDOWS)
#include <probekit/detail/os/windows/thread.hpp>
#else
#include <probekit/detail/os/posix/thread.hpp>
#endif
