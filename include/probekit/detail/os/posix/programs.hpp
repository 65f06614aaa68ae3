#pragma once

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#if defined(__APPLE__)
#include <crt_externs.h>
#elif !defined(__linux__)
extern "C" char** environ;
#endif

namespace probekit::detail {

/// As `exec` takes it. It may be null.
inline char** own_environment() noexcept {
#if defined(__APPLE__)
  return *::_NSGetEnviron();  // A shared library cannot link to `environ`.
#else
  return ::environ;
#endif
}

/// 0 for a file that we may execute, or else an errno.
inline int executable_error(const char* path) noexcept {
  struct stat status{};
  if (::stat(path, &status) != 0) return errno;
  return S_ISREG(status.st_mode) && ::access(path, X_OK) == 0 ? 0 : EACCES;
}

}  // namespace probekit::detail
