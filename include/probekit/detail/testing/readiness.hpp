#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <probekit/detail/testing/port_owners.hpp>
#include <probekit/detail/testing/service_lines.hpp>
#include <probekit/detail/testing/service_state.hpp>
#include <probekit/testing/service_options.hpp>
#include <probekit/timer.hpp>
#include <probekit/wait_for.hpp>

namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE {

/// The limit on a step other than polling.
inline Duration step_timeout(const testing::ServiceOptions& options) noexcept {
  return options.ready_timeout > Duration::zero() ? options.ready_timeout : no_deadline;
}

inline void add_port(Target& target, const std::string& name, std::uint16_t port) {
  target.ports.insert_or_assign(name, port);
  target.env.insert_or_assign(name, std::to_string(port));
}

/// Waits until one run of a service is ready: for its lines of output, and then for its check.
/// Make it before the process starts, and destroy it at the exit.
class Readiness : public std::enable_shared_from_this<Readiness> {
 public:
  Readiness(const Executor& executor, const testing::ServiceOptions& options, ServiceState& state)
      : executor_(executor),
        options_(&options),
        state_(&state),
        unread_ports_(options.logged_ports),
        awaits_line_(!options.ready_line.empty()),
        timer_(executor) {
    if (options.ready) owners_.emplace();
  }

  /// Whether a run that ends now, in this way, has been ready.
  bool is_met_at(const Exit& exit) const noexcept {
    if (exit.error != Reason::none) return false;
    return awaits_bind_failure_ ? exit.code == 0 : has_all_lines() && !options_->ready;
  }

  /// `done` is called at most once, and may be called inside this call.
  void start(std::vector<std::string> command, int subreaper, std::function<void(Result)> done) {
    command_ = std::move(command);
    subreaper_ = subreaper;
    done_ = std::move(done);
    if (has_all_lines()) return poll();
    timer_.expires_after(step_timeout(*options_));
    timer_.async_wait([weak = weak_from_this()](AsioErrorCode) {
      if (const auto self = weak.lock(); self && !self->has_all_lines()) self->give_up_on_lines();
    });
  }

  void on_line(std::string_view line) {
    if (has_all_lines()) return;
    awaits_line_ = awaits_line_ && !options_->ready_line.matches(line);
    std::erase_if(unread_ports_, [&](const auto& unread) {
      const auto port = port_after(unread.second, line);
      if (!port) return false;
      Target target = state_->target();
      add_port(target, unread.first, *port);
      state_->set_target(std::move(target));
      return true;
    });
    if (has_all_lines() && done_) poll();
  }

 private:
  /// How long a server is given to find its port taken, and exit.
  static constexpr std::chrono::seconds bind_failure_timeout{5};

  /// The readiness check, which says whom it asks as it is prepared.
  struct NotingCheck {
    const ProbeHandler* check;
    CheckReach* reach;

    PreparedCheck prepare(const Setup& setup) const {
      SetupNotes notes{.reach = reach};
      return check->prepare({setup.executor, setup.target, setup.role, &notes});
    }
  };

  bool has_all_lines() const noexcept { return !awaits_line_ && unread_ports_.empty(); }

  void give_up_on_lines() {
    const std::string wanted = awaits_line_
                                   ? options_->ready_line.describe()
                                   : "have a port after " + quote(unread_ports_.begin()->second);
    finish(no_line(options_->ready_timeout, wanted));
  }

  void poll() {
    if (!options_->ready) return finish(Result::success());
    WaitOptions polling = options_->polling;
    polling.until = [this](const Result& result) { return passes(result); };
    CheckReach reach;
    waiter_.emplace(executor_, NotingCheck{&options_->ready, &reach}, state_->target(), polling);
    if (subreaper_ != 0) peers_ = peers_of(reach, command_, state_->target());
    other_ = owners_->find_other(peers_, subreaper_);
    waiter_->async_wait(options_->ready_timeout, [weak = weak_from_this()](Result result) {
      if (const auto self = weak.lock()) self->end_polling(std::move(result));
    });
  }

  /// Whether the check asks at a port that is surely meant for the service.
  bool asks_at_own_port() const {
    const auto is_asked = [this](const std::string& name) {
      const std::uint16_t port = state_->target().ports.at(name);
      return std::any_of(peers_.begin(), peers_.end(),
                         [port](const CheckedPeer& peer) { return peer.port == port; });
    };
    const auto& free = options_->free_ports;
    const auto& logged = options_->logged_ports;
    return std::any_of(free.begin(), free.end(), is_asked) ||
           std::any_of(logged.begin(), logged.end(),
                       [&](const auto& port) { return is_asked(port.first); });
  }

  /// At the service's own port, no other process may have listened before the attempt, nor after.
  bool passes(const Result& result) {
    const auto& until = options_->polling.until;
    const bool wanted = until ? until(result) : static_cast<bool>(result);
    const auto before = std::exchange(other_, owners_->find_other(peers_, subreaper_));
    return wanted && (other_ ? !asks_at_own_port() : !before);
  }

  /// A pass on another's answer may be a worker's, whose check asks its database, or that of a
  /// server whose port is taken. Only the server's exit tells them apart.
  void end_polling(Result result) {
    if (!result || !other_) return finish(std::move(result));
    awaits_bind_failure_ = true;
    timer_.expires_after(bind_failure_timeout);
    timer_.async_wait([weak = weak_from_this(), passed = std::move(result)](AsioErrorCode) {
      if (const auto self = weak.lock()) self->finish(passed);
    });
  }

  void finish(Result result) {
    awaits_bind_failure_ = false;
    if (other_) {
      if (!result.message.empty()) result.message += "; ";
      result.message += *other_ + " belongs to another process";
    }
    if (!result) result = state_->with_output(std::move(result), " is not ready: ");
    std::exchange(done_, nullptr)(std::move(result));
  }

  Executor executor_;
  const testing::ServiceOptions* options_;
  ServiceState* state_;
  decltype(testing::ServiceOptions::logged_ports) unread_ports_;
  bool awaits_line_;
  bool awaits_bind_failure_ = false;
  Timer timer_;
  std::optional<PortOwners> owners_;
  std::optional<Waiter> waiter_;
  std::vector<std::string> command_;
  std::vector<CheckedPeer> peers_;
  int subreaper_ = 0;
  /// Where another process listened, when we last looked.
  std::optional<std::string> other_;
  std::function<void(Result)> done_;
};

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE
