#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <probekit/conversation.hpp>
#include <probekit/detail/grpc/back_off.hpp>
#include <probekit/detail/grpc/call.hpp>
#include <probekit/detail/grpc/watch.hpp>
#include <probekit/detail/net/route.hpp>
#include <probekit/detail/settings/faults.hpp>
#include <probekit/detail/settings/secrets.hpp>
#include <probekit/detail/util/text.hpp>
#include <probekit/header.hpp>
#include <probekit/result.hpp>
#include <probekit/strategy.hpp>
#include <probekit/substitution.hpp>

namespace probekit::detail::grpc::inline PROBEKIT_ASIO_NAMESPACE {

class Exchange;

struct Plan {
  std::string server;
  Request request;
  bool sends_secret = false;
  bool watches = false;

  Exchange operator()() const;
};

/// Why a server that began with `greeting` did not take up HTTP/2 in clear text. Most TLS servers
/// hang up without a word, so there is no being sure.
inline std::string clear_text_advice(std::string_view greeting) {
  if (greeting.starts_with("\x15\x03"))
    return "the server expects TLS, and the probe is in clear text";
  if (greeting == "HTTP/")
    return "the server answered in HTTP/1; it is not gRPC, or it expects TLS";
  return greeting.empty() ? "the server hung up on a clear-text probe; it may expect TLS" : "";
}

/// The conversation of `Grpc`: it dials as grpc-go does, and makes one call for each attempt.
class Exchange {
 public:
  explicit Exchange(const Plan& plan) noexcept : plan_(&plan) {}

  NetworkStep on_start(const NetworkEvent& /*event*/) { return connect(); }

  /// A connection that has been made by now is left alone.
  NetworkStep on_timer(const NetworkEvent& /*event*/) {
    return connected() ? NetworkStep::read() : connect();
  }

  NetworkStep on_connected(const NetworkEvent& event) {
    if (event.encrypted && event.alpn != "h2") {
      return on_dial_failed(
          event, Result::failure(Reason::tls, "tls: the server did not choose HTTP/2 by ALPN"));
    }
    session_ = std::make_shared<h2::Session>();
    return check(event);
  }

  NetworkStep on_reused(const NetworkEvent& event) {
    reused_ = true;
    resent_ = false;
    last_fault_.reset();
    back_off_ = {};
    NetworkStep step = check(event);
    step.awaited = true;
    return step;
  }

  NetworkStep on_idle(const NetworkEvent& event) {
    session_->receive(event.bytes);
    std::string owed{session_->flush()};
    const auto health = watch_ ? watch_->take_health() : std::nullopt;
    // After a GOAWAY too, since a server that is stopping waits for our stream to end.
    const bool goes_on = session_->is_usable() && !(watch_ && watch_->was_lost());
    if (!health || (*health == serving) == passing_) {
      return goes_on ? NetworkStep::acknowledge(std::move(owed)) : NetworkStep::close();
    }
    passing_ = !passing_;
    Result result = verdict({.health = *health}, no_deadline);
    return goes_on ? NetworkStep::watch(std::move(result), std::move(owed))
                   : NetworkStep::finish(std::move(result));
  }

  NetworkStep on_data(const NetworkEvent& event) {
    append_capped(greeting_, event.bytes, std::string_view{"HTTP/"}.size());
    return call_ ? proceed(event, *call_, call_->receive(event.bytes)) : NetworkStep::read();
  }

  NetworkStep on_closed(const NetworkEvent& event) {
    Result cause = event.fault.value_or(Result::failure(Reason::connection_lost, "EOF"));
    if (cause.status == Status::unknown) return NetworkStep::finish(std::move(cause));
    // A proxy whose server is not up yet hangs up in mid-handshake, which is worth another dial.
    if (cause.message == "EOF") cause.reason = Reason::connection_lost;
    if (!call_ || !call_->connected()) return on_dial_failed(event, std::move(cause));
    if (reused_ && !call_->answered()) return connect();
    call_->closed(cause.reason, cause.message);
    return proceed(event, *call_, {});
  }

  NetworkStep on_deadline(const NetworkEvent& event) {
    if (resent_ || connected()) {
      return NetworkStep::finish(
          Result::failure(Reason::timeout, rpc_timeout_message(event.timeout)));
    }
    if (!last_fault_ && event.fault && is_lookup_fault(*event.fault)) {
      return NetworkStep::finish(target_fault(
          Reason::timeout, {"timeout: name lookup did not complete within ",
                            format_duration(event.timeout), ": ", event.fault->message}));
    }
    std::string message = "timeout: failed to connect service " + quote(plan_->server) +
                          " within " + format_duration(event.timeout) +
                          ": context deadline exceeded";
    if (last_fault_) message += " (" + last_fault_->message + ")";
    return NetworkStep::finish(
        Result::failure(last_fault_ ? last_fault_->reason : Reason::timeout, std::move(message)));
  }

 private:
  NetworkStep check(const NetworkEvent& event) {
    Call& call = call_.emplace(session_);
    return proceed(event, call, call.start(plan_->request, event.time_left));
  }

  void forget_connection() {
    call_.reset();
    greeting_.clear();
    watch_.reset();
    session_.reset();
    reused_ = false;
  }

  NetworkStep connect() {
    forget_connection();
    NetworkStep step = NetworkStep::dial({}, "h2");
    step.timer = dial_timeout;
    return step;
  }

  NetworkStep proceed(const NetworkEvent& event, const Call& call, std::string_view output) {
    const auto& outcome = call.outcome();
    if (!outcome)
      return output.empty() ? NetworkStep::read() : NetworkStep::acknowledge(std::string{output});
    if (!call.connected() && outcome->reason != Reason::out_of_resources) {
      return on_dial_failed(event, Result::failure(outcome->reason, outcome->description));
    }
    if (call.unprocessed() && (reused_ || !std::exchange(resent_, true))) return connect();
    return conclude(event, *outcome);
  }

  NetworkStep on_dial_failed(const NetworkEvent& event, Result fault) {
    // Dialling again would not mend these, and would only hide them until the deadline.
    if (fault.reason == Reason::tls || fault.reason == Reason::plaintext_reply) {
      fault.message =
          "error: failed to connect service at " + quote(plan_->server) + ": " + fault.message;
      return NetworkStep::finish(std::move(fault));
    }
    // grpc-go waits for a server only before the call's first try.
    if (resent_) {
      return conclude(event,
                      {Code::unavailable, fault.reason, "connection error: " + fault.message});
    }
    if (call_ && !plan_->request.secure) {
      if (const auto advice = clear_text_advice(greeting_); !advice.empty())
        fault.message += ": " + advice;
    }
    forget_connection();
    last_fault_ = std::move(fault);
    NetworkStep step = NetworkStep::close();
    step.timer = back_off_.next(static_cast<std::uint64_t>(event.now.time_since_epoch().count()));
    return step;
  }

  NetworkStep conclude(const NetworkEvent& event, Outcome outcome) {
    // A change that crossed the reply is at least as new: any later one is still to be announced.
    const auto health = watch_ ? watch_->take_health() : std::nullopt;
    if (health && outcome.code == Code::ok) outcome.health = *health;
    if (event.time_left <= Duration::zero()) outcome = past_deadline(std::move(outcome));
    std::string words;
    if (plan_->sends_secret && outcome.may_quote_server()) {
      words = std::exchange(outcome.description, withheld);
    }
    Result result = verdict(outcome, event.timeout);
    result.output_truncated = words.size() == max_output_size;
    result.output = std::move(words);
    // A service that is not there yet can be watched for.
    const bool answered = outcome.code == Code::ok || outcome.code == Code::not_found;
    return event.may_keep && answered ? keep(event, std::move(result))
                                      : NetworkStep::finish(std::move(result));
  }

  NetworkStep keep(const NetworkEvent& event, Result&& result) {
    call_.reset();
    std::string owed{session_->flush()};
    if (plan_->watches && event.may_watch && session_->is_usable()) {
      if (!watch_) watch_ = std::make_unique<Watch>();
      owed += watch_->open(session_, plan_->request);
    }
    if (!session_->is_usable()) return NetworkStep::finish(std::move(result));
    passing_ = static_cast<bool>(result);
    return watch_ && watch_->is_open() ? NetworkStep::watch(std::move(result), std::move(owed))
                                       : NetworkStep::keep(std::move(result), std::move(owed));
  }

  bool connected() const { return call_ && call_->connected(); }

  const Plan* plan_;
  std::shared_ptr<h2::Session> session_;
  std::optional<Call> call_;
  std::unique_ptr<Watch> watch_;
  std::optional<Result> last_fault_;
  /// The first few bytes from this connection.
  std::string greeting_;
  BackOff back_off_;
  bool resent_ = false;
  /// The connection is an earlier attempt's, so the server may have closed it while it was idle.
  bool reused_ = false;
  /// The latest verdict that was given on it.
  bool passing_ = false;
};

inline Exchange Plan::operator()() const { return Exchange{*this}; }

inline std::string authority_of(const NetworkDestination& to) {
  if (to.port == 0) return "localhost";
  // An IPv6 zone means nothing to the server.
  return join_host_port(to.host.substr(0, to.host.find('%')), std::to_string(to.port));
}

struct Protocol {
  std::string_view service;
  const std::vector<Header>& metadata;
  /// Other fields that a server could echo, as they were written.
  std::vector<std::string_view> address;
  bool watches = false;

  Expected<Plan, Result> prepare(const Setup& setup, const NetworkDestination& to) const {
    Substitution substitution{setup.target};
    const std::string name = substitution.value(service);
    std::vector<Header> entries = metadata;
    for (Header& entry : entries) entry.value = substitution.value(entry.value);
    if (const auto& error = substitution.error()) return *error;

    auto request = make_request(authority_of(to), name, std::move(entries));
    if (!request) return Result::unknown(Reason::invalid_setup, request.error().message);
    request->secure = static_cast<bool>(to.tls);
    const auto secret = [&](std::string_view text) { return substitution.holds_secret(text); };
    return Plan{to.name, std::move(*request),
                secret(service) || std::ranges::any_of(address, secret) ||
                    std::ranges::any_of(metadata, secret, &Header::value),
                watches};
  }
};

}  // namespace probekit::detail::grpc::inline PROBEKIT_ASIO_NAMESPACE
