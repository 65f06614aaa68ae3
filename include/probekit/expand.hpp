#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <probekit/detail/util/config.hpp>
#include <probekit/detail/util/expansion.hpp>
#include <probekit/detail/util/text.hpp>
#include <probekit/error.hpp>

namespace probekit {

/// Variables by name.
using Variables = std::map<std::string, std::string, std::less<>>;

/// The definition of a variable, whose value may refer to earlier ones.
struct Variable {
  /// Its name.
  std::string name{};
  /// Its value, before expansion.
  std::string value{};
};

/// How to expand.
struct ExpandOptions {
  /// Make an undefined variable an error that names it. Default: it stays as written.
  bool strict = false;
};

namespace detail {

/// The most that one text, or one list of definitions, may expand to. Linux starts no command
/// with more than 6 MiB of arguments and environment.
inline constexpr std::size_t max_expanded_size = std::size_t{16} << 20U;

inline Error expansion_too_large() { return Error{"$(VAR) expansion is larger than 16 MiB"}; }

inline Error undefined_variable(std::string_view name) {
  return Error{concat({"variable ", quote(name), " is not defined"})};
}

inline const std::string* find_variable(const Variables& variables, std::string_view name) {
  const auto found = variables.find(name);
  return found == variables.end() ? nullptr : &found->second;
}

/// As `expand`, but references to the `hidden` names stay as they are written.
inline Expected<std::string> expand_but(const std::set<std::string, std::less<>>* hidden,
                                        std::string_view text, const Variables& variables,
                                        ExpandOptions options) {
  std::string expanded;
  std::string_view undefined;
  bool too_large = false;
  const auto append = [&](std::string_view piece) {
    too_large = expanded.size() + piece.size() > max_expanded_size;
    if (!too_large) expanded += piece;
    return !too_large;
  };
  const auto substitute = [&](std::string_view name, std::string_view written) {
    if (hidden != nullptr && hidden->contains(name)) return append(written);
    if (const std::string* value = find_variable(variables, name)) return append(*value);
    undefined = name;
    return !options.strict && append(written);
  };
  if (scan_references(text, append, substitute)) return expanded;
  return too_large ? expansion_too_large() : undefined_variable(undefined);
}

}  // namespace detail

/// Replaces each `$(NAME)` as the kubelet does: in one pass, with `$$` giving `$`, and without
/// looking inside the values. It fails in strict mode, or if the result is over 16 MiB.
[[nodiscard]] PROBEKIT_NOINLINE inline Expected<std::string> expand(std::string_view text,
                                                                    const Variables& variables,
                                                                    ExpandOptions options = {}) {
  if (text.size() <= detail::max_expanded_size && text.find('$') == std::string_view::npos) {
    return std::string{text};
  }
  return detail::expand_but(nullptr, text, variables, options);
}

/// The text that expands to `text`, whatever the variables.
inline std::string escape(std::string_view text) {
  std::string escaped;
  escaped.reserve(text.size());
  for (const char c : text) escaped.append(c == '$' ? 2 : 1, c);
  return escaped;
}

/// Adds `definitions` to `variables` in order, expanding each from what is defined so far, like a
/// container's `env`. It fails in strict mode, or if the values come to over 16 MiB.
[[nodiscard]] inline Expected<Variables> expand_variables(const std::vector<Variable>& definitions,
                                                          Variables variables = {},
                                                          ExpandOptions options = {}) {
  std::size_t total = 0;
  for (const auto& [name, written] : definitions) {
    auto value = expand(written, variables, options);
    if (value) total += value->size();
    if (total > detail::max_expanded_size) value = detail::expansion_too_large();
    if (!value) return Error{"value of " + detail::quote(name) + ": " + value.error().message};
    variables.insert_or_assign(name, std::move(*value));
  }
  return variables;
}

}  // namespace probekit
