#include "console.hpp"

#include <array>

#include <probekit/result.hpp>

#include "system.hpp"

namespace agent {
namespace {

thread_local std::vector<std::string>* diverted = nullptr;

std::string setting(const std::string& name) { return own_variable(name).value_or(""); }

}  // namespace

Console::Console(int descriptor)
    : descriptor_(descriptor),
      terminal_(open_terminal(descriptor) && setting("TERM") != "dumb"),
      coloured_(terminal_ && setting("NO_COLOR").empty()) {}

Console& Console::output() {
  static Console console{standard_output};
  return console;
}

Console& Console::errors() {
  static Console console{standard_error};
  return console;
}

std::size_t Console::width() const { return window_of(descriptor_).columns; }
std::size_t Console::height() const { return window_of(descriptor_).rows; }

void Console::write(std::string_view bytes) {
  if (!on_backlog_) return write_fully(bytes);
  const bool was_waiting = has_backlog();
  if (backlog_size_ < max_backlog) {
    backlog_size_ += bytes.size();
    for (std::size_t at = 0; at < bytes.size(); at += largest_piece()) {
      backlog_.emplace_back(bytes.substr(at, largest_piece()));
    }
  } else {
    ++dropped_;
  }
  if (!flush(0) && !was_waiting) on_backlog_();
}

bool Console::flush(int patience_ms) {
  while (has_backlog()) {
    if (error_ == 0 && !await_room(descriptor_, backlog_.front(), patience_ms)) return false;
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
  if (error_ == 0) error_ = write_all(descriptor_, bytes);
}

bool Console::set_echo(bool on) const { return set_terminal_echo(descriptor_, on); }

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
  if (diverted != nullptr) {
    diverted->emplace_back(message);
    return;
  }
  Console::errors().write_line({{"probekit:", Colour::bold}, {std::string{message}}});
}

}  // namespace agent
