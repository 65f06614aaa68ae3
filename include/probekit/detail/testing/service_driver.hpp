#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <probekit/detail/os/services.hpp>
#include <probekit/detail/supervisor/launch.hpp>
#include <probekit/detail/supervisor/restart_rules.hpp>
#include <probekit/detail/testing/free_ports.hpp>
#include <probekit/detail/testing/readiness.hpp>
#include <probekit/detail/testing/service_state.hpp>
#include <probekit/detail/workload_group/line_splitter.hpp>
#include <probekit/testing/service_options.hpp>
#include <probekit/user.hpp>

namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE {

/// One of a service's commands, as a workload that is never restarted by itself.
inline Workload service_workload(const testing::ServiceOptions& options,
                                 std::vector<std::string> command, Target target) {
  Workload workload{.command = std::move(command), .target = std::move(target)};
  workload.lifecycle.stop_signal = options.stop_signal;
  workload.restart_policy = RestartPolicy::never;
  workload.termination_grace = options.termination_grace;
  workload.min_termination_grace = Duration::zero();
  workload.output = OutputMode::capture;
  workload.contain = true;
  return workload;
}

/// Starts one service's commands when its group says so, and keeps its `ServiceState` up to date.
/// It is used on the stack's thread.
class ServiceDriver {
 public:
  /// `on_outcome` hears when the service is ready, cannot be, or has exited.
  ServiceDriver(const Executor& executor, const testing::ServiceOptions& options,
                ServiceState& state, std::function<void(const Result&)> on_outcome)
      : executor_(executor),
        options_(&options),
        state_(&state),
        on_outcome_(std::move(on_outcome)),
        target_(options.target),
        setup_timer_(executor) {}

  const testing::ServiceOptions& options() const noexcept { return *options_; }
  const ServiceState& state() const noexcept { return *state_; }

  /// Finds its ports, user and directory.
  Expected<void, Result> prepare() {
    for (const std::string& name : options_->free_ports) {
      const auto port = ports_.take();
      if (!port) return shortage("no free port for " + quote(name), error_text(port.error()));
      add_port(target_, name, *port);
    }
    if (!options_->user_if_root.empty() && own_user().uid == 0) {
      Expected<ProcessUser> user = find_user(options_->user_if_root);
      if (!user) return Result::unknown(Reason::invalid_setup, user.error().message);
      target_.user = std::move(*user);
    }
    if (!options_->temp_dir.empty()) {
      const std::string& name = options_->temp_dir;
      if (target_.ports.contains(name) || options_->logged_ports.contains(name)) {
        return Result::unknown(Reason::invalid_setup,
                               "temp_dir " + quote(name) + " is also the name of a port");
      }
      const Expected<void> made = dir_.create(target_.user);
      if (!made) return shortage("no temporary directory", made.error().message);
      target_.env.insert_or_assign(options_->temp_dir, dir_.path());
      const Variables dir{{options_->temp_dir, dir_.path()}};
      if (auto expanded = expand(target_.working_directory, dir)) {
        target_.working_directory = std::move(*expanded);
      }
      containment_->held = dir_.descriptor();
      containment_->stop_signal = options_->stop_signal;
      containment_->grace =
          std::min<Duration>(options_->termination_grace, std::chrono::seconds{30});
    }
    state_->set_target(target_);
    return {};
  }

  /// Starts set-up command number `step`, or after the last of them the service itself. `shared`
  /// has the ports of the stack, with an empty value for one that is not known yet.
  SendSignal spawn(std::size_t step, const Variables& shared, const AnyRunner& runner,
                   ProcessEvents events) {
    const bool is_setup = step < options_->setup.size();
    Expected<Command> command = make(is_setup ? options_->setup[step] : options_->command, shared);
    if (abandoned_) {
      command = Error{"the stack has failed"};
    } else if (is_setup) {
      begin_setup(step);
    } else {
      begin_run();
    }
    const auto on_exit = [this, step, is_setup, tell = std::move(events.on_exit)](Exit exit) {
      is_setup ? end_setup(step, exit) : end_run(exit);
      tell(std::move(exit));
    };
    if (!command) {
      const Exit exit{.error = Reason::invalid_setup, .message = command.error().message};
      asio::post(executor_, [on_exit, exit] { on_exit(exit); });
      return {};
    }
    argv_ = command->argv;
    containment_->subreaper = 0;
    const auto on_start = [this, is_setup](int pid) {
      if (containment_->subreaper != 0) dir_.clean_up_after(pid);
      if (!is_setup) state_->set_process({pid, containment_->subreaper});
    };
    const auto on_output = [this](OutputStream stream, std::string_view text) {
      take_output(stream, text);
    };
    SendSignal send = runner(executor_, *command, {on_output, on_exit, on_start});
    // A runner of the user's may have kept `on_start` from us.
    if (const auto process = state_->process(); process && !is_setup) {
      state_->set_process({process->pid, containment_->subreaper});
    }
    return send;
  }

  /// The service's postStart hook, so its dependants wait for it. If the service is not ready in
  /// time the hook never ends: its failure would kill a process that the test may want to look at.
  void await_readiness(const Attempt& attempt) {
    if (!readiness_) return;
    readiness_->start(argv_, containment_->subreaper, [this, attempt](const Result& result) {
      settle(result);
      if (result) attempt.finish(Result::success());
    });
  }

  /// Keeps it from starting, unless it has.
  void abandon(const std::string& why) {
    if (state_->has_run() || std::exchange(abandoned_, true)) return;
    state_->give_up(Result::unknown(Reason::cancelled, why));
  }

 private:
  static Result shortage(const std::string& what, const std::string& cause) {
    return Result::unknown(Reason::out_of_resources, what + ": " + cause);
  }

  Expected<Command> make(const std::vector<std::string>& argv, const Variables& shared) {
    Target target = target_;
    for (const auto& [name, value] : shared) {
      const auto uses = [text = "$(" + name + ")"](const std::string& argument) {
        return argument.find(text) != std::string::npos;
      };
      if (!value.empty()) {
        target.env.emplace(name, value);
      } else if (!target.env.contains(name) && std::any_of(argv.begin(), argv.end(), uses)) {
        return Error{"$(" + name + ") is not known yet: name its service in `depends_on`"};
      }
    }
    state_->set_target(target);
    Expected<Command> command = command_of(service_workload(*options_, argv, std::move(target)));
    if (!command) return command;
    command->target_name = state_->name();
    command->containment = containment_;
    return command;
  }

  void begin_setup(std::size_t step) {
    setup_timer_.expires_after(step_timeout(*options_));
    setup_timer_.async_wait([this, step](AsioErrorCode error) {
      if (error) return;
      const std::string limit = format_duration(options_->ready_timeout);
      fail_setup(step, Result::failure(Reason::timeout, "still runs after " + limit));
    });
  }

  void end_setup(std::size_t step, const Exit& exit) {
    setup_timer_.cancel();
    if (!is_success(exit)) fail_setup(step, exit_result(exit, ""));
  }

  void fail_setup(std::size_t step, Result result) {
    const std::string program =
        name_of(Workload{.command = options_->setup[step],
                         .target = {.env = target_.env, .secrets = target_.secrets}});
    result = state_->with_output(std::move(result), " could not be set up: " + program + " ");
    abandoned_ = true;
    state_->give_up(result);
    on_outcome_(result);
  }

  void begin_run() {
    state_->begin_run();
    splitters_ = {};
    readiness_ = std::make_shared<Readiness>(executor_, *options_, *state_);
  }

  void end_run(Exit exit) {
    if (!readiness_) return;
    for (LineSplitter& splitter : splitters_) {
      splitter.close();
      take_lines(splitter);
    }
    const bool was_ready = std::exchange(readiness_, nullptr)->is_met_at(exit);
    if (exit.error != Reason::none && exit.code == 0) exit.code = start_error_code;
    state_->end_run(exit);
    if (was_ready) state_->settle(Result::success());
    settle(state_->with_output(
        exit_result(exit, is_ready_ || was_ready ? "" : " before it was ready")));
  }

  void settle(const Result& result) {
    is_ready_ = static_cast<bool>(result);
    state_->settle(result);
    on_outcome_(result);
  }

  void take_output(OutputStream stream, std::string_view text) {
    state_->add_output(stream, text);
    if (!readiness_) return;
    LineSplitter& splitter = splitters_[stream == OutputStream::standard_output ? 0 : 1];
    splitter.append(text);
    take_lines(splitter);
  }

  void take_lines(LineSplitter& splitter) {
    while (const auto line = splitter.take()) {
      state_->add_line(line->text);
      readiness_->on_line(line->text);
    }
  }

  Executor executor_;
  const testing::ServiceOptions* options_;
  ServiceState* state_;
  std::function<void(const Result&)> on_outcome_;
  /// What every run begins with.
  Target target_;
  FreePorts ports_;
  TempDir dir_;
  std::shared_ptr<Containment> containment_ = std::make_shared<Containment>();
  Timer setup_timer_;
  std::vector<std::string> argv_;
  std::array<LineSplitter, 2> splitters_;
  /// Null unless the service's own process runs.
  std::shared_ptr<Readiness> readiness_;
  bool is_ready_ = false;
  bool abandoned_ = false;
};

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE
