#pragma once

#include <concepts>
#include <memory>
#include <system_error>
#include <utility>

#include <probekit/detail/async/asio.hpp>
#include <probekit/detail/os/descriptor.hpp>
#include <probekit/detail/settings/faults.hpp>
#include <probekit/detail/util/callback.hpp>
#include <probekit/detail/util/config.hpp>
#include <probekit/dialer.hpp>
#include <probekit/error.hpp>
#include <probekit/result.hpp>

namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE {

/// A connected socket, or why there is none.
using Dialed = Expected<Descriptor, Result>;

/// A user's dialer, with its type erased.
class ErasedDialer {
 public:
  ErasedDialer() = default;
  ErasedDialer(const ErasedDialer&) = delete;
  ErasedDialer& operator=(const ErasedDialer&) = delete;
  virtual ~ErasedDialer() = default;

  /// `done` comes at most once, perhaps inline, and by then `cancel` has been set.
  virtual void dial(const Executor& executor, const Endpoint& endpoint, Callback<>& cancel,
                    Callback<Dialed> done) = 0;
};

/// Null for the default dialer, which has a shorter way.
using AnyDialer = std::shared_ptr<ErasedDialer>;

/// Whose fault the error of a user's dialer is, and why.
PROBEKIT_DECL Result dialer_fault(std::error_code error, const Endpoint& remote);

/// All use of Asio's sockets is here, so only a program with a dialer of its own compiles them.
template <Dialer D>
class DialerAdapter final : public ErasedDialer {
 public:
  explicit DialerAdapter(D dialer) : dialer_(std::move(dialer)) {}

  void dial(const Executor& executor, const Endpoint& endpoint, Callback<>& cancel,
            Callback<Dialed> done) override {
    const auto call = std::make_shared<Call>(Call{Socket{executor}, endpoint, std::move(done)});
    cancel = [call] {
      AsioErrorCode ignored;
      call->socket.close(ignored);
    };
    dialer_.connect(call->socket, call->endpoint,
                    ConnectHandler{[call](AsioErrorCode error) { call->finish(error); }});
  }

 private:
  struct Call {
    Socket socket;
    Endpoint endpoint;
    Callback<Dialed> done;

    void finish(AsioErrorCode error) {
      const Callback<Dialed> report = std::move(done);
      if (!report) return;
      Descriptor connected = take_socket(socket);
      if (!error && connected) return report(std::move(connected));
      connected.reset();
      report(error ? dialer_fault(error, endpoint)
                   : no_verdict(Reason::agent_error, {"the dialer gave no socket"}));
    }
  };

  D dialer_;
};

template <Dialer D>
AnyDialer erase_dialer([[maybe_unused]] const D& dialer) {
  if constexpr (std::same_as<D, DefaultDialer>) {
    return nullptr;
  } else {
    return std::make_shared<DialerAdapter<D>>(dialer);
  }
}

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE

#if defined(PROBEKIT_HEADER_ONLY)
#include <probekit/detail/net/any_dialer.ipp>
#endif
