#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <probekit/detail/yaml/key_advice.hpp>
#include <probekit/detail/yaml/limits.hpp>
#include <probekit/detail/yaml/report.hpp>
#include <probekit/detail/yaml/tree.hpp>

namespace probekit::detail::manifest {

/// A document, or an item of the list that a document is. It is valid during the call only.
struct Object {
  Node node{};
  /// Empty for a document, else `items[3]` or `[3]`.
  std::string path{};
  /// The `kind` of the list that it is in.
  std::string_view list_kind{};
  /// How many of a document's items came before it, and are no longer in it.
  std::size_t items_before = 0;
};

/// Builds trees from YAML events, within the limits on nesting, size and aliases. The items of a
/// top-level list are handed over and forgotten one by one, so a cluster's pods need the tree of
/// only one. The document follows, without them.
class TreeBuilder {
 public:
  using Consumer = std::function<void(const Object&)>;

  TreeBuilder(Limits limits, Report& report, Consumer consumer)
      : limits_(limits), report_(&report), consumer_(std::move(consumer)) {}

  /// Sets the line of the events that follow.
  void at(std::size_t line) noexcept { line_ = line; }

  /// Advises on the value that comes next.
  void refused_by_kubectl(std::string_view what) {
    report_->defer(Rule::kubectl_refuses, here(), concat({"kubectl refuses ", what}));
  }

  void scalar(std::string_view text, Tree::Shape shape, std::string_view anchor) {
    const Tree::Cell cell{.first = narrow(tree_.text.size()),
                          .size = narrow(text.size()),
                          .line = narrow(line_),
                          .shape = shape};
    if (!fits(text.size())) return;
    if (shape == Tree::Shape::plain && text.size() <= 5 && is_not_finite(text)) {
      refused_by_kubectl("an infinite or undefined number; put it in quotes");
    }
    tree_.text += text;
    complete(cell, {.weight = sizeof cell + text.size()}, anchor);
  }

  void open(Tree::Shape shape, std::string_view anchor) {
    if (frames_.size() == max_depth) return too_deep();
    if (shape == Tree::Shape::list && anchor.empty()) start_streaming();
    // Until the collection ends, its name can only mean itself.
    if (!anchor.empty()) define(anchor, std::nullopt);
    frames_.push_back({shape, line_, pending_.size(), std::string{anchor}, {}});
    anchor_bytes_ += anchor.size();
  }

  void close() {
    const Frame frame = frames_.back();
    Tree::Cell cell{
        .first = narrow(tree_.links.size()), .line = narrow(frame.line), .shape = frame.shape};
    if (frame.shape == Tree::Shape::map) {
      link_entries(frame.first, cell);
      if (report_->wants_advice()) advise_on_keys(frame.first);
    } else {
      for (std::size_t i = frame.first; i < pending_.size(); ++i) link(pending_[i]);
    }
    pending_.resize(frame.first);
    frames_.pop_back();
    if (stream_ && frames_.size() < stream_->depth) stream_.reset();
    cell.size = narrow(tree_.links.size() - cell.first);
    if (!fits(0)) return;
    complete(cell, {.weight = frame.extent.weight + sizeof cell, .height = frame.extent.height + 1},
             frame.anchor);
  }

  void alias(std::string_view name) {
    const auto found = anchors_.find(name);
    // The name is not shown: it may be a Secret's value that starts with a star.
    if (found == anchors_.end()) {
      return fail("an alias has no anchor before it; put quotes round text that starts with *");
    }
    const std::optional<Extent> extent = found->second;
    if (!extent) return fail("an alias is inside its own anchor");
    alias_bytes_ += extent->weight;
    if (alias_bytes_ > limits_.aliases) {
      return fail("too large: its aliases expand to over " + size_text(limits_.aliases));
    }
    if (frames_.size() + extent->height > max_depth) return too_deep();
    if (fits(0)) attach(*extent);
  }

 private:
  /// A finished value, and its size and depth with aliases written out.
  struct Extent {
    std::uint32_t id = 0;
    std::size_t weight = 0;
    std::size_t height = 0;
  };

  struct Frame {
    Tree::Shape shape;
    std::size_t line;
    std::size_t first;
    std::string anchor;
    Extent extent;
  };

  /// The top-level list being handed over, and the sizes to cut the tree back to after each item.
  struct Stream {
    std::size_t depth = 0;
    std::string kind{};
    std::size_t cells = 0;
    std::size_t links = 0;
    std::size_t text = 0;
    std::size_t anchor_bytes = 0;
  };

  static std::uint32_t narrow(std::size_t size) noexcept {
    return static_cast<std::uint32_t>(size);
  }

  void fail(std::string message) { report_->stop({line_}, std::move(message)); }

  void too_deep() { fail("nested more than " + std::to_string(max_depth) + " levels deep"); }

  bool fits(std::size_t more) {
    const std::size_t held = anchor_bytes_ + (pending_.size() * sizeof(std::uint32_t));
    if (tree_.bytes() + held + more > limits_.tree) {
      fail("too large: one object takes over " + size_text(limits_.tree) + " to hold");
    }
    return !report_->stopped();
  }

  void define(std::string_view anchor, std::optional<Extent> extent) {
    constexpr std::size_t entry_size = 112;
    anchors_.insert_or_assign(std::string{anchor}, extent);
    anchor_bytes_ += anchor.size() + entry_size;
  }

  void link(std::uint32_t id) { tree_.links.push_back(id); }

  bool is_merge_key(std::uint32_t id) const {
    return tree_.cells[id].shape == Tree::Shape::plain && Node{tree_, id}.text() == "<<";
  }

  void link_entries(std::size_t first, Tree::Cell& cell) {
    for (std::size_t i = first; i + 1 < pending_.size(); i += 2) {
      if (!is_merge_key(pending_[i])) continue;
      const Node value{tree_, pending_[i + 1]};
      if (!value.is_list()) merge(value);
      for (std::size_t item = value.items(); item-- > 0;) merge(value.item(item));
    }
    cell.merged = narrow((tree_.links.size() - cell.first) / 2);
    for (std::size_t i = first; i + 1 < pending_.size(); i += 2) {
      if (is_merge_key(pending_[i])) continue;
      link(pending_[i]);
      link(pending_[i + 1]);
    }
  }

  /// The place of the value that comes next.
  Where here() const {
    Where where{line_};
    for (std::size_t i = 0; i < frames_.size() && report_->wants_advice(); ++i) {
      const std::size_t end = i + 1 < frames_.size() ? frames_[i + 1].first : pending_.size();
      const std::size_t count = end - frames_[i].first;
      if (frames_[i].shape == Tree::Shape::list) {
        const bool streamed = stream_ && stream_->depth == i + 1;
        where.field = indexed(where.field, count + (streamed ? handed_over_ : 0));
      } else if (count % 2 == 1) {
        where = member(where, Node{tree_, pending_[end - 1]}.text(), line_);
      }
    }
    return where;
  }

  void advise_on_keys(std::size_t first) {
    KeyAdviser adviser{*report_, [this] { return here(); }};
    for (std::size_t i = first; i + 1 < pending_.size(); i += 2) {
      const Node key{tree_, pending_[i]};
      const Node value{tree_, pending_[i + 1]};
      if (is_merge_key(pending_[i])) {
        adviser.on_merge(key, value);
      } else {
        adviser.on_entry(key, value);
      }
    }
  }

  void merge(const Node& map) {
    if (!map.is_map()) return report_->stop({map.line()}, "<< takes a map or a list of maps");
    for (std::size_t i = 0; i < map.entries(); ++i) {
      link(map.key(i).id());
      link(map.value(i).id());
    }
  }

  void complete(const Tree::Cell& cell, Extent extent, std::string_view anchor) {
    extent.id = narrow(tree_.cells.size());
    tree_.cells.push_back(cell);
    tree_.cells.back().anchored = !anchor.empty();
    if (!anchor.empty()) define(anchor, extent);
    attach(extent);
  }

  void attach(const Extent& extent) {
    const Node node{tree_, extent.id};
    if (frames_.empty()) return end_document(node);
    if (frames_.size() > deep_level && ++deep_values_ > max_deep_values) {
      return fail("more than " + std::to_string(max_deep_values) + " values are nested over " +
                  std::to_string(deep_level) + " levels deep");
    }
    if (stream_ && frames_.size() == stream_->depth && hand_over(node)) return;
    pending_.push_back(extent.id);
    Extent& parent = frames_.back().extent;
    parent.weight += extent.weight;
    parent.height = (std::max)(parent.height, extent.height);
  }

  void end_document(const Node& root) {
    consumer_({.node = root, .items_before = handed_over_});
    cut_back({});
    anchors_.clear();
    anchor_bytes_ = 0;
    handed_over_ = 0;
    streamed_ = false;
  }

  void start_streaming() {
    if (streamed_ || frames_.size() > 1) return;
    Stream stream{.depth = frames_.size() + 1};
    if (!frames_.empty()) {
      const bool is_value = frames_[0].shape == Tree::Shape::map && pending_.size() % 2 == 1;
      if (!is_value || Node{tree_, pending_.back()}.text() != "items") return;
      for (std::size_t i = 0; i + 1 < pending_.size(); i += 2) {
        if (Node{tree_, pending_[i]}.text() != "kind") continue;
        stream.kind = shorten(Node{tree_, pending_[i + 1]}.str());
      }
    }
    streamed_ = true;
    mark(stream_.emplace(std::move(stream)));
  }

  void mark(Stream& stream) const {
    stream.cells = tree_.cells.size();
    stream.links = tree_.links.size();
    stream.text = tree_.text.size();
    stream.anchor_bytes = anchor_bytes_;
  }

  void cut_back(const Stream& stream) {
    tree_.cells.resize(stream.cells);
    tree_.links.resize(stream.links);
    tree_.text.resize(stream.text);
  }

  bool hand_over(const Node& item) {
    if (!stream_) return false;
    Stream& stream = *stream_;
    const bool in_map = stream.depth == 2;
    if (in_map && stream.kind.empty() && !item.has("kind")) {
      // It takes its kind from the list, which has yet to say.
      stream_.reset();
      return false;
    }
    consumer_({item, indexed(in_map ? "items" : "", handed_over_++), stream.kind});
    if (anchor_bytes_ == stream.anchor_bytes) cut_back(stream);
    mark(stream);
    return true;
  }

  Limits limits_;
  Report* report_;
  Consumer consumer_;
  Tree tree_;
  std::vector<Frame> frames_;
  /// The children of the collections that are still open.
  std::vector<std::uint32_t> pending_;
  std::map<std::string, std::optional<Extent>, std::less<>> anchors_;
  std::optional<Stream> stream_;
  std::size_t handed_over_ = 0;
  std::size_t anchor_bytes_ = 0;
  std::size_t alias_bytes_ = 0;
  std::size_t deep_values_ = 0;
  std::size_t line_ = 0;
  bool streamed_ = false;
};

}  // namespace probekit::detail::manifest
