#pragma once

// The names and numbers of signals.

#include <probekit/detail/os/system.hpp>

#if defined(PROBEKIT_OS_WINDOWS)
#include <probekit/detail/os/windows/signals.hpp>
#else
#include <probekit/detail/os/posix/signals.hpp>
#endif
