#pragma once

#include <string>
#include <string_view>
#include <utility>

#include <probekit/conversation.hpp>
#include <probekit/detail/settings/faults.hpp>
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

  Exchange operator()() const;
};

/// The conversation of `TcpSocket`.
class Exchange {
 public:
  explicit Exchange(const Plan& plan) noexcept : plan_(&plan) {}

  Step on_connected(const NetworkEvent& event) {
    return plan_->send.empty() ? on_sent(event) : Step::send(plan_->send);
  }

  Step on_sent(const NetworkEvent& /*event*/) {
    return plan_->expect.empty() ? conclude(Result::success()) : Step::read();
  }

  Step on_data(const NetworkEvent& event) {
    append_capped(reply_, event.bytes, max_output_size);
    if (plan_->expect.empty()) return Step::read();
    if (plan_->expect.matches(reply_)) return conclude(Result::success());
    return reply_.size() == max_output_size ? conclude(mismatch()) : Step::read();
  }

  /// A wrong answer says more than the silence or the close that followed it.
  Step on_closed(const NetworkEvent& event) {
    const Result end = event.fault.value_or(
        target_fault(Reason::connection_lost, {plan_->server, " closed without a reply"}));
    const bool answered = !reply_.empty() && !plan_->expect.empty();
    return conclude(answered && end.status == Status::failure ? mismatch() : end);
  }

  Step on_deadline(const NetworkEvent& event) { return on_closed(event); }

 private:
  Result mismatch() const {
    return target_fault(Reason::mismatch,
                        {"the reply of ", plan_->server, " does not ", plan_->expect.describe()});
  }

  Step conclude(Result result) {
    result.output = std::move(reply_);
    return Step::finish(std::move(result));
  }

  const Plan* plan_;
  std::string reply_;
};

inline Exchange Plan::operator()() const { return Exchange{*this}; }

struct Protocol {
  std::string_view send;
  const Match& expect;

  Expected<Plan, Result> prepare(const Setup& setup, const Destination& to) const {
    Substitution substitution{setup.target};
    Plan plan{to.name, substitution.value(send), expect};
    if (const auto& error = substitution.error()) return *error;
    return plan;
  }
};

}  // namespace probekit::detail::tcp::inline PROBEKIT_ASIO_NAMESPACE
