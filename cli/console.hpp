#pragma once

// Standard output and standard error, as a pipe or a terminal wants them.

#include <cstddef>
#include <deque>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "layout.hpp"

namespace agent {

class Console {
 public:
  /// The most that is kept for a slow reader. Later lines are dropped, and counted.
  static constexpr std::size_t max_backlog = std::size_t{16} << 20U;

  static Console& output();
  static Console& errors();

  /// True for a terminal that can move its cursor.
  bool is_terminal() const { return terminal_; }
  /// Why a write failed, as an `errno`; 0 if none has. Nothing is written after that.
  int error() const { return error_; }
  std::size_t width() const;
  std::size_t height() const;

  void write(std::string_view bytes);
  /// With a callback, `write` never waits: it keeps what the reader is not ready for, and calls
  /// back when there begins to be some.
  void on_backlog(std::function<void()> callback) { on_backlog_ = std::move(callback); }
  bool has_backlog() const { return !backlog_.empty(); }
  /// Writes the backlog until the reader pauses for `patience_ms`, which is for ever if negative.
  /// True if none is left.
  bool flush(int patience_ms);
  /// Writes cells on one line, a space apart.
  void write_line(const Row& cells);
  /// Lines up cells in columns.
  std::vector<std::string> tabulate(std::vector<Row> rows) const;
  /// Joins printable cells, in their colours.
  std::string paint(const Row& cells) const;
  /// Has the terminal show what is typed, or not. True if that changed anything; a background job
  /// never does.
  bool set_echo(bool on) const;

 private:
  explicit Console(int descriptor);
  void write_fully(std::string_view bytes);

  int descriptor_;
  bool terminal_;
  bool coloured_;
  int error_ = 0;
  std::function<void()> on_backlog_;
  std::deque<std::string> backlog_;
  std::size_t backlog_size_ = 0;
  std::size_t dropped_ = 0;
};

/// Writes `probekit: message` to standard error.
void say(std::string_view message);

/// While it lives, what its thread would `say` is added to `messages` instead.
class Diversion {
 public:
  explicit Diversion(std::vector<std::string>& messages);
  Diversion(const Diversion&) = delete;
  Diversion& operator=(const Diversion&) = delete;
  ~Diversion();
};

}  // namespace agent
