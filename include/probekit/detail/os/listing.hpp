#pragma once

// The machine's processes, and our own descriptors. Only the count of descriptors allocates.

#include <probekit/detail/os/system.hpp>

#if defined(PROBEKIT_OS_PROC_FOLDER)
#include <probekit/detail/os/linux/listing.hpp>
#else
#include <probekit/detail/os/bsd/listing.hpp>
#endif
