#pragma once

// Paths as UTF-8, and opening a file.

#include <probekit/detail/os/system.hpp>

#if defined(PROBEKIT_OS_WINDOWS)
#include <probekit/detail/os/windows/files.hpp>
#else
#include <probekit/detail/os/posix/files.hpp>
#endif
