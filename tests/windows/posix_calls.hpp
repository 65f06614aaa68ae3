#pragma once

// The POSIX calls that the shared tests make, on Winsock. `.ci/windows` includes this before each
// test, and makes POSIX's headers empty. The library is compiled without it.

// clang-format off: the order matters
#include <winsock2.h>
#include <ws2tcpip.h>
#include <afunix.h>
#include <malloc.h>
#include <sys/types.h>
// clang-format on

#include <concepts>
#include <csignal>
#include <cstddef>
#include <cstdint>

inline constexpr int SOCK_CLOEXEC = 0, EFD_CLOEXEC = 0, MSG_NOSIGNAL = 0;
inline constexpr int SOCK_NONBLOCK = 1, O_NONBLOCK = 1, MSG_DONTWAIT = 1 << 20;
inline constexpr int SHUT_WR = SD_SEND, F_GETFD = 1, FD_CLOEXEC = 1, F_SETFL = 4, SIG_BLOCK = 0;
inline constexpr int _SC_NPROCESSORS_ONLN = 0;

// Linux's numbers, for the Linux servers that the tests start.
#define SIGHUP 1
#define SIGQUIT 3
#define SIGKILL 9
#define SIGCONT 18
#define SIGSTOP 19

// Winsock's own has no int in it.
#define pollfd posix_pollfd
struct pollfd {
  int fd;
  short events;
  short revents;
};
struct rlimit {};
struct sigset_t {};
struct utsname {
  char nodename[256];
};

int poll(pollfd* watched, std::size_t count, int milliseconds);
int accept4(int listener, std::nullptr_t, std::nullptr_t, int flags);
int fcntl(int socket, int command, int flags = 0);
int eventfd(unsigned initial, int flags);
int eventfd_write(int event, std::uint64_t value);
long posix_recv(int socket, void* buffer, std::size_t size, int flags);
long posix_send(int socket, const void* bytes, std::size_t size, int flags);
const char* strcasestr(const char* text, const char* wanted);
int setenv(const char* name, const char* value, int overwrite);
int unsetenv(const char* name);
int uname(utsname* system);
long sysconf(int name);

// These fail the test that calls them.
int pipe(int* ends);
int mkfifo(const char* path, int mode);
int socketpair(int family, int type, int protocol, int* ends);

inline void sigfillset(sigset_t*) {}
#undef pthread_sigmask
inline void pthread_sigmask(int, const sigset_t*, std::nullptr_t) {}
inline std::size_t malloc_usable_size(void* block) { return block != nullptr ? _msize(block) : 0; }

// Winsock has these names too. A call with an int for a socket is a test's.
long recv(std::same_as<int> auto socket, auto* buffer, auto size, int flags) {
  return posix_recv(socket, buffer, static_cast<std::size_t>(size), flags);
}
long send(std::same_as<int> auto socket, const auto* bytes, auto size, int flags) {
  return posix_send(socket, bytes, static_cast<std::size_t>(size), flags);
}
int setsockopt(std::same_as<int> auto socket, int level, int name, const auto* value,
               std::size_t size) {
  return ::setsockopt(static_cast<SOCKET>(socket), level, name,
                      reinterpret_cast<const char*>(value), static_cast<int>(size));
}
