#pragma once

// What a test's service needs: all that it started, and a directory that goes with it.

#include <probekit/detail/os/system.hpp>

#if defined(PROBEKIT_OS_WINDOWS)
#include <probekit/detail/os/windows/descendants.hpp>
#include <probekit/detail/os/windows/temp_dir.hpp>
#else
#include <probekit/detail/os/posix/descendants.hpp>
#include <probekit/detail/os/posix/subreaper.hpp>
#include <probekit/detail/os/posix/temp_dir.hpp>
#endif
