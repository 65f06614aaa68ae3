#pragma once

#include <string>
#include <string_view>
#include <utility>

#include <probekit/conversation.hpp>
#include <probekit/detail/settings/faults.hpp>
#include <probekit/detail/settings/secrets.hpp>
#include <probekit/detail/util/text.hpp>
#include <probekit/error.hpp>
#include <probekit/match.hpp>
#include <probekit/result.hpp>
#include <probekit/strategy.hpp>
#include <probekit/substitution.hpp>

namespace probekit::detail::tcp::inline PROBEKIT_ASIO_NAMESPACE {

class Exchange;

struct Plan {
  std::string server;
  std::string send;
  Match expect;
  bool sends_secret = false;

  Exchange operator()() const;
};

/// The conversation of `TcpSocket`.
class Exchange {
 public:
  explicit Exchange(const Plan& plan) noexcept : plan_(&plan) {}

  NetworkStep on_connected(const NetworkEvent& event) {
    return plan_->send.empty() ? on_sent(event) : NetworkStep::send(plan_->send);
  }

  NetworkStep on_sent(const NetworkEvent& /*event*/) {
    return plan_->expect.empty() ? conclude(Result::success()) : NetworkStep::read();
  }

  NetworkStep on_data(const NetworkEvent& event) {
    append_capped(reply_, event.bytes, max_output_size);
    if (plan_->expect.empty()) return NetworkStep::read();
    if (is_full()) return conclude(judge(TextExtent::cut));
    const TargetText so_far{reply_, TextExtent::unfinished};
    if (proves(plan_->expect, {.input = so_far})) return conclude(Result::success());
    const bool is_ruled_out = proves(plan_->expect, {.input = so_far, .wanted = false});
    return is_ruled_out ? conclude(judge(so_far.extent)) : NetworkStep::read();
  }

  /// A wrong answer says more than the silence or the close that followed it.
  NetworkStep on_closed(const NetworkEvent& event) {
    const Result end = event.fault.value_or(
        target_fault(Reason::connection_lost, {plan_->server, " closed without a reply"}));
    const bool answered = !reply_.empty() && !plan_->expect.empty();
    if (!answered || end.status != Status::failure) return conclude(end);
    return conclude(judge(event.fault ? TextExtent::unfinished : TextExtent::whole));
  }

  NetworkStep on_deadline(const NetworkEvent& event) { return on_closed(event); }

 private:
  bool is_full() const { return reply_.size() == max_output_size; }

  Result judge(TextExtent extent) const {
    const auto why = mismatch(plan_->expect, {reply_, extent, !plan_->sends_secret});
    if (!why) return Result::success();
    return target_fault(Reason::mismatch,
                        {"the reply of ", plan_->server, " ", *why, "; it was ",
                         plan_->sends_secret ? withheld : quote(excerpt(reply_))});
  }

  NetworkStep conclude(Result result) {
    result.output_truncated = is_full();
    result.output = std::move(reply_);
    return NetworkStep::finish(std::move(result));
  }

  const Plan* plan_;
  std::string reply_;
};

inline Exchange Plan::operator()() const { return Exchange{*this}; }

struct Protocol {
  std::string_view send;
  const Match& expect;

  Expected<Plan, Result> prepare(const Setup& setup, const NetworkDestination& to) const {
    Substitution substitution{setup.target};
    Plan plan{to.name, substitution.value(send), expect, substitution.holds_secret(send)};
    if (const auto& error = substitution.error()) return *error;
    return plan;
  }
};

}  // namespace probekit::detail::tcp::inline PROBEKIT_ASIO_NAMESPACE
