#include "live_table.hpp"

#include <algorithm>
#include <string>
#include <utility>

namespace agent {

LiveTable::~LiveTable() {
  if (hid_typing_) console_->set_echo(true);
}

std::size_t LiveTable::capacity() const { return std::max<std::size_t>(console_->height(), 4) - 1; }

void LiveTable::show(std::vector<Row> rows, std::span<const Cut> cuts) {
  // If the echo is back, we were suspended, and a shell has written below the old table.
  if (console_->set_echo(false) && std::exchange(hid_typing_, true)) shown_.clear();

  const std::size_t width = console_->width();
  // A terminal that has been narrowed has wrapped our lines.
  std::size_t height = 0;
  for (const std::size_t line : shown_)
    height += std::max<std::size_t>((line + width - 1) / width, 1);
  // Wrapping is off meanwhile, in case the terminal takes a character to be wider than we do.
  std::string frame = "\r\x1b[?7l";
  if (height != 0) frame += "\x1b[" + std::to_string(height) + 'A';

  shown_.clear();
  rows.resize(std::min(rows.size(), capacity()));
  for (const Row& row : lay_out(std::move(rows), width, cuts)) {
    std::size_t& line = shown_.emplace_back();
    for (const Cell& cell : row) line += width_of(cell.text);
    frame.append("\x1b[2K").append(console_->paint(row)).append("\n");
  }
  console_->write(frame + "\x1b[J\x1b[?7h");
}

void LiveTable::erase() {
  if (!shown_.empty()) show({}, {});
}

}  // namespace agent
