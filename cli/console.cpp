#include "console.hpp"

#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <cstdlib>

#include <probekit/result.hpp>

namespace agent {
namespace {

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

bool begins_character(char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) != 0x80; }

std::size_t length_of(std::string_view text) {
  return static_cast<std::size_t>(std::count_if(text.begin(), text.end(), begins_character));
}

/// Pads or cuts `text` to `length` characters.
void fit(std::string& text, std::size_t length) {
  std::size_t seen = 0;
  text.erase(std::find_if(text.begin(), text.end(),
                          [&](char byte) { return begins_character(byte) && ++seen > length; }),
             text.end());
  text.append(length - std::min(length, seen), ' ');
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

std::string Console::paint(const Cell& cell) const {
  constexpr std::array<std::string_view, 7> codes{"", "32", "33", "31", "35", "2", "1"};
  if (!coloured_ || cell.colour == Colour::plain) return cell.text;
  return "\x1b[" + std::string{codes.at(static_cast<std::size_t>(cell.colour))} + 'm' + cell.text +
         "\x1b[0m";
}

void Console::write_line(const Row& cells) {
  std::string line;
  for (const Cell& cell : cells) {
    if (cell.text.empty()) continue;
    if (!line.empty()) line += ' ';
    line += paint({probekit::printable(cell.text), cell.colour});
  }
  write(line + '\n');
}

std::vector<std::string> Console::tabulate(std::vector<Row> rows, std::size_t width) const {
  constexpr std::size_t gap = 2;
  std::vector<std::size_t> columns;
  for (Row& row : rows) {
    while (!row.empty() && row.back().text.empty()) row.pop_back();
    columns.resize(std::max(columns.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i) {
      row[i].text = probekit::printable(row[i].text);
      if (row.size() > 1) columns[i] = std::max(columns[i], length_of(row[i].text) + gap);
    }
  }
  std::vector<std::string> lines;
  for (Row& row : rows) {
    std::string& line = lines.emplace_back();
    std::size_t room = width;
    for (std::size_t i = 0; i < row.size(); ++i) {
      const bool last = i + 1 == row.size();
      const std::size_t length = std::min(room, last ? length_of(row[i].text) : columns[i]);
      fit(row[i].text, length);
      line += paint(row[i]);
      room -= length;
    }
  }
  return lines;
}

void say(std::string_view message) {
  Console::errors().write_line({{"probekit:", Colour::bold}, {std::string{message}}});
}

std::size_t LiveTable::capacity() const { return std::max<std::size_t>(console_->height(), 4) - 1; }

void LiveTable::show(std::vector<Row> rows) {
  rows.resize(std::min(rows.size(), capacity()));
  // Wrapping is off meanwhile, since wide characters would wrap a line and spoil the count.
  std::string frame = "\r\x1b[?7l";
  if (lines_shown_ != 0) frame += "\x1b[" + std::to_string(lines_shown_) + 'A';
  lines_shown_ = rows.size();
  for (const std::string& line : console_->tabulate(std::move(rows), console_->width())) {
    frame.append("\x1b[2K").append(line).append("\n");
  }
  console_->write(frame + "\x1b[J\x1b[?7h");
}

}  // namespace agent
