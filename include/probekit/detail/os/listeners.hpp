#pragma once

// Who listens on a port, and claiming one.

#include <probekit/detail/os/system.hpp>

#if defined(PROBEKIT_OS_WINDOWS)
#include <probekit/detail/os/windows/listeners.hpp>
#elif defined(PROBEKIT_OS_LINUX_CALLS)
#include <probekit/detail/os/linux/listeners.hpp>
#else
#include <probekit/detail/os/portable/listeners.hpp>
#endif
