#pragma once

#include <concepts>

namespace probekit::detail {

/// The base of what an `IntrusiveList` can hold. It must be unlinked before it is destroyed.
class ListNode {
 public:
  ListNode() = default;
  ListNode(const ListNode&) = delete;
  ListNode& operator=(const ListNode&) = delete;
  ~ListNode() = default;

  [[nodiscard]] bool is_linked() const noexcept { return next_ != this; }

  /// Takes it off its list, if it is on one.
  void unlink() noexcept {
    previous_->next_ = next_;
    next_->previous_ = previous_;
    previous_ = next_ = this;
  }

 private:
  template <std::derived_from<ListNode>>
  friend class IntrusiveList;

  ListNode* previous_{this};
  ListNode* next_{this};
};

/// A queue that owns nothing and never allocates, and from which any item can leave at once.
template <std::derived_from<ListNode> Item>
class IntrusiveList {
 public:
  [[nodiscard]] bool empty() const noexcept { return !head_.is_linked(); }

  [[nodiscard]] Item& front() const noexcept {
    return static_cast<Item&>(*head_.next_);  // NOLINT(*-static-cast-downcast): only items.
  }

  [[nodiscard]] Item& back() const noexcept {
    return static_cast<Item&>(*head_.previous_);  // NOLINT(*-static-cast-downcast): only items.
  }

  void push_back(Item& item) noexcept {
    ListNode& node = item;
    node.previous_ = head_.previous_;
    node.next_ = &head_;
    head_.previous_->next_ = &node;
    head_.previous_ = &node;
  }

 private:
  ListNode head_;
};

}  // namespace probekit::detail
