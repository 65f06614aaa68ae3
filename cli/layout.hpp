#pragma once

// Fits a table to a terminal's width.

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace agent {

enum class Colour { plain, green, yellow, red, magenta, faint, bold };

/// Text from anywhere: it is made printable on its way out.
struct Cell {
  std::string text{};
  Colour colour = Colour::plain;
};
using Row = std::vector<Cell>;

/// One way to save room: narrow a column to `width`, or leave it out if that is zero.
struct Cut {
  std::size_t column = 0;
  std::size_t width = 0;
};

/// How many of a terminal's columns printable text takes.
std::size_t width_of(std::string_view text);

/// Makes the cells printable, and pads them into columns. While the table is wider than `width`,
/// `cuts` are made in order; text loses its middle. A row of one cell is outside the columns.
std::vector<Row> lay_out(std::vector<Row> rows, std::size_t width = std::string::npos,
                         std::span<const Cut> cuts = {});

}  // namespace agent
