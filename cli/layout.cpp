#include "layout.hpp"

#include <algorithm>
#include <bit>
#include <set>
#include <utility>

#include <probekit/result.hpp>

#include "system.hpp"

namespace agent {
namespace {

constexpr std::size_t column_gap = 2;
constexpr std::string_view ellipsis = "...";

/// Takes the first character off UTF-8 text, and gives its width.
std::size_t take_character(std::string_view& text) {
  const auto lead = static_cast<unsigned char>(text.front());
  const std::size_t size =
      std::clamp<std::size_t>(static_cast<std::size_t>(std::countl_one(lead)), 1, text.size());
  unsigned code = lead & (0x7FU >> size);
  for (const char byte : text.substr(1, size - 1)) {
    code = (code << 6U) | (static_cast<unsigned char>(byte) & 0x3FU);
  }
  text.remove_prefix(size);
  return size == 1 ? 1 : character_width(code);
}

/// The longest beginning of `text` that fits in `width`.
std::string_view head_of(std::string_view text, std::size_t width) {
  std::size_t used = 0;
  for (std::string_view rest = text; !rest.empty();) {
    const std::size_t size = text.size() - rest.size();
    used += take_character(rest);
    if (used > width) return text.substr(0, size);
  }
  return text;
}

/// Keeps `head` columns of the beginning, and as much of the end as then fits.
std::string shortened(std::string_view text, std::size_t width, std::size_t head) {
  std::size_t left = width_of(text);
  if (left <= width) return std::string{text};
  if (width <= ellipsis.size()) return std::string{head_of(text, width)};
  const std::string front = std::string{head_of(text, head)}.append(ellipsis);
  const std::size_t room = width - width_of(front);
  while (left > room) left -= take_character(text);
  return front + std::string{text};
}

/// A third, since the end says most: a container's name, or an error's cause. More or less than
/// that if it keeps more of the column's cells different from each other.
std::size_t best_head(const std::vector<Row>& rows, std::size_t column, std::size_t width) {
  const auto variety = [&](std::size_t limit, std::size_t head) {
    std::set<std::string> texts;
    for (const Row& row : rows) {
      if (column < row.size()) texts.insert(shortened(row[column].text, limit, head));
    }
    return texts.size();
  };
  const std::size_t room = width - std::min(width, ellipsis.size());
  const std::size_t wanted = variety(std::string::npos, 0);
  std::size_t best = room / 3;
  std::size_t most = variety(width, best);
  for (const std::size_t head : {room * 2 / 3, room, std::size_t{0}}) {
    if (most == wanted) break;
    if (const std::size_t count = variety(width, head); count > most) {
      most = count;
      best = head;
    }
  }
  return best;
}

std::size_t table_width(const std::vector<std::size_t>& columns) {
  std::size_t total = 0;
  for (const std::size_t column : columns) total += column == 0 ? 0 : column + column_gap;
  return total - std::min(total, column_gap);
}

void make_cuts(std::vector<std::size_t>& columns, std::size_t width, std::span<const Cut> cuts) {
  std::vector<Cut> undo;
  for (const Cut& cut : cuts) {
    if (table_width(columns) <= width) break;
    if (cut.column >= columns.size() || columns[cut.column] <= cut.width) continue;
    undo.push_back({cut.column, std::exchange(columns[cut.column], cut.width)});
  }
  // What was saved beyond the need goes back, first to what was given up last.
  for (; !undo.empty() && table_width(columns) < width; undo.pop_back()) {
    std::size_t& column = columns[undo.back().column];
    if (column != 0) column = std::min(undo.back().width, column + width - table_width(columns));
  }
}

/// Makes the cells printable, and gives the width of each column's widest.
std::vector<std::size_t> measure(std::vector<Row>& rows) {
  std::vector<std::size_t> columns;
  for (Row& row : rows) {
    while (!row.empty() && row.back().text.empty()) row.pop_back();
    for (Cell& cell : row) cell.text = probekit::printable(cell.text);
    if (row.size() == 1) continue;
    columns.resize(std::max(columns.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i) {
      columns[i] = std::max(columns[i], width_of(row[i].text));
    }
  }
  return columns;
}

}  // namespace

std::size_t width_of(std::string_view text) {
  std::size_t width = 0;
  while (!text.empty()) width += take_character(text);
  return width;
}

std::vector<Row> lay_out(std::vector<Row> rows, std::size_t width, std::span<const Cut> cuts) {
  std::vector<std::size_t> columns = measure(rows);
  const std::vector<std::size_t> whole = columns;
  make_cuts(columns, width, cuts);
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const std::size_t head = columns[i] == whole[i] ? 0 : best_head(rows, i, columns[i]);
    for (Row& row : rows) {
      if (row.size() == 1 || i >= row.size()) continue;
      std::string& text = row[i].text;
      text = shortened(text, columns[i], head);
      if (columns[i] == 0 || i + 1 == row.size()) continue;
      text.append(columns[i] + column_gap - width_of(text), ' ');
    }
  }
  for (Row& row : rows) {
    std::size_t room = width;
    for (Cell& cell : row) {
      cell.text.resize(head_of(cell.text, room).size());
      room -= width_of(cell.text);
    }
  }
  return rows;
}

}  // namespace agent
