#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <probekit/conversation.hpp>
#include <probekit/detail/attempt/connection_pool.hpp>
#include <probekit/detail/net/any_conversation.hpp>
#include <probekit/detail/net/kept_connection.hpp>
#include <probekit/detail/net/route.hpp>
#include <probekit/detail/net/transport.hpp>
#include <probekit/detail/settings/faults.hpp>
#include <probekit/detail/util/callback.hpp>
#include <probekit/result.hpp>
#include <probekit/strategy.hpp>
#include <probekit/timer.hpp>

namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE {

/// Tells a conversation what its connection does, and takes the steps that it returns. The
/// attempt's slot owns it, so it goes when the attempt ends.
class NetworkAttempt final : public Transport {
 public:
  NetworkAttempt(Attempt given, std::shared_ptr<const Route> prepared,
                 ConversationFactory factory) noexcept
      : Transport(std::move(given)), prepared_route_(std::move(prepared)), factory_(factory) {}

  /// `prepared` also keeps whatever `factory` and its conversations refer to.
  static void launch(const Attempt& given, std::shared_ptr<const Route> prepared,
                     ConversationFactory factory) {
    const auto self = std::make_shared<NetworkAttempt>(given, std::move(prepared), factory);
    if (!self->resume()) self->start();
    if (given.finished()) return;
    AttemptAccess::state(given)->pending_io = self;
    given.slot().assign([self](asio::cancellation_type) { self->on_signal(); });
  }

 private:
  using Action = NetworkStep::Action;
  using Kind = NetworkEventKind;

  /// Null if no connection is to be kept.
  std::shared_ptr<ConnectionPool> find_pool() const noexcept {
    return prepared_route_->keeps() ? AttemptAccess::state(attempt())->pool.lock() : nullptr;
  }

  void start() {
    conversation_ = factory_();
    NetworkStep first = ask(Kind::start, {});
    if (first.action == Action::read) first.action = Action::dial;
    take(first);
  }

  /// False if no earlier attempt has left anything to go on with.
  bool resume() {
    const auto pool = find_pool();
    if (!pool) return false;
    may_keep_ = true;
    may_watch_ = pool->listens();
    const TimePoint now = attempt().now();
    kept_ = std::static_pointer_cast<KeptConnection>(pool->take(prepared_route_.get(), now));
    if (!kept_) return false;
    std::optional<Result> change = kept_->catch_up(now);
    conversation_ = kept_->lend_conversation();
    adopt(prepared_route_, kept_->lend_connection());
    if (connection() != nullptr) note_warning(connection()->tls());
    if (change) {
      NetworkStep announced = NetworkStep::watch(std::move(*change));
      keep(announced);
    } else if (connection() != nullptr) {
      may_be_stale_ = true;
      act([this] { tell(Kind::reused, {}); });
    } else {
      return false;
    }
    return true;
  }

  NetworkStep ask(Kind kind, NetworkEvent&& event) {
    event.now = attempt().now();
    event.timeout = attempt().timeout();
    if (event.timeout != no_deadline) event.time_left = attempt().deadline() - event.now;
    event.may_keep = may_keep_;
    event.may_watch = may_watch_;
    NetworkStep step = conversation_->tell(kind, event);
    // No conversation can blame the target for our own trouble.
    if (event.fault && event.fault->status == Status::unknown &&
        step.result.status == Status::failure) {
      step.result = *event.fault;
    }
    return step;
  }

  void tell(Kind kind, NetworkEvent&& event) {
    NetworkStep step = ask(kind, std::move(event));
    take(step);
  }

  void take(NetworkStep& step) {
    if (step.timer) set_timer(*step.timer);
    switch (step.action) {
      case Action::read:
        return;
      case Action::send:
        if (connection() == nullptr || connection()->is_handshaking())
          return refuse("send before it is connected");
        return send(std::move(step.bytes), step.awaited);
      case Action::start_tls:
        if (connection() == nullptr || connection()->tls() != nullptr || !step.tls) {
          return refuse("start TLS without settings, or a connection in clear text");
        }
        return start_tls(*TlsSlotAccess::provider(step.tls), step.alpn);
      case Action::dial:
        return dial_for(step);
      case Action::close:
        return hang_up();
      case Action::finish:
        return finish(std::move(step.result));
      case Action::keep:
      case Action::watch:
        return keep(step);
    }
  }

  void refuse(std::string_view what) {
    finish(no_verdict(Reason::invalid_setup, {"the conversation asked to ", what}));
  }

  void set_timer(Duration length) {
    const std::uint32_t number = ++timers_set_;
    const TimePoint time = later(attempt().now(), length);
    if (time >= attempt().deadline()) return;
    if (!timer_) timer_.emplace(attempt().get_executor());
    timer_->expires_at(time);
    timer_->async_wait(Callback<AsioErrorCode>{while_running([this, number] {
      // Its number tells this wait from one that has replaced it.
      if (number == timers_set_) act([this] { tell(Kind::timer, {}); });
    })});
  }

  void dial_for(NetworkStep& step) {
    auto to = step.destination ? prepared_route_->redirected(*step.destination) : prepared_route_;
    if (to->insists_on_tls && !to->tls) return refuse("dial in clear text, though `tls` is set");
    kept_.reset();
    may_be_stale_ = false;
    dial(std::move(to), std::move(step.alpn));
  }

  void note_warning(const TlsSession* tls) {
    if (tls != nullptr && !tls_warning_) tls_warning_ = tls->warning();
  }

  void on_connected(const TlsSession* tls) override {
    note_warning(tls);
    tell(Kind::connected,
         {.encrypted = tls != nullptr, .alpn = tls != nullptr ? tls->protocol() : ""});
  }

  void on_data(std::string_view bytes) override {
    may_be_stale_ = false;
    tell(Kind::data, {.bytes = bytes});
  }

  void on_sent() override { tell(Kind::sent, {}); }

  void on_closed(std::optional<Result> fault) override {
    // The server closed an idle connection just as we sent on it, which says nothing of its health.
    if (std::exchange(may_be_stale_, false)) {
      ++timers_set_;
      tls_warning_.reset();
      return start();
    }
    NetworkStep step = ask(Kind::closed, {.fault = fault});
    if (step.action != Action::read) return take(step);
    finish(
        fault ? std::move(*fault)
              : target_fault(Reason::connection_lost, {route().shown(), " closed the connection"}));
  }

  void on_signal() {
    if (attempt().finished()) return hang_up();
    Result late = overdue();
    NetworkStep step = ask(Kind::deadline, {.fault = late});
    const bool judged = step.action == Action::finish || step.action == Action::keep ||
                        step.action == Action::watch;
    finish(std::move(judged ? step.result : late));
  }

  void keep(NetworkStep& step) {
    const auto pool = find_pool();
    if (pool && !conversation_->can_be_reused()) {
      return refuse("keep its connection, but has no `on_reused`");
    }
    const bool watches = step.action == Action::watch;
    if (pool && (step.result || watches) && leaves_connection_fit(std::move(step.bytes))) {
      if (!kept_) {
        kept_ = std::make_shared<KeptConnection>(attempt().get_executor(), prepared_route_, pool);
      }
      if (awaits_input()) {
        connection()->cancel_waits();
        kept_->forget_wait();
      }
      kept_->store(*pool, release(), std::move(conversation_), watches);
    }
    kept_.reset();
    finish(std::move(step.result));
  }

  /// Sends the conversation's last bytes, if the next attempt could start from this connection.
  bool leaves_connection_fit(std::string&& last_bytes) {
    Connection* const current = connection();
    if (current == nullptr || current->awaits_room() || current->is_handshaking() ||
        !route().leads_to(*prepared_route_)) {
      return false;
    }
    if (!last_bytes.empty()) current->send(std::move(last_bytes));
    return current->flush();
  }

  /// Gives the result, with the timings, and with TLS's warning in place of a success.
  void finish(Result&& result) {
    hang_up();
    if (tls_warning_ && result.status == Status::success) {
      result.status = tls_warning_->status;
      result.reason = tls_warning_->reason;
      result.message = tls_warning_->message;
    }
    result.timings = timings();
    result.address = address();
    AttemptAccess::state(attempt())->finish(std::move(result));
  }

  std::shared_ptr<const Route> prepared_route_;
  ConversationFactory factory_;
  /// Set while the connection is an earlier attempt's.
  std::shared_ptr<KeptConnection> kept_;
  std::unique_ptr<AnyConversation> conversation_;
  std::optional<Timer> timer_;
  std::optional<Result> tls_warning_;
  std::uint32_t timers_set_ = 0;
  bool may_keep_ = false;
  bool may_watch_ = false;
  /// Nothing has yet shown that the server still has its end of a kept connection.
  bool may_be_stale_ = false;
};

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE
