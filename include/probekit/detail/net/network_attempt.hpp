#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <probekit/conversation.hpp>
#include <probekit/detail/net/any_conversation.hpp>
#include <probekit/detail/net/connection.hpp>
#include <probekit/detail/net/connector.hpp>
#include <probekit/detail/net/phase_timer.hpp>
#include <probekit/detail/net/route.hpp>
#include <probekit/detail/settings/faults.hpp>
#include <probekit/detail/util/callback.hpp>
#include <probekit/result.hpp>
#include <probekit/strategy.hpp>
#include <probekit/timer.hpp>

namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE {

/// Tells a conversation what its connection does, and takes the steps that it returns. The
/// attempt's slot owns it and pending work holds it weakly, so it goes when the attempt ends.
class NetworkAttempt final : public PendingIo, public std::enable_shared_from_this<NetworkAttempt> {
 public:
  NetworkAttempt(Attempt attempt, std::shared_ptr<const Route> route,
                 std::unique_ptr<AnyConversation> conversation) noexcept
      : attempt_(std::move(attempt)),
        prepared_route_(std::move(route)),
        route_(prepared_route_),
        conversation_(std::move(conversation)) {}

  /// `route` also keeps whatever `conversation` refers to.
  static void launch(const Attempt& attempt, std::shared_ptr<const Route> route,
                     std::unique_ptr<AnyConversation> conversation) {
    const auto self =
        std::make_shared<NetworkAttempt>(attempt, std::move(route), std::move(conversation));
    Step first = self->ask(Kind::start, {});
    if (first.action == Action::read) first.action = Action::dial;
    self->take(first);
    if (attempt.finished()) return;
    AttemptAccess::state(attempt)->pending_io = self;
    attempt.slot().assign([self](asio::cancellation_type) { self->on_signal(); });
  }

  bool look() override {
    connect();
    if (const auto connector = connector_; connector && !connector->look()) return false;
    for (std::size_t reads = 0; reads < max_reads_at_deadline; ++reads) {
      if (!connection_ || connection_->awaits_room() || !receive()) break;
    }
    return !dial_pending_ && (!connection_ || !connection_->awaits_room());
  }

 private:
  using Action = Step::Action;
  using Kind = NetworkEventKind;
  using Phase = ConnectionPhase;

  /// Enough for all that a socket's buffer has taken in, and little enough to end a flood.
  static constexpr std::size_t max_reads_at_deadline = 64;
  /// Reading pauses while this much that the peer provoked, such as acknowledgements, is unsent.
  static constexpr std::size_t max_replies_queued = 262'144;

  template <class Work>
  static void resume(const std::weak_ptr<NetworkAttempt>& weak, Work work) {
    const auto self = weak.lock();
    if (!self || self->attempt_.finished()) return;
    const AbandonOnUnwind guard{self->attempt_};
    work(*self);
  }

  /// A handler that calls `next`, unless this connection has gone by then.
  Callback<> continuation(void (NetworkAttempt::*next)()) {
    return
        [weak = weak_from_this(), hang_ups = hang_ups_, next, guard = AbandonOnUnwind{attempt_}] {
          resume(weak, [&](NetworkAttempt& self) {
            if (hang_ups == self.hang_ups_) (self.*next)();
          });
        };
  }

  Step ask(Kind kind, NetworkEvent&& event) {
    event.now = attempt_.now();
    event.timeout = attempt_.timeout();
    if (event.timeout != no_deadline) event.time_left = attempt_.deadline() - event.now;
    Step step = conversation_->tell(kind, event);
    // No conversation can blame the target for our own trouble.
    if (event.fault && event.fault->status == Status::unknown &&
        step.result.status == Status::failure) {
      step.result = *event.fault;
    }
    return step;
  }

  /// True if the connection is still the same afterwards.
  bool tell(Kind kind, NetworkEvent&& event) {
    const std::uint32_t hang_ups = hang_ups_;
    Step step = ask(kind, std::move(event));
    take(step);
    return hang_ups == hang_ups_;
  }

  void take(Step& step) {
    if (step.timer) set_timer(*step.timer);
    switch (step.action) {
      case Action::read:
        return;
      case Action::send:
        if (!connection_ || connection_->is_handshaking())
          return refuse("send before it is connected");
        if (step.awaited) note_move();
        if (step.bytes.empty()) return;
        owes_on_sent_ = true;
        return connection_->send(std::move(step.bytes));
      case Action::start_tls:
        if (!connection_ || connection_->tls() != nullptr || !step.tls) {
          return refuse("start TLS without settings, or a connection in clear text");
        }
        return start_tls(*TlsSlotAccess::provider(step.tls), step.alpn);
      case Action::dial:
        return dial(step);
      case Action::close:
        return hang_up();
      case Action::finish:
        return finish(std::move(step.result));
    }
  }

  void refuse(std::string_view what) {
    finish(no_verdict(Reason::invalid_setup, {"the conversation asked to ", what}));
  }

  void set_timer(Duration length) {
    const std::uint32_t number = ++timers_set_;
    const TimePoint time = later(attempt_.now(), length);
    if (time >= attempt_.deadline()) return;
    if (!timer_) timer_.emplace(attempt_.get_executor());
    timer_->expires_at(time);
    timer_->async_wait(Callback<AsioErrorCode>{[weak = weak_from_this(), number](AsioErrorCode) {
      // Its number tells this wait from one that has replaced it.
      resume(weak, [number](NetworkAttempt& self) {
        if (number == self.timers_set_ && self.tell(Kind::timer, {})) self.carry_on();
      });
    }});
  }

  void dial(Step& step) {
    hang_up();
    route_ = step.destination ? prepared_route_->redirected(*step.destination) : prepared_route_;
    if (route_->insists_on_tls && !route_->tls)
      return refuse("dial in clear text, though `tls` is set");
    alpn_ = std::move(step.alpn);
    address_ = {};
    dial_pending_ = true;
    if (!std::exchange(has_dialled_, true)) return connect();
    // A dial can end inline, and lead to the next: the loop must get a turn in between.
    post_to(attempt_.get_executor(), continuation(&NetworkAttempt::connect));
  }

  void connect() {
    if (!std::exchange(dial_pending_, false)) return;
    const auto connector =
        std::make_shared<Connector>(attempt_, route_, [weak = weak_from_this()](Dialed&& outcome) {
          if (const auto self = weak.lock()) self->on_dialed(outcome);
        });
    connector_ = connector;
    connector->start();
  }

  void on_dialed(Dialed& outcome) {
    if (!outcome) return on_closed(outcome.error());
    address_ = connector_->address();
    stop_connecting();
    const std::uint32_t hang_ups = hang_ups_;
    connection_.emplace(std::move(*outcome), route_->close_by_reset);
    route_->tls ? start_tls(*route_->tls, alpn_) : on_connected();
    if (hang_ups == hang_ups_) carry_on();
  }

  void start_tls(const TlsProvider& tls, std::string_view alpn) {
    enter(Phase::handshaking);
    auto session =
        tls.open(attempt_.get_executor(), {route_->host, route_->port, route_->unix_path(), alpn});
    if (!session) return on_closed(session.error());
    if (connection_) connection_->start_tls(std::move(*session));
  }

  void on_connected() {
    note_move();
    enter(Phase::awaiting_reply);
    const TlsSession* const tls = connection_ ? connection_->tls() : nullptr;
    if (tls != nullptr && !tls_warning_) tls_warning_ = tls->warning();
    tell(Kind::connected,
         {.encrypted = tls != nullptr, .alpn = tls != nullptr ? tls->protocol() : ""});
  }

  void on_closed(std::optional<Result> fault) {
    hang_up();
    Step step = ask(Kind::closed, {.fault = fault});
    if (step.action != Action::read) return take(step);
    finish(
        fault ? std::move(*fault)
              : target_fault(Reason::connection_lost, {route_->shown(), " closed the connection"}));
  }

  void on_signal() {
    if (attempt_.finished()) return hang_up();
    const char* const cause =
        phases_.phase() == Phase::handshaking ? "TLS handshake timeout" : "i/o timeout";
    Result overdue = connector_ ? connector_->overdue() : target_fault(Reason::timeout, {cause});
    Step step = ask(Kind::deadline, {.fault = overdue});
    finish(std::move(step.action == Action::finish ? step.result : overdue));
  }

  void on_readable() {
    awaiting_input_ = false;
    if (!receive()) carry_on();
  }

  /// Reads once, and acts on it. False if there was nothing.
  bool receive() {
    if (!connection_) return false;
    const std::uint32_t hang_ups = hang_ups_;
    const std::size_t unsent = connection_->unsent();
    Connection::Input input;
    if (!connection_->read(input)) return false;
    if (input.completes_handshake) on_connected();
    if (hang_ups == hang_ups_ && !input.bytes.empty()) {
      enter(Phase::reading);
      tell(Kind::data, {.bytes = input.bytes});
    }
    if (hang_ups == hang_ups_ && input.ended) on_closed(std::move(input.fault));
    if (hang_ups != hang_ups_ || !connection_) return true;
    replies_queued_ += connection_->unsent() - unsent;
    carry_on();
    return true;
  }

  /// Writes what is queued, then waits for whatever can come next.
  void carry_on() {
    const bool writes = connection_ && connection_->unsent() != 0 && !connection_->awaits_room();
    if ((writes && !write(*connection_)) || !connection_) return;
    if (auto fault = connection_->fatal_fault()) return on_closed(std::move(fault));
    if (awaiting_input_ || replies_queued_ > max_replies_queued) return;
    awaiting_input_ = true;
    is_waiting(connection_->await_input(attempt_.get_executor(), writes,
                                        continuation(&NetworkAttempt::on_readable)));
  }

  /// True if the connection is still the same afterwards.
  bool write(Connection& connection) {
    if (connection.is_handshaking() || connection.awaits_room()) note_move();
    const Connection::Written written = connection.write();
    if (written != Connection::Written::part) replies_queued_ = 0;
    const bool tells = written == Connection::Written::all && std::exchange(owes_on_sent_, false);
    if (tells && !tell(Kind::sent, {})) return false;
    // What `on_sent` has added waits too, so that a conversation cannot keep the executor.
    return connection.unsent() == 0 ||
           is_waiting(connection.await_room(attempt_.get_executor(),
                                            continuation(&NetworkAttempt::on_room)));
  }

  void on_room() {
    if (connection_ && write(*connection_)) carry_on();
  }

  bool is_waiting(int error) {
    if (error != 0) on_closed(no_verdict(Reason::out_of_resources, {error_text(error)}));
    return error == 0;
  }

  void note_move() const noexcept { AttemptAccess::state(attempt_)->note_move(); }

  void enter(Phase next) {
    if (phases_.phase() != next) phases_.enter(next, attempt_.now());
  }

  void stop_connecting() noexcept {
    if (const auto connector = std::exchange(connector_, nullptr))
      connector->add_timings(phases_.timings());
  }

  void hang_up() {
    enter(Phase::idle);
    ++hang_ups_;
    stop_connecting();
    if (connection_) connection_->say_goodbye();
    connection_.reset();
    replies_queued_ = 0;
    awaiting_input_ = dial_pending_ = owes_on_sent_ = false;
  }

  /// Gives the result, with the timings, and with TLS's warning in place of a success.
  void finish(Result&& result) {
    hang_up();
    if (tls_warning_ && result.status == Status::success) {
      result.status = tls_warning_->status;
      result.reason = tls_warning_->reason;
      result.message = tls_warning_->message;
    }
    result.timings = phases_.timings();
    result.address = address_;
    attempt_.finish(std::move(result));
  }

  Attempt attempt_;
  std::shared_ptr<const Route> prepared_route_;
  std::shared_ptr<const Route> route_;
  std::unique_ptr<AnyConversation> conversation_;
  std::string alpn_;
  std::shared_ptr<Connector> connector_;
  std::optional<Connection> connection_;
  std::optional<Timer> timer_;
  std::optional<Result> tls_warning_;
  PhaseTimer phases_;
  PeerAddress address_;
  std::size_t replies_queued_ = 0;
  /// Lets the rest of a function know when its connection has gone.
  std::uint32_t hang_ups_ = 0;
  std::uint32_t timers_set_ = 0;
  bool awaiting_input_ = false;
  bool has_dialled_ = false;
  bool dial_pending_ = false;
  bool owes_on_sent_ = false;
};

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE
