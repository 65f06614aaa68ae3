#pragma once

#include <memory>

#include <probekit/command.hpp>
#include <probekit/detail/async/asio.hpp>
#include <probekit/detail/os/descriptor.hpp>
#include <probekit/detail/util/config.hpp>
#include <probekit/dialer.hpp>
#include <probekit/error.hpp>

namespace probekit::inline PROBEKIT_ASIO_NAMESPACE {

/// The Linux namespaces of one process, such as a container's first. It is both a `Dialer` and a
/// `Runner`, and is safe from any thread. Copies share one descriptor, which holds on to the
/// process itself: once that has ended attempts are unknown, even if its id is given to another.
///
/// Entering takes root, or owning the process's user namespace. No thread of this program enters.
class Namespaces {
 public:
  /// It is an error if there is no such process.
  [[nodiscard]] PROBEKIT_DECL static Expected<Namespaces> of(int pid);

  /// See `Dialer`. It connects from the process's network namespace. Host names, and the paths of
  /// Unix sockets, are still looked up in ours.
  PROBEKIT_DECL void connect(Socket& socket, const Endpoint& endpoint, ConnectHandler done) const;

  /// See `Runner`. As `DefaultRunner`, but inside all the process's namespaces and with its root.
  /// Its environment, `PATH` included, stands in for the agent's, and so do its working directory
  /// and its user. `Command::contain` is refused.
  PROBEKIT_DECL SendSignal spawn(const Executor& executor, const Command& command,
                                 ProcessEvents events) const;

 private:
  Namespaces() = default;

  std::shared_ptr<const detail::Descriptor> process_;
};

}  // namespace probekit::inline PROBEKIT_ASIO_NAMESPACE

#if defined(PROBEKIT_HEADER_ONLY)
#include <probekit/detail/exec/namespaces.ipp>
#endif
