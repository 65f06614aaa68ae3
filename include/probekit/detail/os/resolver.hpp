#pragma once

// The system's resolver.

#include <probekit/detail/os/system.hpp>

#if defined(PROBEKIT_OS_WINDOWS)
#include <probekit/detail/os/windows/resolver.hpp>
#else
#include <probekit/detail/os/posix/resolver.hpp>
#endif
