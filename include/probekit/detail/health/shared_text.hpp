#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace probekit::detail::health {

/// Beyond this many bytes still being sent, clients share a text of the `metrics` callback.
inline constexpr std::size_t text_budget = std::size_t{4} << 20U;

/// Bounds the memory of a callback that gives its whole text at once: two texts, or the budget and
/// one more. Only the newest gains readers, so the older one goes within a connection's lifetime
/// and makes room for a fresh one. Were one text the limit, overlapping readers could keep it for
/// ever.
class SharedText {
 public:
  using Text = std::shared_ptr<const std::string>;

  Text get(const std::function<std::string()>& render) {
    std::erase_if(texts_, [](const auto& text) { return text.expired(); });
    std::size_t held = 0;
    for (const auto& text : texts_) held += text.lock()->size();
    if (texts_.size() >= 2 && held > text_budget) return texts_.back().lock();
    Text fresh = std::make_shared<const std::string>(render());
    texts_.emplace_back(fresh);
    return fresh;
  }

 private:
  std::vector<std::weak_ptr<const std::string>> texts_;
};

}  // namespace probekit::detail::health
