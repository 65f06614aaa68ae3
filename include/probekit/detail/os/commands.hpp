#pragma once

// A command on an executor, from its start until nothing of it is left.

#include <probekit/detail/os/system.hpp>

#if defined(PROBEKIT_OS_WINDOWS)
#include <probekit/detail/os/windows/command/child_process.hpp>
#else
#include <probekit/detail/os/posix/command/child_process.hpp>
#endif
