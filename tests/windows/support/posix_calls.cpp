#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <stdexcept>
#include <thread>
#include <vector>

namespace {

[[maybe_unused]] const int winsock_started = [] {
  WSADATA data{};
  return ::WSAStartup(MAKEWORD(2, 2), &data);
}();

SOCKET native(int socket) { return static_cast<SOCKET>(socket); }

long with_errno(int result) {
  if (result >= 0) return result;
  const int code = ::WSAGetLastError();
  errno = code == WSAEWOULDBLOCK ? EAGAIN : code == WSAECONNRESET ? ECONNRESET : EIO;
  return result;
}

int set_nonblocking(int socket, bool wanted) {
  u_long on = wanted ? 1 : 0;
  return ::ioctlsocket(native(socket), static_cast<long>(FIONBIO), &on);
}

}  // namespace

int poll(pollfd* watched, std::size_t count, int milliseconds) {
  std::vector<WSAPOLLFD> sockets;
  for (std::size_t i = 0; i < count; ++i) {
    sockets.push_back({native(watched[i].fd), watched[i].events, 0});
  }
  const int ready = ::WSAPoll(sockets.data(), static_cast<ULONG>(count), milliseconds);
  for (std::size_t i = 0; i < count; ++i) watched[i].revents = sockets[i].revents;
  return ready;
}

int accept4(int listener, std::nullptr_t, std::nullptr_t, int flags) {
  const auto socket = static_cast<int>(::accept(native(listener), nullptr, nullptr));
  if (socket >= 0) set_nonblocking(socket, flags == SOCK_NONBLOCK);
  return socket;
}

int fcntl(int socket, int command, int flags) {
  return command == F_SETFL ? set_nonblocking(socket, flags == O_NONBLOCK) : -1;
}

// A datagram socket that talks to itself.
int eventfd(unsigned /*initial*/, int /*flags*/) {
  const SOCKET socket = ::socket(AF_INET, SOCK_DGRAM, 0);
  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  auto* const name = reinterpret_cast<sockaddr*>(&address);
  int size = sizeof address;
  const bool made = ::bind(socket, name, size) == 0 && ::getsockname(socket, name, &size) == 0 &&
                    ::connect(socket, name, size) == 0;
  return made ? static_cast<int>(socket) : -1;
}

int eventfd_write(int event, std::uint64_t /*value*/) { return ::send(native(event), "!", 1, 0); }

long posix_recv(int socket, void* buffer, std::size_t size, int flags) {
  pollfd input{socket, POLLIN, 0};
  if ((flags & MSG_DONTWAIT) != 0 && poll(&input, 1, 0) == 0) {
    errno = EAGAIN;
    return -1;
  }
  const int count = ::recv(native(socket), static_cast<char*>(buffer), static_cast<int>(size),
                           flags & ~MSG_DONTWAIT);
  // Wine reads a reset as an orderly end.
  const bool was_reset =
      count == 0 && ::send(native(socket), "", 0, 0) != 0 && ::WSAGetLastError() == WSAECONNRESET;
  return with_errno(was_reset ? -1 : count);
}

long posix_send(int socket, const void* bytes, std::size_t size, int flags) {
  return with_errno(
      ::send(native(socket), static_cast<const char*>(bytes), static_cast<int>(size), flags));
}

const char* strcasestr(const char* text, const char* wanted) {
  for (; *text != '\0'; ++text) {
    if (::_strnicmp(text, wanted, std::strlen(wanted)) == 0) return text;
  }
  return nullptr;
}

int setenv(const char* name, const char* value, int /*overwrite*/) {
  return ::_putenv_s(name, value);
}

int unsetenv(const char* name) { return ::_putenv_s(name, ""); }

int uname(utsname* system) { return ::gethostname(system->nodename, sizeof system->nodename); }

long sysconf(int /*name*/) { return static_cast<long>(std::thread::hardware_concurrency()); }

int pipe(int* /*ends*/) { throw std::logic_error{"Windows has no /dev/fd"}; }

int mkfifo(const char* /*path*/, int /*mode*/) { throw std::logic_error{"Windows has no FIFOs"}; }

int socketpair(int /*family*/, int /*type*/, int /*protocol*/, int* /*ends*/) {
  throw std::logic_error{"Windows has no socketpair"};
}

// operator_new.cpp wraps it, but Windows has none for Asio to call.
extern "C" void* __real_aligned_alloc(std::size_t, std::size_t) { std::abort(); }
