#pragma once

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <probekit/detail/async/asio.hpp>
#include <probekit/detail/net/address.hpp>
#include <probekit/detail/net/any_dialer.hpp>
#include <probekit/detail/net/lookup.hpp>
#include <probekit/detail/net/route.hpp>
#include <probekit/detail/net/socket_calls.hpp>
#include <probekit/detail/os/pollable.hpp>
#include <probekit/detail/settings/faults.hpp>
#include <probekit/detail/util/callback.hpp>
#include <probekit/dialer.hpp>
#include <probekit/strategy.hpp>
#include <probekit/timer.hpp>

namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE {

/// How long an address may stall before the next is tried beside it: RFC 8305's advice.
inline constexpr Duration address_head_start = std::chrono::milliseconds{250};

/// The most addresses of one name that are tried.
inline constexpr std::size_t max_addresses = 64;

/// Turns a route into a connected socket: looks the name up, then races its addresses. Pending
/// work holds it weakly, so its owner cancels everything by letting go.
class Connector : public std::enable_shared_from_this<Connector> {
 public:
  Connector(Attempt attempt, std::shared_ptr<const Route> route, Callback<Dialed> done)
      : attempt_(std::move(attempt)), route_(std::move(route)), done_(std::move(done)) {}

  Connector(const Connector&) = delete;
  Connector& operator=(const Connector&) = delete;
  ~Connector() { close_all(); }

  /// `done` comes once, perhaps inline. The caller holds a reference for the length of the call.
  void start() {
    started_ = resolved_ = attempt_.now();
    const std::string_view path = route_->unix_path();
    if (!path.empty()) return connect_to_path(path);
    if (route_->host.empty() || route_->host.find('\0') != std::string::npos) {
      return conclude(in_lookup(target_fault(Reason::name_not_found, {"no such host"})));
    }
    const Addresses fixed = fixed_addresses(route_->host);
    if (!fixed.empty()) return connect_to(fixed);
    look_up();
  }

  /// What to report if the deadline comes now.
  Result overdue() const {
    if (lookup_ && !lookup_->is_running()) {
      return in_lookup(no_verdict(Reason::out_of_resources, {"it did not get its turn"}));
    }
    if (lookup_) return in_lookup(target_fault(Reason::timeout, {"i/o timeout"}));
    if (fault_ && fault_->status == Status::unknown) return in_dial(*fault_);
    return in_dial(target_fault(Reason::timeout, {"i/o timeout"}));
  }

  /// Asks the kernel how the connections are going. True if it is they that we wait for. The caller
  /// holds a reference for the length of the call.
  bool look() {
    if (lookup_ || (route_->extras && route_->extras->dialer)) return false;
    for (std::size_t index = 0; index < next_ && done_; ++index) {
      Candidate& candidate = candidates_[index];
      if (!candidate.socket) continue;
      const int error = advance_connect(candidate.socket.get(), candidate.endpoint);
      if (error != EINPROGRESS) settle(index, error);
    }
    return true;
  }

  /// The address that took the connection, once one has.
  PeerAddress address() const {
    if (!route_->unix_path().empty() || route_->is_secret()) return {};
    const Endpoint& endpoint = candidates_[connected_].endpoint;
    return IpAddress{endpoint.data(), endpoint.size()}.shown();
  }

  void add_timings(Timings& timings) const noexcept {
    const TimePoint now = attempt_.now();
    timings.lookup += (lookup_ ? now : resolved_) - started_;
    if (!lookup_) timings.connect += now - resolved_;
  }

 private:
  struct Candidate {
    Endpoint endpoint{};
    Pollable socket{};
    /// Stops a user's dialer.
    Callback<> cancel{};
  };

  template <class Step>
  static void resume(const std::weak_ptr<Connector>& weak, Step step) {
    const auto self = weak.lock();
    if (!self || !self->done_) return;
    const AbandonOnUnwind guard{self->attempt_};
    step(*self);
  }

  Result in_dial(const Result& fault) const {
    const char* const network = route_->unix_path().empty() ? "dial tcp " : "dial unix ";
    return {.status = fault.status,
            .reason = fault.reason,
            .message = concat({network, route_->shown(), ": ", fault.message})};
  }

  Result in_lookup(const Result& fault) const {
    const std::string_view name = route_->is_secret() ? route_->extras->shown : route_->host;
    return {.status = fault.status,
            .reason = fault.reason,
            .message = concat({lookup_fault_prefix, name, ": ", fault.message})};
  }

  void look_up() {
    const Executor& executor = attempt_.get_executor();
    const int error =
        lookup_.emplace(executor, route_->host, service_of<LookupService>(executor).resolver)
            .start([weak = weak_from_this()](const LookupResult& result) {
              resume(weak, [&](Connector& self) { self.on_resolved(result); });
            });
    if (error != 0) on_resolved(no_verdict(Reason::out_of_resources, {error_text(error)}));
  }

  void on_resolved(const LookupResult& result) {
    lookup_.reset();
    resolved_ = attempt_.now();
    if (!result) return conclude(in_lookup(result.error()));
    connect_to(*result);
  }

  void connect_to_path(std::string_view path) {
    if (!has_abstract_sockets && path.starts_with('@')) {
      return conclude(in_dial(no_verdict(Reason::invalid_setup, {"abstract sockets need Linux"})));
    }
    candidates_ = std::vector<Candidate>(1);
    if (!set_unix_path(candidates_[count_++].endpoint, path)) {
      return conclude(in_dial(no_verdict(Reason::invalid_setup, {"path too long"})));
    }
    try_next();
  }

  void connect_to(const Addresses& addresses) {
    candidates_ = std::vector<Candidate>((std::min)(addresses.size(), max_addresses));
    for (const auto& address : addresses) {
      if (!address.belongs_to(route_->family) || count_ == max_addresses) continue;
      candidates_[count_++].endpoint = address.with_port(route_->port);
    }
    if (count_ == 0) {
      return conclude(in_dial(target_fault(Reason::name_not_found, {"no suitable address found"})));
    }
    try_next();
  }

  void try_next() {
    if (next_ == count_) return;
    AttemptAccess::state(attempt_)->note_move();
    const std::size_t index = next_++;
    if (next_ < count_) schedule_next();
    if (route_->extras && route_->extras->dialer) return dial_through_user(index);

    Candidate& candidate = candidates_[index];
    Descriptor socket;
    int error = open_socket(candidate.endpoint.protocol().family(), SOCK_STREAM, socket);
    if (error == 0) error = start_connect(socket.get(), candidate.endpoint);
    candidate.socket.reset(std::move(socket));
    // A target on this machine has usually answered before connect returns, so ask again at once.
    if (error == EINPROGRESS) return poll(index);
    settle(index, error);
  }

  /// Under a short deadline the head start shrinks, so that every address gets its turn.
  void schedule_next() {
    const auto shares = static_cast<Duration::rep>(count_ - next_ + 1);
    if (!head_start_) head_start_.emplace(attempt_.get_executor());
    head_start_->expires_after(
        (std::min)(address_head_start, (attempt_.deadline() - attempt_.now()) / shares));
    head_start_->async_wait(Callback<AsioErrorCode>{[weak = weak_from_this()](AsioErrorCode error) {
      if (!error) resume(weak, [](Connector& self) { self.try_next(); });
    }});
  }

  void poll(std::size_t index) {
    Candidate& candidate = candidates_[index];
    if (!candidate.socket) return;  // `look` has settled it.
    int error = advance_connect(candidate.socket.get(), candidate.endpoint);
    if (error == EINPROGRESS) {
      error = candidate.socket.wait(
          attempt_.get_executor(), Pollable::connected,
          [weak = weak_from_this(), index, guard = AbandonOnUnwind{attempt_}] {
            resume(weak, [index](Connector& self) { self.poll(index); });
          });
      if (error == 0) return;
    }
    settle(index, error);
  }

  void dial_through_user(std::size_t index) {
    Candidate& candidate = candidates_[index];
    route_->extras->dialer->dial(
        attempt_.get_executor(), candidate.endpoint, candidate.cancel,
        [weak = weak_from_this(), index, guard = AbandonOnUnwind{attempt_}](Dialed&& dialed) {
          resume(weak, [&](Connector& self) { self.on_dialed(index, dialed); });
        });
  }

  void on_dialed(std::size_t index, Dialed& dialed) {
    if (!dialed) return reject(index, dialed.error());
    adopt_socket(dialed->get());
    candidates_[index].socket.reset(std::move(*dialed));
    settle(index, 0);
  }

  void settle(std::size_t index, int error) {
    Candidate& candidate = candidates_[index];
    if (error == 0 && is_connected_to_itself(candidate.socket.get(), candidate.endpoint)) {
      // Or its TIME_WAIT would keep the target from binding the port.
      reset_at_close(candidate.socket.get());
      error = ECONNREFUSED;
    }
    if (error != 0) return reject(index, connect_fault(error, candidate.endpoint));
    connected_ = index;
    conclude(candidate.socket.release());
  }

  /// The first fault is reported, as by the kubelet, unless one was ours: that address might
  /// have answered.
  void reject(std::size_t index, const Result& fault) {
    candidates_[index].socket.close();
    if (!fault_ || fault.status == Status::unknown) fault_.emplace(fault);
    if (++rejected_ == count_) return conclude(in_dial(*fault_));
    try_next();
  }

  void conclude(Dialed&& outcome) {
    close_all();
    const Callback<Dialed> done = std::move(done_);
    done(std::move(outcome));
  }

  void close_all() noexcept {
    head_start_.reset();
    for (Candidate& candidate : candidates_) {
      candidate.socket.close();
      if (candidate.cancel) candidate.cancel();
    }
  }

  Attempt attempt_;
  std::shared_ptr<const Route> route_;
  Callback<Dialed> done_;
  std::optional<Lookup> lookup_;
  /// Sized once, so that they never move. The first `count_` are in use.
  std::vector<Candidate> candidates_;
  std::optional<Timer> head_start_;
  std::optional<Result> fault_;
  std::size_t count_ = 0;
  std::size_t next_ = 0;
  std::size_t rejected_ = 0;
  std::size_t connected_ = 0;
  TimePoint started_;
  TimePoint resolved_;
};

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE
