#pragma once

#include <algorithm>
#include <condition_variable>
#include <cstddef>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <probekit/detail/async/asio.hpp>
#include <probekit/detail/attempt/blocking.hpp>
#include <probekit/detail/net/address.hpp>
#include <probekit/detail/net/binding.hpp>
#include <probekit/detail/os/linux/calls.hpp>
#include <probekit/detail/settings/secrets.hpp>
#include <probekit/detail/supervisor/wording.hpp>
#include <probekit/detail/testing/service_output.hpp>
#include <probekit/detail/util/on_unwind.hpp>
#include <probekit/runner.hpp>
#include <probekit/supervisor.hpp>
#include <probekit/wait_for.hpp>

namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE {

/// Gives each name a port that nothing listens on, as a named port and as a variable.
inline Expected<void> assign_free_ports(const std::vector<std::string>& names, Target& target) {
  Addresses addresses = fixed_addresses(target.address);
  if (addresses.empty()) addresses = fixed_addresses("localhost");
  const Endpoint any_port = addresses.front().with_port(0);
  std::vector<Descriptor> held;  // All at once, so that they differ.
  for (const std::string& name : names) {
    Descriptor& socket = held.emplace_back();
    std::uint16_t port = 0;
    int error = open_socket(any_port.protocol().family(), SOCK_STREAM, socket);
    if (error == 0) error = bind_port(socket, any_port, port);
    if (error != 0) return Error{"no free port for " + quote(name) + ": " + error_text(error)};
    target.ports.insert_or_assign(name, port);
    target.env.insert_or_assign(name, std::to_string(port));
  }
  return {};
}

/// What a `testing::Service` asks its thread to do.
struct ServicePlan {
  Workload workload{};
  std::vector<std::string> free_ports{};
  ProbeHandler ready{};
  Duration ready_timeout{};
  WaitOptions polling{};
  AnyRunner runner{};
};

/// The part of a `testing::Service` that has a thread of its own, so that the process's output is
/// drained and its grace period kept while the test does something else.
class ServiceHost {
 public:
  explicit ServiceHost(ServicePlan plan) : plan_(std::move(plan)) {}

  /// The thread's body. It returns when the process has ended.
  void run() noexcept {
    give_up(run_blocking([this](asio::io_context& context) { return serve(context); }));
  }

  /// Answers whoever still waits, with `cause`.
  void give_up(Result cause) {
    const std::lock_guard lock{mutex_};
    if (!exit_) exit_ = Exit{.error = cause.reason, .message = cause.message};
    if (!startup_) startup_ = std::move(cause);
    changed_.notify_all();
  }

  const Result& await_startup() const {
    std::unique_lock lock{mutex_};
    changed_.wait(lock, [this] { return startup_.has_value(); });
    return *startup_;
  }

  std::optional<Exit> await_exit(Duration timeout) const {
    // Within what a condition variable can add to the time.
    const Duration length = std::clamp(timeout, Duration::zero(), max_probe_duration);
    std::unique_lock lock{mutex_};
    changed_.wait_for(lock, length, [this] { return exit_.has_value(); });
    return exit_;
  }

  /// Settled once there is a startup result.
  const Target& target() const noexcept { return plan_.workload.target; }

  std::string output() const {
    const std::lock_guard lock{mutex_};
    return std::string{output_.tail(max_service_output)};
  }

  void stop(const StopOptions& options) {
    const std::lock_guard lock{mutex_};
    if (supervisor_ == nullptr) return;
    asio::post(supervisor_->get_executor(), [this, options] { supervisor_->stop(options); });
  }

 private:
  /// Returns what to say if the process never ran.
  Result serve(asio::io_context& context) {
    const Expected<void> ports = assign_free_ports(plan_.free_ports, plan_.workload.target);
    if (!ports) return Result::unknown(Reason::out_of_resources, ports.error().message);

    Waiter waiter{context.get_executor(), plan_.ready, target(), plan_.polling};
    Supervisor supervisor{
        context.get_executor(),
        {.on_event = [&](const Event& event) { on_event(event, waiter); },
         .on_output = [this](OutputStream stream, std::string_view text) { keep(stream, text); }}};
    const Expected<void> started = supervisor.launch(plan_.workload, plan_.runner);
    if (!started) return Result::unknown(Reason::invalid_setup, started.error().message);

    bool done = false;
    supervisor.async_wait([&done](const Exit&) { done = true; });
    publish(&supervisor);
    on_unwind([&] { run_until(context, done); }, [this] { publish(nullptr); });
    publish(nullptr);
    return {};
  }

  void publish(Supervisor* supervisor) {
    const std::lock_guard lock{mutex_};
    supervisor_ = supervisor;
  }

  void on_event(const Event& event, Waiter& waiter) {
    if (event.kind == EventKind::exited) return on_exit(event.name, *event.exit);
    if (event.kind != EventKind::started) return;
    if (!plan_.ready) return settle(Result::success());
    waiter.async_wait(plan_.ready_timeout, [this, name = event.name](Result result) {
      if (!result) result = with_output(std::move(result), name + " is not ready: ");
      settle(std::move(result));
    });
  }

  void on_exit(const std::string& name, const Exit& exit) {
    Result result = Result::failure(exit.error, describe_exit(exit));
    if (exit.error == Reason::none) {
      result.reason = Reason::exit_code;
      result.code = exit.code;
      result.message += " before it was ready";
    } else if (exit.error != Reason::cannot_start) {
      result.status = Status::unknown;
    }
    result = with_output(std::move(result), name + " ");
    const std::lock_guard lock{mutex_};
    if (!startup_) startup_ = std::move(result);
    exit_ = exit;
    changed_.notify_all();
  }

  /// The last line is in the message too, for tests that print no more than that.
  Result with_output(Result result, const std::string& subject) const {
    const std::lock_guard lock{mutex_};
    result.output = output_.tail(max_output_size);
    result.message.insert(0, subject);
    const std::string line = output_.last_line(secrets_of(target()));
    if (!line.empty()) result.message.append("; its output ends: ").append(line);
    return result;
  }

  void settle(Result result) {
    const std::lock_guard lock{mutex_};
    if (!startup_) startup_ = std::move(result);
    changed_.notify_all();
  }

  void keep(OutputStream stream, std::string_view text) {
    const std::lock_guard lock{mutex_};
    output_.append(stream, text);
  }

  ServicePlan plan_;
  mutable std::mutex mutex_;  // Guards all that follows.
  mutable std::condition_variable changed_;
  Supervisor* supervisor_ = nullptr;
  std::optional<Result> startup_;
  std::optional<Exit> exit_;
  ServiceOutput output_;
};

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE
