#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <probekit/detail/grpc/back_off.hpp>
#include <probekit/detail/grpc/call.hpp>
#include <probekit/detail/io/route.hpp>
#include <probekit/detail/net/network_attempt.hpp>
#include <probekit/detail/secrets.hpp>
#include <probekit/detail/text.hpp>
#include <probekit/header.hpp>
#include <probekit/result.hpp>
#include <probekit/strategy.hpp>
#include <probekit/substitution.hpp>
#include <probekit/timer.hpp>

namespace probekit::detail {

struct GrpcPlan {
  Route route;
  grpc::Request request;
  bool sends_secret = false;
};

class GrpcAttempt final : public NetworkAttempt {
 public:
  GrpcAttempt(Attempt attempt, std::shared_ptr<const GrpcPlan> plan) noexcept
      : NetworkAttempt(std::move(attempt)), plan_(std::move(plan)) {}

 private:
  void on_start() override { connect(); }

  void connect() {
    call_.reset();
    ++alarm_;
    if (time_left() > grpc::dial_timeout) connect_after(grpc::dial_timeout);
    dial({plan_, &plan_->route}, "\x02h2");
  }

  void on_connected(std::string_view protocol) override {
    if (plan_->route.tls && protocol != "h2") {
      return on_dial_failed(
          Result::failure(Reason::tls, "tls: the server did not choose HTTP/2 by ALPN"));
    }
    send(call_.emplace().start(plan_->request, time_left()));
    proceed(*call_);
  }

  void on_data(std::string_view bytes) override {
    if (!call_) return;
    send(call_->receive(bytes));
    proceed(*call_);
  }

  void on_closed(std::optional<Result> fault) override {
    Result cause = std::move(fault).value_or(Result::failure(Reason::connection_lost, "EOF"));
    if (cause.status == Status::unknown) return finish(std::move(cause));
    // A proxy whose server is not up yet hangs up in mid-handshake, which is worth another dial.
    if (cause.message == "EOF") cause.reason = Reason::connection_lost;
    if (!call_ || !call_->connected()) return on_dial_failed(std::move(cause));
    call_->closed(cause.reason, cause.message);
    proceed(*call_);
  }

  Result on_deadline(Result overdue) override {
    if (overdue.status == Status::unknown) return overdue;
    const Duration timeout = attempt().timeout();
    if (resent_ || connected()) {
      return Result::failure(Reason::timeout, grpc::rpc_timeout_message(timeout));
    }
    std::string message = "timeout: failed to connect service " + quote(plan_->route.shown()) +
                          " within " + format_duration(timeout) + ": context deadline exceeded";
    if (!last_fault_) return Result::failure(Reason::timeout, std::move(message));
    return Result::failure(last_fault_->reason, message + " (" + last_fault_->message + ")");
  }

  void proceed(const grpc::Call& call) {
    const auto& outcome = call.outcome();
    if (!outcome) return;
    if (!call.connected() && outcome->reason != Reason::out_of_resources) {
      return on_dial_failed(Result::failure(outcome->reason, outcome->description));
    }
    if (call.unprocessed() && !std::exchange(resent_, true)) return connect();
    conclude(*outcome);
  }

  void on_dial_failed(Result fault) {
    // Dialling again would not mend these, and would only hide them until the deadline.
    if (fault.reason == Reason::tls || fault.reason == Reason::plaintext_reply) {
      fault.message = "error: failed to connect service at " + quote(plan_->route.shown()) + ": " +
                      fault.message;
      return finish(std::move(fault));
    }
    // grpc-go waits for a server only before the call's first try.
    if (resent_) {
      return conclude(
          {grpc::Code::unavailable, fault.reason, "connection error: " + fault.message});
    }
    hang_up();
    call_.reset();
    last_fault_ = std::move(fault);
    const auto noise = static_cast<std::uint64_t>(attempt().now().time_since_epoch().count());
    connect_after(back_off_.next(noise));
  }

  /// Replaces any earlier such wish. A connection that has been made by then is left alone.
  void connect_after(Duration pause) {
    const std::uint32_t alarm = ++alarm_;
    if (pause >= time_left()) return;
    if (!timer_) timer_.emplace(attempt().get_executor());
    timer_->expires_after(pause);
    timer_->async_wait([this, weak = weak_from_this(), alarm](asio::error_code error) {
      if (error) return;
      resume(weak, [this, alarm](NetworkAttempt& /*self*/) {
        if (alarm == alarm_ && !connected()) connect();
      });
    });
  }

  void conclude(grpc::Outcome outcome) {
    if (time_left() <= Duration::zero()) outcome = grpc::past_deadline(std::move(outcome));
    std::string words;
    if (plan_->sends_secret && outcome.may_quote_server()) {
      words = std::exchange(outcome.description, withheld);
    }
    Result result = grpc::verdict(outcome, attempt().timeout());
    result.output = std::move(words);
    finish(std::move(result));
  }

  bool connected() const { return call_ && call_->connected(); }

  Duration time_left() const {
    return attempt().timeout() == no_deadline ? no_deadline
                                              : attempt().deadline() - attempt().now();
  }

  std::shared_ptr<const GrpcPlan> plan_;
  std::optional<grpc::Call> call_;
  std::optional<Timer> timer_;
  std::optional<Result> last_fault_;
  grpc::BackOff back_off_;
  /// Tells the current wait from one that expired just before it was replaced.
  std::uint32_t alarm_ = 0;
  bool resent_ = false;
};

inline std::string grpc_authority(const Route& route) {
  if (route.port == 0) return "localhost";
  // An IPv6 zone means nothing to the server.
  return join_host_port(route.host.substr(0, route.host.find('%')), std::to_string(route.port));
}

inline PreparedCheck prepare_grpc(const Setup& setup, Expected<Route, Result> route,
                                  std::string_view service, const std::vector<Header>& metadata) {
  if (!route) return unworkable(setup, route.error());
  Substitution substitution{setup.target};
  const std::string name = substitution.value(service);
  std::vector<Header> entries = metadata;
  for (Header& entry : entries) entry.value = substitution.value(entry.value);
  if (const auto& error = substitution.error()) return unworkable(setup, *error);

  auto request = grpc::make_request(grpc_authority(*route), name, std::move(entries));
  if (!request)
    return unworkable(setup, Result::unknown(Reason::invalid_setup, request.error().message));
  request->secure = route->tls != nullptr;
  const auto secret = [&](std::string_view text) { return holds_secret(text, setup.target); };
  const bool sends_secret = route->is_secret() || secret(service) ||
                            std::ranges::any_of(metadata, secret, &Header::value);
  auto plan = std::make_shared<const GrpcPlan>(
      GrpcPlan{std::move(*route), std::move(*request), sends_secret});
  return [plan = std::move(plan)](const Attempt& attempt) {
    NetworkAttempt::launch<GrpcAttempt>(attempt, plan);
  };
}

}  // namespace probekit::detail
