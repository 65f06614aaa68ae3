#pragma once

// This machine's name and size. Each is empty if the system does not say.

#include <probekit/detail/os/system.hpp>

#if defined(PROBEKIT_OS_WINDOWS)
#include <probekit/detail/os/windows/machine_facts.hpp>
#else
#include <probekit/detail/os/posix/machine_facts.hpp>
#endif
