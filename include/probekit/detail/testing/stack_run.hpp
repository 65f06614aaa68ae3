#pragma once

#include <cstddef>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <probekit/detail/testing/service_driver.hpp>
#include <probekit/detail/util/words.hpp>
#include <probekit/workload_group.hpp>

namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE {

struct StackPlan {
  std::vector<testing::ServiceOptions> services{};
  AnyRunner runner{};
  /// False for a `Service` by itself.
  bool shares_ports = false;
};

/// `MY_DB_PORT`, for port `port` of service `my-db`.
inline std::string port_variable(const std::string& service, const std::string& port) {
  std::string name = service + "_" + port;
  for (char& c : name) {
    if (manifest::is_lower(c)) c = static_cast<char>(c - 'a' + 'A');
    if (!manifest::is_alphanumeric(c)) c = '_';
  }
  return name;
}

/// A stack as a `WorkloadGroup`, in which set-up commands are init members. The group decides when
/// each command starts and stops. The command itself is made only then, by its `ServiceDriver`,
/// since it may need a port that another service has just printed.
class StackRun {
 public:
  /// `on_startup` is called when all are ready, and for each that fails or exits.
  StackRun(const Executor& executor, const StackPlan& plan, std::deque<ServiceState>& states,
           std::function<void(const Result&)> on_startup)
      : plan_(&plan), on_startup_(std::move(on_startup)), group_(executor) {
    for (ServiceState& state : states) {
      drivers_.emplace_back(executor, plan.services[drivers_.size()], state,
                            [this, &state](const Result& result) { on_outcome(state, result); });
    }
  }

  WorkloadGroup& group() noexcept { return group_; }

  Expected<void, Result> start() {
    if (drivers_.empty()) return refusal("a stack needs a service");
    GroupPlan members;
    for (ServiceDriver& driver : drivers_) {
      Expected<void, Result> added = driver.prepare();
      if (added) added = add_members(driver, members);
      if (added) continue;
      Result fault = added.error();
      if (plan_->shares_ports) fault.message.insert(0, "service " + quote(name(driver)) + ": ");
      return fault;
    }
    members.members.push_back(
        {.workload = service_workload({.termination_grace = {}}, {scope}, {.name = scope})});
    if (const Expected<Variables> ports = shared_ports(); !ports) {
      return refusal(ports.error().message);
    }
    const Expected<void> started = group_.start(std::move(members), Spawner{this});
    if (!started) return refusal(started.error().message);
    return {};
  }

 private:
  /// A member with no process. It keeps the group from ending with its last service, which the test
  /// may want to restart.
  static constexpr const char* scope = "(scope)";

  struct Step {
    ServiceDriver* driver;
    std::size_t number;
  };

  struct Spawner {
    StackRun* run;

    SendSignal spawn(const Executor& executor, const Command& command, ProcessEvents events) const {
      const auto step = run->steps_.find(command.target_name);
      if (step == run->steps_.end()) {
        return [executor, exit = std::move(events.on_exit)](int) {
          asio::post(executor, [exit] { exit({}); });
        };
      }
      const Expected<Variables> ports = run->shared_ports();
      return step->second.driver->spawn(step->second.number, *ports, run->plan_->runner,
                                        std::move(events));
    }
  };

  struct ReadinessHook {
    ServiceDriver* driver;

    PreparedCheck prepare(const Setup& /*setup*/) const {
      return [of = driver](const Attempt& attempt) { of->await_readiness(attempt); };
    }
  };

  static Result refusal(std::string why) {
    return Result::unknown(Reason::invalid_setup, std::move(why));
  }

  static const std::string& name(const ServiceDriver& driver) { return driver.state().name(); }

  Expected<void, Result> add_members(ServiceDriver& driver, GroupPlan& group) {
    const testing::ServiceOptions& options = driver.options();
    std::vector<GroupDependency> awaited;
    awaited.reserve(options.depends_on.size() + options.setup.size());
    for (const std::string& other : options.depends_on) awaited.push_back({other, Until::ready});
    for (std::size_t step = 0; step <= options.setup.size(); ++step) {
      const bool is_setup = step < options.setup.size();
      const std::string place = is_setup ? "setup[" + std::to_string(step) + "]" : "";
      const std::string member = is_setup ? name(driver) + "." + place : name(driver);
      Workload workload = service_workload(
          options, is_setup ? options.setup[step] : options.command, {.name = member});
      if (const Expected<void> valid = validate(workload); !valid) {
        return refusal((is_setup ? place + ": " : "") + valid.error().message);
      }
      if (!is_setup) workload.lifecycle.post_start = ReadinessHook{&driver};
      group.members.push_back({.workload = std::move(workload),
                               .kind = is_setup ? MemberKind::init : MemberKind::regular,
                               .depends_on = awaited});
      awaited.push_back({member, Until::completed});
      steps_.emplace(member, Step{&driver, step});
    }
    return {};
  }

  /// Every named port as a variable, which is empty until a logged port has been read.
  Expected<Variables> shared_ports() const {
    Variables shared;
    if (!plan_->shares_ports) return shared;
    for (const ServiceDriver& driver : drivers_) {
      Variables own;
      for (const auto& [port, lead] : driver.options().logged_ports) own.emplace(port, "");
      for (const auto& [port, number] : driver.state().target().ports) {
        own.insert_or_assign(port, std::to_string(number));
      }
      for (const auto& [port, number] : own) {
        const std::string variable = port_variable(name(driver), port);
        if (shared.emplace(variable, number).second) continue;
        return Error{"two ports would be the variable " + variable + "; rename a service or port"};
      }
    }
    return shared;
  }

  void on_outcome(const ServiceState& state, const Result& result) {
    if (ready_ == drivers_.size()) return;
    if (result) {
      if (++ready_ == drivers_.size()) on_startup_(Result::success());
      return;
    }
    for (ServiceDriver& driver : drivers_) driver.abandon(state.name() + " failed to start");
    on_startup_(result);
  }

  const StackPlan* plan_;
  std::function<void(const Result&)> on_startup_;
  std::deque<ServiceDriver> drivers_;
  std::map<std::string, Step, std::less<>> steps_;
  std::size_t ready_ = 0;
  // Last, so that it kills what is left before the directories go.
  WorkloadGroup group_;
};

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE
