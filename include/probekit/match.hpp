#pragma once

#include <concepts>
#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <probekit/detail/util/matching.hpp>
#include <probekit/detail/util/text.hpp>

namespace probekit {

class Match;

namespace detail {
inline bool proves(const Match& match, const MatchQuery& query);
}  // namespace detail

/// What a `Match` of your own makes of a text.
struct MatchFinding {
  /// Whether the text matches. None if there is no telling: the match and its negation both fail.
  std::optional<bool> matches{};
  /// What the text holds, for a message. It is left out if it may be the echo of a secret.
  std::string found{};
  /// Why there is no telling, such as `it is not XML`. Quote nothing of the text here. Default:
  /// because the text is not whole.
  std::string problem{};
};

/// What a target's text must look like: it contains a substring, or satisfies a predicate. Combine
/// matches with `&&`, `||` and `!`. There are no regular expressions, because `std::regex`
/// overflows the stack on long input; wrap your own engine.
class Match {
 public:
  /// Matches everything.
  Match() = default;
  /// Matches text that contains `substring`, taken as written.
  Match(std::string substring) : text_(std::move(substring)) {}
  /// Matches text that contains `substring`, taken as written.
  Match(const char* substring) : text_(substring) {}

  /// Matches text for which `predicate` is true. It runs on the executor, so it must not block.
  /// It may be given only the start of a text, so have it look for what is there, and use `!` for
  /// what must not be.
  template <class Predicate>
    requires(!std::same_as<Predicate, Match> && std::predicate<Predicate&, std::string_view> &&
             std::copy_constructible<Predicate>)
  Match(Predicate predicate)
      : Match(searching(std::function<bool(std::string_view)>{std::move(predicate)})) {}

  /// A match that explains itself. `description` follows "does not", as in `have a title`.
  /// `examine` is told whether it has the whole text or only the start, and must not block.
  Match(const std::string& description,
        std::function<MatchFinding(std::string_view text, bool whole)> examine)
      : text_(description), rule_([description, look = std::move(examine)](const Query& query) {
          using enum detail::TextExtent;
          const auto extent = query.input.extent;
          const MatchFinding finding =
              extent == unreadable ? MatchFinding{} : look(query.input.text, extent == whole);
          if (!finding.matches) return query.undecided(description, finding.problem);
          return *finding.matches == query.wanted || query.contradicted(description, finding.found);
        }) {}

  /// True if this asks for nothing, and so matches everything.
  bool empty() const noexcept { return text_.empty() && !rule_; }

  /// True if `text`, which is taken to be whole, matches.
  bool matches(std::string_view text) const { return detail::proves(*this, {.input = {text}}); }

  /// What is asked, to follow "does not": `contain "PONG"` or `satisfy the predicate`.
  std::string describe() const { return rule_ ? text_ : "contain " + detail::quote(text_); }

  /// Matches text that `match` does not. It never passes on text that was not read to its end.
  friend Match operator!(Match match) {
    std::string description = "fail to " + match.describe();
    return from_rule(std::move(description), [inner = std::move(match)](Query query) {
      query.wanted = !query.wanted;
      return detail::proves(inner, query);
    });
  }

  /// Matches text that both do. A message names the first that does not.
  friend Match operator&&(Match first, Match second) {
    if (first.empty()) return second;
    return join(std::move(first), Operator::both, std::move(second));
  }

  /// Matches text that either does.
  friend Match operator||(Match first, Match second) {
    return join(std::move(first), Operator::either, std::move(second));
  }

 private:
  using Query = detail::MatchQuery;
  using Rule = std::function<bool(const Query&)>;
  enum class Operator : bool { both, either };

  friend bool detail::proves(const Match& match, const Query& query);

  static Match from_rule(std::string description, Rule rule) {
    Match match{std::move(description)};
    match.rule_ = std::move(rule);
    return match;
  }

  static Match searching(std::function<bool(std::string_view)> predicate) {
    if (!predicate) return {};
    static constexpr const char* description = "satisfy the predicate";
    return from_rule(description, [test = std::move(predicate)](const Query& query) {
      const bool is_provable = query.wanted || query.input.extent == detail::TextExtent::whole;
      if (!is_provable && query.why == nullptr) return false;
      return query.answer_search(test(query.input.text), [] { return description; });
    });
  }

  static Match join(Match first, Operator how, Match second) {
    std::string description = detail::concat(
        {"(", first.describe(), how == Operator::both ? " and " : " or ", second.describe(), ")"});
    auto rule = [a = std::move(first), how, b = std::move(second)](const Query& query) {
      // A negation turns one operator into the other.
      if ((how == Operator::both) == query.wanted) {
        return detail::proves(a, query) && detail::proves(b, query);
      }
      const std::size_t said = query.why != nullptr ? query.why->size() : 0;
      if (detail::proves(a, query)) return true;
      if (query.why != nullptr) *query.why += ", and ";
      if (!detail::proves(b, query)) return false;
      if (query.why != nullptr) query.why->resize(said);
      return true;
    };
    return from_rule(std::move(description), std::move(rule));
  }

  /// The substring or, with a rule, its description.
  std::string text_;
  Rule rule_;
};

namespace detail {

inline bool proves(const Match& match, const MatchQuery& query) {
  if (match.rule_) return match.rule_(query);
  return query.answer_search(query.input.text.find(match.text_) != std::string_view::npos,
                             [&match] { return match.describe(); });
}

/// Nothing if `input` is certain to match. Otherwise why not, in words that follow its name.
inline std::optional<std::string> mismatch(const Match& match, const TargetText& input) {
  std::string why;
  if (proves(match, {.input = input, .why = &why})) return std::nullopt;
  return why;
}

}  // namespace detail
}  // namespace probekit
