#pragma once

#include <concepts>
#include <string_view>

#include <probekit/detail/util/config.hpp>

namespace probekit::detail {

/// Splits `text` by the kubelet's `$(VAR)` grammar, in one pass. `on_text` gets literal pieces,
/// with `$$` already reduced; `on_reference` gets a name and the whole `$(name)`. Either stops
/// the scan by returning false, which is then the result. Inlined, so that it is cold in a caller
/// that is.
template <std::predicate<std::string_view> OnText,
          std::predicate<std::string_view, std::string_view> OnReference>
PROBEKIT_ALWAYS_INLINE inline bool scan_references(std::string_view text, OnText on_text,
                                                   OnReference on_reference) {
  // Remembered, or text full of unclosed "$(" would take quadratic time.
  bool may_close = true;
  for (auto dollar = text.find('$'); dollar != std::string_view::npos; dollar = text.find('$')) {
    if (!on_text(text.substr(0, dollar))) return false;
    text.remove_prefix(dollar);
    if (may_close && text.starts_with("$(")) {
      const auto close = text.find(')');
      may_close = close != std::string_view::npos;
      if (may_close) {
        if (!on_reference(text.substr(2, close - 2), text.substr(0, close + 1))) return false;
        text.remove_prefix(close + 1);
        continue;
      }
    }
    if (!on_text("$")) return false;
    text.remove_prefix(text.starts_with("$$") ? 2 : 1);
  }
  return on_text(text);
}

}  // namespace probekit::detail
