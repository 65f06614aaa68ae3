#pragma once

// Telling this process from a forked copy.

#include <probekit/detail/os/system.hpp>

#if defined(PROBEKIT_OS_WINDOWS)
#include <probekit/detail/os/windows/owner_process.hpp>
#else
#include <probekit/detail/os/posix/owner_process.hpp>
#endif
