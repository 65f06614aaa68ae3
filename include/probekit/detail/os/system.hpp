#pragma once

// The one place that chooses a back end. The other headers in this folder follow it.
//
//   posix/     what every back end but Windows shares
//   linux/     Linux's own calls, which are faster or promise more
//   portable/  the same functions from POSIX alone
//   bsd/       lists of processes and of descriptors, which POSIX lacks, on macOS and FreeBSD
//   windows/   all of it again, from Win32 and Winsock

#if defined(_WIN32)
#define PROBEKIT_OS_WINDOWS
#endif

// Defining PROBEKIT_PORTABLE_POSIX, for the whole program, makes Linux do as macOS does.
#if defined(__linux__) && !defined(PROBEKIT_PORTABLE_POSIX)
#define PROBEKIT_OS_LINUX_CALLS
#endif

#if defined(__linux__)
#define PROBEKIT_OS_PROC_FOLDER
#endif

// One call opens a descriptor and keeps children from inheriting it.
#if !defined(_WIN32) && !defined(__APPLE__) && !defined(PROBEKIT_PORTABLE_POSIX)
#define PROBEKIT_OS_ATOMIC_OPEN
#endif
