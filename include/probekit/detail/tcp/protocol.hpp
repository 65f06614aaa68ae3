#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <probekit/detail/faults.hpp>
#include <probekit/detail/io/route.hpp>
#include <probekit/detail/net/network_attempt.hpp>
#include <probekit/detail/text.hpp>
#include <probekit/match.hpp>
#include <probekit/result.hpp>
#include <probekit/strategy.hpp>

namespace probekit::detail {

struct TcpPlan {
  TcpPlan(Route&& to, std::string&& bytes, Match match)
      : route(std::move(to)), send(std::move(bytes)), expect(std::move(match)) {}

  Route route;
  std::string send;
  Match expect;
};

class TcpAttempt final : public NetworkAttempt {
 public:
  TcpAttempt(Attempt attempt, std::shared_ptr<const TcpPlan> plan) noexcept
      : NetworkAttempt(std::move(attempt)), plan_(std::move(plan)) {}

 private:
  void on_start() override { dial({plan_, &plan_->route}); }

  void on_connected(std::string_view /*protocol*/) override {
    if (plan_->send.empty()) return on_sent();
    send(plan_->send);
  }

  void on_sent() override {
    if (plan_->expect.empty()) conclude(Result::success());
  }

  [[gnu::cold]] void on_data(std::string_view bytes) override {
    append_capped(reply_, bytes, max_output_size);
    if (plan_->expect.empty()) return;
    if (plan_->expect.matches(reply_)) return conclude(Result::success());
    if (reply_.size() == max_output_size) conclude(mismatch());
  }

  [[gnu::cold]] void on_closed(std::optional<Result> fault) override {
    conclude(judge(fault ? std::move(*fault)
                         : target_fault(Reason::connection_lost,
                                        {plan_->route.shown(), " closed without a reply"})));
  }

  [[gnu::cold]] Result on_deadline(Result overdue) override {
    Result result = judge(std::move(overdue));
    result.output = std::move(reply_);
    return result;
  }

  /// A wrong answer says more than the silence or the close that followed it.
  [[gnu::cold]] Result judge(Result&& end) const {
    const bool answered = !reply_.empty() && !plan_->expect.empty();
    return answered && end.status == Status::failure ? mismatch() : std::move(end);
  }

  [[gnu::cold]] Result mismatch() const {
    return target_fault(Reason::mismatch, {"the reply of ", plan_->route.shown(), " does not ",
                                           plan_->expect.describe()});
  }

  void conclude(Result&& result) {
    result.output = std::move(reply_);
    finish(std::move(result));
  }

  std::shared_ptr<const TcpPlan> plan_;
  std::string reply_;
};

inline PreparedCheck prepare_tcp(const Setup& setup, Expected<Route, Result>&& route,
                                 std::string_view send, const Match& expect) {
  if (!route) return unworkable(setup, route.error());
  Substitution substitution{setup.target};
  auto plan = std::make_shared<const TcpPlan>(std::move(*route), substitution.value(send), expect);
  if (const auto& error = substitution.error()) return unworkable(setup, *error);
  return [plan = std::move(plan)](const Attempt& attempt) {
    NetworkAttempt::launch<TcpAttempt>(attempt, plan);
  };
}

}  // namespace probekit::detail
