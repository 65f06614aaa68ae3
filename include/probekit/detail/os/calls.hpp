#pragma once

// Opening sockets and pipes. A function that returns an int gives 0 or an errno.

#include <probekit/detail/os/system.hpp>

#if defined(PROBEKIT_OS_WINDOWS)
#include <probekit/detail/os/windows/calls.hpp>
#elif defined(PROBEKIT_OS_LINUX_CALLS)
#include <probekit/detail/os/linux/calls.hpp>
#else
#include <probekit/detail/os/portable/calls.hpp>
#endif

#if defined(PROBEKIT_OS_ATOMIC_OPEN)
#include <probekit/detail/os/posix/atomic_open.hpp>
#elif !defined(PROBEKIT_OS_WINDOWS)
#include <probekit/detail/os/portable/two_step_open.hpp>
#endif
