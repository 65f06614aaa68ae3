#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <string>
#include <string_view>

#include <probekit/detail/yaml/scalar.hpp>

namespace probekit::detail::manifest {

/// A YAML document in three flat stores. An alias is a second link to the same cell.
struct Tree {
  enum class Shape : std::uint8_t { plain, quoted, list, map };

  struct Cell {
    /// Where a scalar's text, or a collection's links, start.
    std::uint32_t first = 0;
    std::uint32_t size = 0;
    std::uint32_t line = 0;
    /// How many of a map's entries come from merge keys. They stand first, so its own win.
    std::uint32_t merged = 0;
    Shape shape = Shape::plain;
    bool anchored = false;
  };

  std::size_t bytes() const noexcept {
    return (cells.size() * sizeof(Cell)) + (links.size() * sizeof(std::uint32_t)) + text.size();
  }

  std::deque<Cell> cells;
  /// A list's items, or a map's keys and values in turn.
  std::deque<std::uint32_t> links;
  std::string text;
};

/// A view of one cell. The default is an absent value, which reads as null.
class Node {
 public:
  Node() = default;
  Node(const Tree& tree, std::uint32_t id) : tree_(&tree), cell_(tree.cells[id]), id_(id) {}

  Type type() const {
    if (is_map()) return Type::map;
    if (is_list()) return Type::list;
    return cell_.shape == Tree::Shape::quoted ? Type::string : plain_type(text());
  }

  bool is_map() const noexcept { return cell_.shape == Tree::Shape::map; }
  bool is_list() const noexcept { return cell_.shape == Tree::Shape::list; }
  bool is_scalar() const noexcept { return !is_map() && !is_list(); }
  bool is_null() const { return text().size() <= 4 && type() == Type::null; }
  bool is_anchored() const noexcept { return cell_.anchored; }
  std::size_t line() const noexcept { return cell_.line; }
  std::uint32_t id() const noexcept { return id_; }

  /// A scalar as written; empty for a collection.
  std::string_view text() const {
    if (tree_ == nullptr || !is_scalar()) return {};
    return std::string_view{tree_->text}.substr(cell_.first, cell_.size);
  }

  /// The same, but empty for null.
  std::string_view str() const { return is_null() ? std::string_view{} : text(); }

  std::size_t items() const noexcept { return is_list() ? cell_.size : 0; }
  Node item(std::size_t i) const { return {*tree_, tree_->links[cell_.first + i]}; }

  std::size_t entries() const noexcept { return is_map() ? cell_.size / 2 : 0; }
  std::size_t merged_entries() const noexcept { return cell_.merged; }
  Node key(std::size_t i) const { return item(2 * i); }
  Node value(std::size_t i) const { return item((2 * i) + 1); }

  /// The entry for a key, or `entries()`. Of duplicates the last counts, as in Kubernetes.
  std::size_t find(std::string_view name) const {
    for (std::size_t i = entries(); i-- > 0;) {
      if (key(i).text() == name) return i;
    }
    return entries();
  }

  Node operator[](std::string_view name) const {
    const std::size_t i = find(name);
    return i < entries() ? value(i) : Node{};
  }

  bool has(std::string_view name) const { return !(*this)[name].is_null(); }

  /// YAML reads `{{ x }}` as a map whose key is a map.
  bool is_template() const { return entries() > 0 && key(0).is_map(); }

 private:
  const Tree* tree_ = nullptr;
  Tree::Cell cell_;
  std::uint32_t id_ = 0;
};

}  // namespace probekit::detail::manifest
