#pragma once

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstddef>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>

#include <probekit/command.hpp>
#include <probekit/detail/async/asio.hpp>
#include <probekit/detail/async/post.hpp>
#include <probekit/detail/os/calls.hpp>
#include <probekit/detail/os/posix/command/discarding.hpp>
#include <probekit/detail/os/posix/command/process_service.hpp>
#include <probekit/detail/os/posix/command/process_tree.hpp>
#include <probekit/detail/os/posix/command/spawn.hpp>
#include <probekit/detail/os/posix/pipe.hpp>
#include <probekit/detail/os/posix/pollable.hpp>
#include <probekit/detail/os/posix/users.hpp>
#include <probekit/detail/util/on_unwind.hpp>

namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE {

/// One child, from its start until it is reaped. The wait for its exit owns it.
class ChildProcess : public std::enable_shared_from_this<ChildProcess> {
 public:
  ChildProcess(Executor executor, ProcessService& service, ProcessEvents events)
      : executor_(std::move(executor)),
        events_(std::move(events)),
        tree_(service.session_killer()) {}

  static SendSignal start(const Executor& executor, const Command& command, ProcessEvents events,
                          int namespaces_of = SpawnSettings::inherited) {
    auto& service = service_of<ProcessService>(executor);
    const auto self = std::make_shared<ChildProcess>(executor, service, std::move(events));
    const auto started = self->launch(
        command, {.descriptor_limit = service.descriptor_limit(), .namespaces_of = namespaces_of});
    if (!started) self->report_soon(started.error());
    if (started && self->events_.on_start) self->events_.on_start(self->tree_.command_pid());
    return [weak = self->weak_from_this()](int signal) {
      if (const auto child = weak.lock()) child->send(signal);
    };
  }

 private:
  static constexpr std::array streams{OutputStream::standard_output, OutputStream::standard_error};
  static constexpr std::size_t read_size = 16'384;
  /// How often a child is looked at while there are no means to watch it.
  static constexpr std::chrono::milliseconds polling_interval{10};

  Pollable& pipe_of(OutputStream stream) noexcept {
    return stream == OutputStream::standard_output ? output_ : errors_;
  }

  Expected<void, Exit> launch(const Command& command, const SpawnSettings& settings) {
    if (exit_statuses_are_discarded()) {
      return Exit{.error = Reason::agent_error,
                  .message = "this program ignores SIGCHLD, so the exit status would be lost"};
    }
    if (auto started = spawn(command, settings); !started) {
      output_.close();
      errors_.close();
      return started;
    }
    // A quick command has often exited once the other attempts have had their turn.
    post_to(executor_, [self = shared_from_this()] { self->on_exit_ready(); });
    return {};
  }

  Expected<void, Exit> spawn(const Command& command, SpawnSettings settings) {
    if (command.inherit_stdin) settings.standard[standard_input] = SpawnSettings::inherited;
    std::array<Descriptor, 2> write_ends;
    if (command.output == OutputMode::capture) {
      for (const OutputStream stream : streams) {
        const bool is_output = stream == OutputStream::standard_output;
        Descriptor read_end;
        Descriptor& write_end = is_output ? write_ends[0] : write_ends[1];
        if (const int error = open_pipe(read_end, write_end)) return start_fault(error);
        if (command.user) give_pipe_to(*command.user, write_end.get());
        settings.standard[is_output ? standard_output : standard_error] = write_end.get();
        pipe_of(stream).reset(std::move(read_end));
      }
    } else if (command.output == OutputMode::standard_error) {
      settings.standard[standard_output] = standard_error;
    }
    return tree_.start(command, settings);
  }

  /// A command that has begun is never killed for want of a descriptor: it may be half done.
  void await_exit() {
    bool watched = false;
    on_unwind([&] { watched = watch_pipes() && watch_process(); }, [this] { poll_later(); });
    if (!watched) poll_later();
    service_of<ProcessShutdown>(executor_);
  }

  bool watch_pipes() {
    return std::all_of(streams.begin(), streams.end(), [this](OutputStream stream) {
      Pollable& pipe = pipe_of(stream);
      if (!pipe || pipe.is_watched()) return true;
      // A reactor may report readiness that an earlier read has used up.
      return set_blocking(pipe.get(), false) && await_output(stream) == 0;
    });
  }

  bool watch_process() {
    if (!process_) {
      Descriptor process;
      if (open_process(tree_.pid(), process) != 0) return false;
      process_.reset(std::move(process));
    }
    return process_.wait(executor_, Pollable::readable,
                         [self = shared_from_this()] { self->on_exit_ready(); }) == 0;
  }

  void poll_later() {
    if (!polling_) polling_.emplace(executor_);
    polling_->expires_after(polling_interval);
    polling_->async_wait([self = shared_from_this()](AsioErrorCode) {
      self->on_exit_ready();
      for (const OutputStream stream : streams) self->drain(stream);
    });
  }

  void report_soon(const Exit& exit) {
    post_to(executor_, [self = shared_from_this(), exit] { self->report(exit); });
  }

  int await_output(OutputStream stream) {
    return pipe_of(stream).wait(executor_, Pollable::readable, [weak = weak_from_this(), stream] {
      if (const auto self = weak.lock()) self->on_output_ready(stream);
    });
  }

  /// One read for each turn of the event loop. The next wait begins before the callback, so that
  /// one that throws does not leave the child blocked on a full pipe.
  void on_output_ready(OutputStream stream) {
    Pollable& pipe = pipe_of(stream);
    if (!pipe) return;
    std::array<char, read_size> buffer;  // NOLINT(*-member-init): read fills what is used
    const auto count = read_some(pipe.get(), buffer);
    if (count == 0) return pipe.close();
    await_output(stream);
    if (count > 0) emit(stream, {buffer.data(), static_cast<std::size_t>(count)});
  }

  /// Reads what has been written so far, and no more: a descendant may write for ever.
  void drain(OutputStream stream) {
    Pollable& pipe = pipe_of(stream);
    if (!pipe) return;
    std::array<char, read_size> buffer;  // NOLINT(*-member-init): read fills what is used
    for (std::size_t left = bytes_waiting(pipe.get()); left > 0;) {
      const auto count = read_some(pipe.get(), {buffer.data(), std::min(left, buffer.size())});
      if (count <= 0) return;
      left -= static_cast<std::size_t>(count);
      emit(stream, {buffer.data(), static_cast<std::size_t>(count)});
    }
  }

  void emit(OutputStream stream, std::string_view text) const {
    if (events_.on_output) events_.on_output(stream, text);
  }

  void on_exit_ready() {
    if (tree_.has_exited()) return;
    const std::optional<Exit> exit = tree_.take_exit();
    if (!exit) return await_exit();
    settle_later();
    conclude(*exit);
  }

  /// Waits for the scan that kills the rest of the session. The exit is reported meanwhile.
  void settle_later() noexcept {
    if (!tree_.is_unsettled()) return;
#if defined(__cpp_exceptions)
    try {
      await_scan();
    } catch (...) {  // NOLINT(bugprone-empty-catch): the tree's destructor does it instead
    }
#else
    await_scan();
#endif
  }

  void await_scan() {
    if (!settling_) settling_.emplace(executor_);
    settling_->expires_after(polling_interval);
    settling_->async_wait([self = shared_from_this()](AsioErrorCode error) {
      if (error) return;
      self->tree_.settle();
      self->settle_later();
    });
  }

  void conclude(const Exit& exit) {
    process_.close();
    on_unwind([this] { close_pipes(); }, [&] { report_soon(exit); });
    report(exit);
  }

  void close_pipes() {
    for (const OutputStream stream : streams) {
      drain(stream);
      Pollable& pipe = pipe_of(stream);
      if (tree_.keeps_descendants() && pipe && has_writer(pipe.get())) {
        discard_until_closed(pipe.release());
      }
      pipe.close();
    }
  }

  void report(const Exit& exit) {
    const ProcessEvents events = std::exchange(events_, {});
    if (events.on_exit) events.on_exit(exit);
  }

  void send(int signal) noexcept {
    tree_.send(signal);
    settle_later();
  }

  Executor executor_;
  ProcessEvents events_;
  /// Not a `Timer`: a real child does not wait for a virtual clock.
  std::optional<asio::steady_timer> polling_;
  std::optional<asio::steady_timer> settling_;
  Pollable process_;
  Pollable output_;
  Pollable errors_;
  ProcessTree tree_;
};

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE
