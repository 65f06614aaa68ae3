#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>

#include <probekit/command.hpp>
#include <probekit/detail/async/asio.hpp>
#include <probekit/detail/async/post.hpp>
#include <probekit/detail/os/windows/command/output_pipe.hpp>
#include <probekit/detail/os/windows/command/process_tree.hpp>
#include <probekit/detail/os/windows/descriptor.hpp>
#include <probekit/detail/util/on_unwind.hpp>

namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE {

/// Windows has no limit on descriptors to pass on.
class ProcessService : public ContextService<ProcessService> {
 public:
  using ContextService::ContextService;
  void set_descriptor_limit(std::uint64_t /*limit*/) noexcept {}
};

/// One child, from its start until it has ended. The wait for its exit owns it.
class ChildProcess : public std::enable_shared_from_this<ChildProcess> {
 public:
  ChildProcess(Executor executor, ProcessEvents events)
      : executor_(std::move(executor)), events_(std::move(events)) {}

  static SendSignal start(const Executor& executor, const Command& command, ProcessEvents events,
                          NativeSocket /*namespaces_of*/ = {}) {
    const auto self = std::make_shared<ChildProcess>(executor, std::move(events));
    const auto started = self->launch(command);
    if (!started) self->report_soon(started.error());
    if (started && self->events_.on_start) {
      self->events_.on_start(static_cast<int>(self->tree_.pid()));
    }
    return [weak = self->weak_from_this()](int signal) {
      if (const auto child = weak.lock()) child->send(signal);
    };
  }

 private:
  static constexpr std::array streams{OutputStream::standard_output, OutputStream::standard_error};
  static constexpr std::size_t read_size = 16'384;
  /// How often we look at what cannot be waited for.
  static constexpr std::chrono::milliseconds polling_interval{10};
  /// A process that is stuck in a driver outlives its termination, and must not hold up the report.
  static constexpr int most_looks_at_descendants = 500;

  OutputPipe& pipe_of(OutputStream stream) noexcept {
    return stream == OutputStream::standard_output ? output_ : errors_;
  }

  Expected<void, Exit> launch(const Command& command) {
    if (auto started = spawn(command); !started) {
      output_.close();
      errors_.close();
      return started;
    }
    // The caller need not be on the executor, where alone the callbacks may run.
    post_to(executor_, [self = shared_from_this()] {
      self->await_exit();
      for (const OutputStream stream : streams) self->await_output(stream);
    });
    return {};
  }

  Expected<void, Exit> spawn(const Command& command) {
    const HANDLE our_errors = ::GetStdHandle(STD_ERROR_HANDLE);
    std::array<HANDLE, 3> standard{
        command.inherit_stdin ? ::GetStdHandle(STD_INPUT_HANDLE) : nullptr,
        command.output == OutputMode::inherit ? ::GetStdHandle(STD_OUTPUT_HANDLE) : our_errors,
        our_errors};
    std::array<Handle, 2> write_ends;
    for (std::size_t i = 0; i < streams.size() && command.output == OutputMode::capture; ++i) {
      if (const DWORD error = pipe_of(streams[i]).open(executor_, write_ends[i])) {
        return preparation_fault(error);
      }
      standard[i + 1] = write_ends[i].get();
    }
    return tree_.start(command, standard);
  }

  /// A command that has begun is never killed for want of a handle: it may be half done.
  void await_exit() {
    const auto look = [self = shared_from_this()](AsioErrorCode error) {
      // A wait that could not be set up fails at once.
      error ? self->poll_for_exit() : self->on_exit_ready();
    };
    const HANDLE ours = ::GetCurrentProcess();
    HANDLE copy = nullptr;
    if (::DuplicateHandle(ours, tree_.process(), ours, &copy, SYNCHRONIZE, FALSE, 0) == FALSE) {
      return poll_for_exit();
    }
    process_.emplace(executor_, copy).async_wait(look);
  }

  void poll_for_exit() {
    after_a_moment(polling_, [self = shared_from_this()] { self->on_exit_ready(); });
  }

  void after_a_moment(std::optional<asio::steady_timer>& timer, Callback<> work) {
    if (!timer) timer.emplace(executor_);
    timer->expires_after(polling_interval);
    timer->async_wait([work = std::move(work)](AsioErrorCode error) {
      if (!error) work();
    });
  }

  void await_output(OutputStream stream) {
    if (!pipe_of(stream)) return;
    pipe_of(stream).wait([weak = weak_from_this(), stream] {
      if (const auto self = weak.lock()) self->on_output_ready(stream);
    });
  }

  /// One read for each turn of the event loop. The next wait begins before the callback, so that
  /// one that throws does not leave the child blocked on a full pipe.
  void on_output_ready(OutputStream stream) {
    OutputPipe& pipe = pipe_of(stream);
    if (!pipe) return;
    const std::optional<std::size_t> waiting = pipe.bytes_waiting();
    if (!waiting) return pipe.close();
    std::array<char, read_size> buffer;
    const std::size_t count = *waiting > 0 ? pipe.read_some(buffer) : 0;
    await_output(stream);
    emit(stream, {buffer.data(), count});
  }

  /// Reads what has been written so far, and no more: a descendant may write for ever.
  void drain(OutputStream stream) {
    OutputPipe& pipe = pipe_of(stream);
    std::array<char, read_size> buffer;
    for (std::size_t left = pipe ? pipe.bytes_waiting().value_or(0) : 0; left > 0;) {
      const std::size_t count =
          pipe.read_some({buffer.data(), left < read_size ? left : read_size});
      if (count == 0) return;
      left -= count;
      emit(stream, {buffer.data(), count});
    }
  }

  void emit(OutputStream stream, std::string_view text) const {
    if (events_.on_output && !text.empty()) events_.on_output(stream, text);
  }

  void on_exit_ready() {
    const std::optional<Exit> exit = tree_.take_exit();
    exit ? conclude(*exit, most_looks_at_descendants) : poll_for_exit();
  }

  void conclude(const Exit& exit, int looks_left) {
    if (looks_left > 0 && tree_.is_unsettled()) {
      return after_a_moment(polling_, [self = shared_from_this(), exit, looks_left] {
        self->conclude(exit, looks_left - 1);
      });
    }
    on_unwind([this] { close_pipes(); }, [&] { report_soon(exit); });
    report(exit);
  }

  void close_pipes() {
    for (const OutputStream stream : streams) {
      drain(stream);
      OutputPipe& pipe = pipe_of(stream);
      if (tree_.keeps_descendants() && pipe && pipe.bytes_waiting()) pipe.discard_until_closed();
      pipe.close();
    }
  }

  void report_soon(const Exit& exit) {
    post_to(executor_, [self = shared_from_this(), exit] { self->report(exit); });
  }

  void report(const Exit& exit) {
    const ProcessEvents events = std::exchange(events_, {});
    if (events.on_exit) events.on_exit(exit);
  }

  void send(int signal) {
    if (tree_.send(signal)) return;
    after_a_moment(resending_, [weak = weak_from_this(), signal] {
      if (const auto self = weak.lock()) self->send(signal);
    });
  }

  Executor executor_;
  ProcessEvents events_;
  /// Not a `Timer`: a real child does not wait for a virtual clock.
  std::optional<asio::steady_timer> polling_;
  std::optional<asio::steady_timer> resending_;
  std::optional<asio::windows::object_handle> process_;
  OutputPipe output_;
  OutputPipe errors_;
  ProcessTree tree_;
};

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE
