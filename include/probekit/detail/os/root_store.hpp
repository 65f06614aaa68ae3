#pragma once

// The system's trusted certificates, where they are not files.

#include <probekit/detail/os/system.hpp>

#if defined(PROBEKIT_OS_WINDOWS)
#include <probekit/detail/os/windows/root_store.hpp>
#else
#include <probekit/detail/os/posix/root_store.hpp>
#endif
