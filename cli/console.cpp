#include "console.hpp"

#include <poll.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <cstdlib>

#include <probekit/result.hpp>

namespace agent {
namespace {

thread_local std::vector<std::string>* diverted = nullptr;

std::string_view setting(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

winsize window_of(int descriptor) {
  winsize size{};
  if (::ioctl(descriptor, TIOCGWINSZ, &size) != 0 || size.ws_row == 0 || size.ws_col == 0) {
    return {.ws_row = 24, .ws_col = 80, .ws_xpixel = 0, .ws_ypixel = 0};
  }
  return size;
}

bool becomes_writable(int descriptor, int timeout_ms) {
  pollfd writable{.fd = descriptor, .events = POLLOUT, .revents = 0};
  return ::poll(&writable, 1, timeout_ms) > 0;
}

}  // namespace

Console::Console(int descriptor)
    : descriptor_(descriptor),
      terminal_(::isatty(descriptor) == 1 && setting("TERM") != "dumb"),
      coloured_(terminal_ && setting("NO_COLOR").empty()) {}

Console& Console::output() {
  static Console console{STDOUT_FILENO};
  return console;
}

Console& Console::errors() {
  static Console console{STDERR_FILENO};
  return console;
}

std::size_t Console::width() const { return window_of(descriptor_).ws_col; }
std::size_t Console::height() const { return window_of(descriptor_).ws_row; }

void Console::write(std::string_view bytes) {
  if (!on_backlog_) return write_fully(bytes);
  const bool was_waiting = has_backlog();
  if (backlog_size_ < max_backlog) {
    backlog_size_ += bytes.size();
    // A pipe that is writable has room for this much, and perhaps no more.
    for (std::size_t at = 0; at < bytes.size(); at += PIPE_BUF) {
      backlog_.emplace_back(bytes.substr(at, PIPE_BUF));
    }
  } else {
    ++dropped_;
  }
  if (!flush(0) && !was_waiting) on_backlog_();
}

bool Console::flush(int patience_ms) {
  while (has_backlog()) {
    if (error_ == 0 && !becomes_writable(descriptor_, patience_ms)) return false;
    write_fully(backlog_.front());
    backlog_size_ -= backlog_.front().size();
    backlog_.pop_front();
  }
  if (dropped_ != 0) {
    errors().write_fully("probekit: " + std::to_string(std::exchange(dropped_, 0)) +
                         " lines were dropped, since they were not read in time\n");
  }
  return true;
}

void Console::write_fully(std::string_view bytes) {
  while (error_ == 0 && !bytes.empty()) {
    const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
    if (written >= 0) {
      bytes.remove_prefix(static_cast<std::size_t>(written));
      continue;
    }
    const int error = errno;
    // Our only signals ask us to stop, which a reader that has stopped reading must not prevent.
    const bool again = (error == EAGAIN && becomes_writable(descriptor_, -1)) ||
                       (error == EINTR && becomes_writable(descriptor_, 1000));
    if (!again) error_ = error;
  }
}

bool Console::set_echo(bool on) const {
  const pid_t foreground = ::tcgetpgrp(descriptor_);
  if (foreground > 0 && foreground != ::getpgrp()) return false;
  termios modes{};
  if (::tcgetattr(descriptor_, &modes) != 0 || ((modes.c_lflag & ECHO) != 0) == on) return false;
  modes.c_lflag ^= ECHO;
  return ::tcsetattr(descriptor_, TCSANOW, &modes) == 0;
}

std::string Console::paint(const Row& cells) const {
  constexpr std::array<std::string_view, 7> codes{"", "32", "33", "31", "35", "2", "1"};
  std::string line;
  for (const Cell& cell : cells) {
    if (!coloured_ || cell.colour == Colour::plain) {
      line += cell.text;
    } else {
      line.append("\x1b[").append(codes.at(static_cast<std::size_t>(cell.colour))).append("m");
      line.append(cell.text).append("\x1b[0m");
    }
  }
  return line;
}

void Console::write_line(const Row& cells) {
  std::string line;
  for (const Cell& cell : cells) {
    if (cell.text.empty()) continue;
    if (!line.empty()) line += ' ';
    line += paint(Row{Cell{probekit::printable(cell.text), cell.colour}});
  }
  write(line + '\n');
}

std::vector<std::string> Console::tabulate(std::vector<Row> rows) const {
  std::vector<std::string> lines;
  lines.reserve(rows.size());
  for (const Row& row : lay_out(std::move(rows))) lines.push_back(paint(row));
  return lines;
}

Diversion::Diversion(std::vector<std::string>& messages) { diverted = &messages; }
Diversion::~Diversion() { diverted = nullptr; }

void say(std::string_view message) {
  if (diverted != nullptr) return diverted->push_back(std::string{message});
  Console::errors().write_line({{"probekit:", Colour::bold}, {std::string{message}}});
}

}  // namespace agent
