#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <probekit/command.hpp>
#include <probekit/detail/async/asio.hpp>
#include <probekit/detail/supervisor/callbacks.hpp>
#include <probekit/detail/workload_group/line_splitter.hpp>
#include <probekit/runner.hpp>
#include <probekit/workload_group_events.hpp>

namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE {

/// The user's callbacks, and what is left to tell after the end.
struct GroupCallbacks {
  GroupOptions options{};
  GroupStatus status{};
  Exit last_exit = unstarted_exit();
  bool has_had_plan = false;
  /// Set when the `WorkloadGroup` goes: what is on its way is dropped.
  bool dismissed = false;

  void tell(const Event& event) const {
    if (!dismissed && options.on_event) options.on_event(event);
  }
};

/// Gives one process's output to `on_line`.
class LineReader {
 public:
  LineReader(std::shared_ptr<GroupCallbacks> callbacks, std::string name)
      : callbacks_(std::move(callbacks)), name_(std::move(name)) {}

  void read(OutputStream stream, std::string_view text) {
    splitter(stream).append(text);
    deliver(stream);
  }

  void close() {
    for (const auto stream : {OutputStream::standard_output, OutputStream::standard_error}) {
      splitter(stream).close();
      deliver(stream);
    }
  }

 private:
  LineSplitter& splitter(OutputStream stream) {
    return splitters_.at(static_cast<std::size_t>(stream));
  }

  void deliver(OutputStream stream) {
    while (std::optional<OutputLine> line = splitter(stream).take()) {
      line->name = name_;
      line->stream = stream;
      if (!callbacks_->dismissed) callbacks_->options.on_line(*line);
    }
  }

  std::shared_ptr<GroupCallbacks> callbacks_;
  std::string name_;
  std::array<LineSplitter, 2> splitters_;
};

/// The runner of one member: the group's, which all share, with the output read as lines.
inline AnyRunner member_runner(std::shared_ptr<AnyRunner> shared,
                               std::shared_ptr<GroupCallbacks> told) {
  return [runner = std::move(shared), callbacks = std::move(told)](
             const Executor& executor, const Command& command, ProcessEvents events) {
    if (callbacks->options.on_line) {
      const auto reader = std::make_shared<LineReader>(callbacks, command.target_name);
      events.on_output = [reader](OutputStream stream, std::string_view text) {
        reader->read(stream, text);
      };
      // The exit goes first, in case `on_line` throws. What it leads to is posted, so comes later.
      events.on_exit = [reader, exited = std::move(events.on_exit)](Exit exit) {
        exited(std::move(exit));
        reader->close();
      };
    }
    return (*runner)(executor, command, std::move(events));
  };
}

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE
