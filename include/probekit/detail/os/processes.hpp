#pragma once

// Starting a process, watching for its exit, and finding what it leaves behind.

#include <probekit/detail/os/system.hpp>

#if defined(PROBEKIT_OS_WINDOWS)
#include <probekit/detail/os/windows/namespaces.hpp>
#include <probekit/detail/os/windows/process_table.hpp>
#elif defined(PROBEKIT_OS_LINUX_CALLS)
#include <probekit/detail/os/linux/child.hpp>
#include <probekit/detail/os/linux/credentials.hpp>
#include <probekit/detail/os/linux/namespace_socket.hpp>
#include <probekit/detail/os/linux/namespaces.hpp>
#include <probekit/detail/os/linux/orphans.hpp>
#include <probekit/detail/os/linux/process_table.hpp>
#else
#include <probekit/detail/os/portable/child.hpp>
#include <probekit/detail/os/portable/credentials.hpp>
#include <probekit/detail/os/portable/namespaces.hpp>
#include <probekit/detail/os/portable/orphans.hpp>
#include <probekit/detail/os/portable/process_table.hpp>
#endif

#if !defined(PROBEKIT_OS_WINDOWS)
#include <probekit/detail/os/posix/spare_processes.hpp>
#endif
