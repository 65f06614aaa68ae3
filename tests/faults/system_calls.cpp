#include "system_calls.hpp"

#include <netdb.h>
#include <pthread.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>

namespace {

thread_local FailingCall* failing_call = nullptr;

int injected(std::string_view name) {
  return failing_call == nullptr ? 0 : failing_call->strike(name);
}

bool fails(std::string_view name) {
  const int error = injected(name);
  if (error != 0) errno = error;
  return error != 0;
}

}  // namespace

FailingCall::FailingCall(std::string_view name, int error, int successes)
    : name_(name), error_(error), successes_(successes) {
  failing_call = this;
}

FailingCall::~FailingCall() { failing_call = nullptr; }

int FailingCall::strike(std::string_view name) {
  if (name != name_ || successes_-- > 0) return 0;
  has_struck_ = true;
  return error_;
}

// NOLINTBEGIN(*-reserved-identifier,cert-dcl*,*-identifier-naming): the linker's --wrap names them
extern "C" {

decltype(::connect) __real_connect;
decltype(::epoll_ctl) __real_epoll_ctl;
decltype(::fork) __real_fork;
decltype(::pipe) __real_pipe;
decltype(::pipe2) __real_pipe2;
decltype(::pthread_create) __real_pthread_create;
decltype(::recv) __real_recv;
decltype(::send) __real_send;
decltype(::socket) __real_socket;

int __wrap_connect(int socket, const sockaddr* address, socklen_t size) {
  return fails("connect") ? -1 : __real_connect(socket, address, size);
}

int __wrap_epoll_ctl(int set, int operation, int descriptor, epoll_event* event) {
  if (operation == EPOLL_CTL_ADD && fails("epoll_ctl")) return -1;
  return __real_epoll_ctl(set, operation, descriptor, event);
}

int __wrap_pipe(int* ends) { return fails("pipe") ? -1 : __real_pipe(ends); }

int __wrap_pipe2(int* ends, int flags) { return fails("pipe") ? -1 : __real_pipe2(ends, flags); }

pid_t __wrap_fork() { return fails("fork") ? -1 : __real_fork(); }

/// The child of a real `vfork` could not return from here.
pid_t __wrap_vfork() { return __wrap_fork(); }

int __wrap_pthread_create(pthread_t* thread, const pthread_attr_t* attributes, void* (*run)(void*),
                          void* argument) {
  const int error = injected("pthread_create");
  return error != 0 ? error : __real_pthread_create(thread, attributes, run, argument);
}

ssize_t __wrap_recv(int socket, void* data, size_t size, int flags) {
  return fails("recv") ? -1 : __real_recv(socket, data, size, flags);
}

ssize_t __wrap_send(int socket, const void* data, size_t size, int flags) {
  return fails("send") ? -1 : __real_send(socket, data, size, flags);
}

int __wrap_socket(int family, int type, int protocol) {
  return fails("socket") ? -1 : __real_socket(family, type, protocol);
}

/// What glibc does when it cannot open /etc/hosts or a socket. No query leaves the machine.
int __wrap_getaddrinfo(const char* /*name*/, const char* /*service*/, const addrinfo* /*hints*/,
                       addrinfo** /*found*/) {
  errno = EMFILE;
  return EAI_NONAME;
}

}  // extern "C"
// NOLINTEND(*-reserved-identifier,cert-dcl*,*-identifier-naming)
