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

#include <probekit/detail/asio.hpp>
#include <probekit/detail/callback.hpp>
#include <probekit/detail/io/address.hpp>
#include <probekit/detail/io/lookup.hpp>
#include <probekit/detail/io/pollable.hpp>
#include <probekit/detail/io/route.hpp>
#include <probekit/detail/io/socket_calls.hpp>
#include <probekit/dialer.hpp>
#include <probekit/strategy.hpp>
#include <probekit/timer.hpp>

namespace probekit::detail {

/// How long an address may stall before the next is tried beside it: RFC 8305's advice.
inline constexpr Duration address_head_start = std::chrono::milliseconds{250};

/// The most addresses of one name that are tried.
inline constexpr std::size_t max_addresses = 64;

/// Turns a route into a connected socket: looks the name up, then races its addresses. Pending
/// work holds it weakly, so its owner cancels everything by letting go.
class Connector : public std::enable_shared_from_this<Connector> {
 public:
  using Outcome = Expected<Pollable, Result>;

  Connector(Attempt attempt, std::shared_ptr<const Route> route, Callback<Outcome> done)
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
      return on_resolved(Result::failure(Reason::name_not_found, "no such host"));
    }
    const Addresses fixed = fixed_addresses(route_->host);
    if (!fixed.empty()) return connect_to(fixed);

    const Executor& executor = attempt_.get_executor();
    const int error = lookup_.emplace(executor, route_->host)
                          .start(executor, [weak = weak_from_this()](const LookupResult& result) {
                            resume(weak, [&](Connector& self) { self.on_resolved(result); });
                          });
    if (error != 0) on_resolved(Result::unknown(Reason::out_of_resources, error_text(error)));
  }

  /// What to report if the deadline comes now.
  Result overdue() const {
    if (lookup_ && !lookup_->is_resolving()) {
      return in_lookup(Result::unknown(Reason::out_of_resources, "it did not get its turn"));
    }
    if (lookup_) return in_lookup(Result::failure(Reason::timeout, "i/o timeout"));
    if (fault_ && fault_->status == Status::unknown) return in_dial(*fault_);
    return in_dial(Result::failure(Reason::timeout, "i/o timeout"));
  }

  void add_timings(Timings& timings) const noexcept {
    const TimePoint now = attempt_.now();
    timings.lookup += (lookup_ ? now : resolved_) - started_;
    if (!lookup_) timings.connect += now - resolved_;
  }

 private:
  struct Candidate {
    Endpoint endpoint{};
    Pollable direct{};
    std::shared_ptr<Socket> dialed{};
  };

  template <class Step>
  static void resume(const std::weak_ptr<Connector>& weak, Step step) {
    const auto self = weak.lock();
    if (!self || !self->done_) return;
    const Attempt unknown_if_thrown = self->attempt_;
    step(*self);
  }

  Result in_dial(Result fault) const {
    const char* const network = route_->unix_path().empty() ? "dial tcp " : "dial unix ";
    fault.message = network + route_->shown() + ": " + fault.message;
    return fault;
  }

  Result in_lookup(Result fault) const {
    const std::string name = route_->is_secret() ? route_->shown() : route_->host;
    fault.message = "dial tcp: lookup " + name + ": " + fault.message;
    return fault;
  }

  void on_resolved(const LookupResult& result) {
    lookup_.reset();
    resolved_ = attempt_.now();
    if (!result) return conclude(in_lookup(result.error()));
    connect_to(*result);
  }

  void connect_to_path(std::string_view path) {
    const auto endpoint = unix_endpoint(path);
    if (!endpoint)
      return conclude(in_dial(Result::unknown(Reason::invalid_setup, "path too long")));
    candidates_.push_back({.endpoint = *endpoint});
    try_next();
  }

  void connect_to(const Addresses& addresses) {
    for (const auto& address : addresses) {
      if (!belongs_to(address, route_->family) || candidates_.size() == max_addresses) continue;
      candidates_.push_back({.endpoint = asio::ip::tcp::endpoint{address, route_->port}});
    }
    if (candidates_.empty()) {
      return conclude(
          in_dial(Result::failure(Reason::name_not_found, "no suitable address found")));
    }
    try_next();
  }

  void try_next() {
    if (next_ == candidates_.size()) return;
    const std::size_t index = next_++;
    if (next_ < candidates_.size()) schedule_next();
    if (route_->extras && route_->extras->dialer) return dial_through_user(index);

    Candidate& candidate = candidates_[index];
    Descriptor socket;
    int error = open_socket(candidate.endpoint.protocol().family(), SOCK_STREAM, socket);
    if (error == 0) error = advance_connect(socket.get(), candidate.endpoint);
    candidate.direct = Pollable{std::move(socket)};
    // A target on this machine has usually answered before connect returns, so ask again at once.
    if (error == EINPROGRESS) return poll(index);
    settle(index, error);
  }

  /// Under a short deadline the head start shrinks, so that every address gets its turn.
  void schedule_next() {
    const auto shares = static_cast<Duration::rep>(candidates_.size() - next_ + 1);
    if (!head_start_) head_start_.emplace(attempt_.get_executor());
    head_start_->expires_after(
        std::min(address_head_start, (attempt_.deadline() - attempt_.now()) / shares));
    head_start_->async_wait([weak = weak_from_this()](asio::error_code error) {
      if (!error) resume(weak, [](Connector& self) { self.try_next(); });
    });
  }

  void poll(std::size_t index) {
    Candidate& candidate = candidates_[index];
    int error = advance_connect(candidate.direct.get(), candidate.endpoint);
    if (error == EINPROGRESS) {
      error =
          candidate.direct.wait(attempt_.get_executor(), Pollable::writable,
                                [weak = weak_from_this(), index, unknown_if_dropped = attempt_] {
                                  resume(weak, [index](Connector& self) { self.poll(index); });
                                });
      if (error == 0) return;
    }
    settle(index, error);
  }

  void dial_through_user(std::size_t index) {
    const auto socket = std::make_shared<Socket>(attempt_.get_executor());
    candidates_[index].dialed = socket;
    route_->extras->dialer(*socket, candidates_[index].endpoint,
                           [weak = weak_from_this(), index, socket](asio::error_code error) {
                             resume(weak, [&](Connector& self) { self.on_dialed(index, error); });
                           });
  }

  void on_dialed(std::size_t index, asio::error_code error) {
    Candidate& candidate = candidates_[index];
    const auto socket = std::exchange(candidate.dialed, nullptr);
    if (!socket) return;
    asio::error_code closed;
    candidate.direct = Pollable{Descriptor{socket->release(closed)}};
    if (!error && closed) {
      return reject(index, Result::unknown(Reason::agent_error, "the dialer gave no socket"));
    }
    const bool is_errno = error.category() == asio::system_category() ||
                          error.category() == std::system_category() ||
                          error.category() == std::generic_category();
    if (!error || is_errno) return settle(index, error.value());
    reject(index, Result::failure(Reason::unreachable, error.message()));
  }

  void settle(std::size_t index, int error) {
    Candidate& candidate = candidates_[index];
    if (error == 0 && is_connected_to_itself(candidate.direct.get(), candidate.endpoint)) {
      // Or its TIME_WAIT would keep the target from binding the port.
      reset_at_close(candidate.direct.get());
      error = ECONNREFUSED;
    }
    if (error != 0) return reject(index, connect_fault(error, candidate.endpoint));
    conclude(Pollable{candidate.direct.release()});
  }

  /// The first fault is reported, as by the kubelet, unless one was ours: that address might
  /// have answered.
  void reject(std::size_t index, Result fault) {
    candidates_[index].direct.close();
    if (!fault_ || fault.status == Status::unknown) fault_ = std::move(fault);
    if (++rejected_ == candidates_.size()) return conclude(in_dial(*fault_));
    try_next();
  }

  void conclude(Outcome outcome) {
    close_all();
    const Callback<Outcome> done = std::move(done_);
    done(std::move(outcome));
  }

  void close_all() noexcept {
    head_start_.reset();
    for (Candidate& candidate : candidates_) {
      candidate.direct.close();
      asio::error_code ignored;
      if (candidate.dialed) candidate.dialed->close(ignored);
    }
  }

  Attempt attempt_;
  std::shared_ptr<const Route> route_;
  Callback<Outcome> done_;
  std::optional<Lookup> lookup_;
  std::vector<Candidate> candidates_;
  std::optional<Timer> head_start_;
  std::optional<Result> fault_;
  std::size_t next_ = 0;
  std::size_t rejected_ = 0;
  TimePoint started_;
  TimePoint resolved_;
};

}  // namespace probekit::detail
