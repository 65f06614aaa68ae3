#pragma once

// What a `Match` is asked, and the words for its failures.

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include <probekit/detail/util/text.hpp>

namespace probekit::detail {

/// The most bytes of a target's text that a message shows.
inline constexpr std::size_t max_excerpt_size = 200;

/// The start of `text`, in whole characters, with `...` if there is more.
inline std::string excerpt(std::string_view text) {
  std::string start;
  while (!text.empty() && start.size() < max_excerpt_size) start += take_character(text);
  return text.empty() ? start : start + "...";
}

/// How much of a target's text was read.
enum class TextExtent : std::uint8_t {
  whole,
  cut,         ///< It goes on past a limit.
  unfinished,  ///< More may come, or it broke off.
  unreadable,  ///< The bytes are not the text, as when they are compressed.
};

struct TargetText {
  std::string_view text{};
  TextExtent extent = TextExtent::whole;
  /// False if the text may hold a secret.
  bool may_quote = true;
};

/// Is it certain that a text matches or, under a negation, that it does not? Of a text that was
/// not all read, the answer to both may be no.
struct MatchQuery {
  TargetText input{};
  bool wanted = true;
  /// If not null, the reason for a no is appended, in words that follow the text's name.
  std::string* why = nullptr;

  /// The answer for a test that can only find things, and so proves nothing by finding none.
  template <class Describe>
  bool answer_search(bool found, Describe describe) const {
    if (found ? wanted : !wanted && input.extent == TextExtent::whole) return true;
    if (why == nullptr) return false;
    if (!found && !wanted) return undecided(describe(), {});
    contradicted(describe(), {});
    if (!found && input.extent == TextExtent::cut) *why += " in " + first_bytes();
    return false;
  }

  bool contradicted(std::string_view asked, std::string_view found) const {
    if (why == nullptr) return false;
    *why += wanted ? concat({"does not ", asked}) : concat({"does ", asked, ", but must not"});
    if (input.may_quote && !found.empty()) *why += ": found " + escape_controls(excerpt(found));
    return false;
  }

  /// Without a `problem`, it is the unread part that leaves the question open.
  bool undecided(std::string_view asked, std::string problem) const {
    if (why == nullptr) return false;
    if (problem.empty()) {
      problem = input.extent == TextExtent::cut ? "only " + first_bytes() + " were read"
                                                : "its end was not seen";
    }
    *why += concat({wanted ? "must " : "must not ", asked, ", but ", problem});
    return false;
  }

  std::string first_bytes() const {
    return "its first " + std::to_string(input.text.size()) + " bytes";
  }
};

}  // namespace probekit::detail
