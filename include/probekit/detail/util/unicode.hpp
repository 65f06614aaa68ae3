#pragma once

// Conversions by the standard library's facets, which need no locale data and no iconv module.

#include <locale>
#include <string>
#include <string_view>

namespace probekit::detail {

/// `char8_t`, unless the host has turned that type off.
using Utf8Unit = decltype(u8'a');

/// Appends `units` to `text` as UTF-8. At half a surrogate pair it stops, and gives false.
inline bool append_utf8(std::string& text, std::u16string_view units) {
  using Facet = std::codecvt<char16_t, Utf8Unit, std::mbstate_t>;
  const std::size_t start = text.size();
  text.resize(start + 3 * units.size());
  auto* const out = reinterpret_cast<Utf8Unit*>(text.data());
  const char16_t* read = units.data();
  const char16_t* const end = read + units.size();
  Utf8Unit* written = out + start;
  std::mbstate_t state{};
  std::use_facet<Facet>(std::locale::classic())
      .out(state, read, end, read, written, out + text.size(), written);
  text.resize(static_cast<std::size_t>(written - out));
  return read == end;
}

/// The code of a UTF-8 character; U+FFFD, as in Go, for a byte that is none.
inline char32_t code_point(std::string_view text) {
  using Facet = std::codecvt<char32_t, Utf8Unit, std::mbstate_t>;
  const auto* read = reinterpret_cast<const Utf8Unit*>(text.data());
  char32_t code = U'\uFFFD';
  char32_t* written = &code;
  std::mbstate_t state{};
  std::use_facet<Facet>(std::locale::classic())
      .in(state, read, read + text.size(), read, written, written + 1, written);
  return code;
}

/// YAML's rule: UTF-16 begins with a byte-order mark, or with an ASCII character and so a zero.
constexpr bool is_utf16(std::string_view bytes) noexcept {
  return bytes.starts_with("\xFE\xFF") || bytes.starts_with("\xFF\xFE") ||
         (bytes.size() >= 2 && (bytes[0] == '\0') != (bytes[1] == '\0'));
}

}  // namespace probekit::detail
