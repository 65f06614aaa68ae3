#pragma once

// Opening a socket in another process's network namespace, by the rules of namespaces.hpp.

#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>

#include <probekit/detail/os/calls.hpp>
#include <probekit/detail/os/linux/child.hpp>
#include <probekit/detail/os/linux/namespaces.hpp>
#include <probekit/detail/os/posix/blocked_signals.hpp>
#include <probekit/detail/os/posix/descriptor.hpp>
#include <probekit/detail/os/posix/socket.hpp>

namespace probekit::detail {

/// An errno, or a descriptor, on its way from one process to another.
class DescriptorMessage {
 public:
  static void send(int channel, int error, int descriptor) noexcept {
    DescriptorMessage message;
    message.error_ = error;
    cmsghdr* const control = CMSG_FIRSTHDR(&message.header_);
    control->cmsg_level = SOL_SOCKET;
    control->cmsg_type = SCM_RIGHTS;
    control->cmsg_len = CMSG_LEN(sizeof descriptor);
    std::memcpy(CMSG_DATA(control), &descriptor, sizeof descriptor);
    if (error != 0) message.header_.msg_controllen = 0;
    ::sendmsg(channel, &message.header_, quiet_send_flags);
  }

  static int receive(int channel, Descriptor& descriptor) noexcept {
    DescriptorMessage message;
    if (::recvmsg(channel, &message.header_, MSG_DONTWAIT | MSG_CMSG_CLOEXEC) < 0) return errno;
    if (message.error_ != 0) return message.error_;
    const cmsghdr* const control = CMSG_FIRSTHDR(&message.header_);
    if (control == nullptr) return EMFILE;  // The kernel found no room for it.
    int number = -1;
    std::memcpy(&number, CMSG_DATA(control), sizeof number);
    descriptor.reset(number);
    return 0;
  }

 private:
  DescriptorMessage() noexcept {
    header_.msg_iov = &data_;
    header_.msg_iovlen = 1;
    header_.msg_control = control_.data();
    header_.msg_controllen = sizeof control_;
  }

  int error_ = 0;
  iovec data_{.iov_base = &error_, .iov_len = sizeof error_};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control_{};
  msghdr header_{};
};

namespace in_child {

[[gnu::noinline]] inline void send_socket(int process, int family, int channel) noexcept {
  Descriptor network;
  int error = open_namespace(process, "/proc/self/ns/net", network);
  if (error == 0 && join(network) != 0) {
    Descriptor user;
    error = open_namespace(process, "/proc/self/ns/user", user);
    if (error == 0) error = join_all({&network, 1}, user);
  }
  Descriptor socket;
  if (error == 0) error = open_socket(family, SOCK_STREAM, socket);
  DescriptorMessage::send(channel, error, socket.get());
}

}  // namespace in_child

[[gnu::noinline]] inline int vfork_for_socket(int process, int family, int channel) noexcept {
  const BlockedSignals blocked;
  // NOLINTBEGIN(clang-analyzer-*fork,*-unsafe-functions): the child makes only system calls
  const pid_t pid = ::vfork();
  if (pid == 0) {
    in_child::send_socket(process, family, channel);
    exit_at_once(0);
  }
  // NOLINTEND(clang-analyzer-*fork,*-unsafe-functions)
  if (pid < 0) return errno;
  ::waitpid(pid, nullptr, 0);
  return 0;
}

/// As `open_socket`, in the process's network namespace, where a socket stays whoever holds it. A
/// child opens it, because a thread cannot join a user namespace, and may fail to come back.
inline int open_socket_in(int process, int family, Descriptor& socket) noexcept {
  Descriptor near_end;
  Descriptor far_end;
  int error = open_socket_pair(near_end, far_end);
  if (error == 0) error = vfork_for_socket(process, family, far_end.get());
  if (error == 0) error = DescriptorMessage::receive(near_end.get(), socket);
  return error != 0 && has_ended(process) ? ESRCH : error;
}

}  // namespace probekit::detail
