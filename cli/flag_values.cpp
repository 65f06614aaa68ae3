#include <algorithm>
#include <charconv>
#include <chrono>
#include <cstring>
#include <limits>

#include "flags.hpp"
#include "variables.hpp"

namespace agent {
namespace {

std::optional<int> whole_number(std::string_view text, int base = 10) {
  int number = 0;
  const char* const last = std::to_address(text.end());
  const auto [end, error] = std::from_chars(std::to_address(text.begin()), last, number, base);
  if (error != std::errc{} || end != last) return std::nullopt;
  return number;
}

}  // namespace

std::string join(const std::vector<std::string>& words, std::string_view separator) {
  std::string text;
  for (const std::string& word : words) text.append(text.empty() ? "" : separator).append(word);
  return text;
}

int read_number(std::string_view text, int least, int most) {
  const auto number = whole_number(text);
  if (number && *number >= least && *number <= most) return *number;
  throw UsageError{'"' + std::string{text} + "\" is not a number from " + std::to_string(least) +
                   " to " + std::to_string(most)};
}

pk::Duration read_duration(std::string_view text) {
  const bool is_bare = text.find_first_not_of("0123456789.") == std::string_view::npos;
  return or_usage_error(pk::parse_duration(std::string{text} + (is_bare ? "s" : "")));
}

pk::Duration read_interval(std::string_view text) {
  const pk::Duration duration = read_duration(text);
  if (duration < std::chrono::milliseconds{1}) throw UsageError{"it must be at least 1ms"};
  return duration;
}

std::size_t read_size(std::string_view text) {
  const std::size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
  const auto count = static_cast<std::size_t>(whole_number(text.substr(0, digits)).value_or(0));
  std::size_t scale = 1;
  for (const std::string_view unit : {"", "Ki", "Mi", "Gi"}) {
    const bool fits = count != 0 && count <= std::numeric_limits<std::size_t>::max() / scale;
    if (fits && text.substr(digits) == unit) return count * scale;
    scale <<= 10U;
  }
  throw UsageError{'"' + std::string{text} + "\" is not a size, such as 512Mi or 2Gi"};
}

std::string read_token(std::string text) {
  const auto allowed = [](unsigned char c) {
    return c > ' ' && c <= '~' && std::strchr(R"("(),/:;<=>?@[\]{})", c) == nullptr;
  };
  if (std::all_of(text.begin(), text.end(), allowed)) return text;
  // Without the text: in a header that lacks its colon, it may be the value.
  throw UsageError{"a name takes only letters, digits and !#$%&'*+-.^_`|~"};
}

std::pair<std::string, std::string> read_pair(std::string_view text, char separator,
                                              std::string_view shape) {
  const std::size_t at = text.find(separator);
  if (at == std::string_view::npos || trim(text.substr(0, at)).empty()) {
    throw UsageError{"expected " + std::string{shape}};
  }
  return {std::string{trim(text.substr(0, at))}, std::string{trim(text.substr(at + 1))}};
}

std::vector<std::string> read_list(std::string_view text) {
  std::vector<std::string> items;
  for (std::size_t begin = 0; begin <= text.size();) {
    const std::size_t end = std::min(text.find(',', begin), text.size());
    items.emplace_back(trim(text.substr(begin, end - begin)));
    begin = end + 1;
  }
  return items;
}

std::string read_escapes(std::string_view text) {
  constexpr std::string_view letters = "rnt\\";
  constexpr std::string_view meanings = "\r\n\t\\";
  std::string bytes;
  for (auto at = text.find('\\'); at != std::string_view::npos; at = text.find('\\')) {
    bytes += text.substr(0, at);
    const std::string_view code = text.substr(at + 1, 3);
    const bool hex = code.size() == 3 && code[0] == 'x' && code[1] != '-';
    if (const auto byte = hex ? whole_number(code.substr(1), 16) : std::nullopt) {
      bytes += static_cast<char>(*byte);
      text.remove_prefix(at + 4);
    } else if (!code.empty() && letters.find(code[0]) != std::string_view::npos) {
      bytes += meanings[letters.find(code[0])];
      text.remove_prefix(at + 2);
    } else {
      throw UsageError{R"(a backslash must begin \r, \n, \t, \\ or \xHH)"};
    }
  }
  return bytes.append(text);
}

ListenAddress read_listen_address(std::string_view text) {
  if (text.ends_with(']')) throw UsageError{"it needs a port, as in [::1]:9000"};
  const std::size_t colon = text.rfind(':');
  const bool port_only = colon == std::string_view::npos;
  std::string_view address = text.substr(0, port_only ? 0 : colon);
  if (address.starts_with('[') && address.ends_with(']')) {
    address = address.substr(1, address.size() - 2);
  } else if (address.find(':') != std::string_view::npos) {
    throw UsageError{"an IPv6 address goes in brackets, as in [::1]:9000"};
  }
  if (address.empty() || address == "localhost") address = "127.0.0.1";
  const int port = read_number(port_only ? text : text.substr(colon + 1), 0, 65535);
  return {std::string{address}, static_cast<std::uint16_t>(port)};
}

PortFlag read_port_mapping(std::string_view text) {
  const auto [from, to] = read_pair(text, '=', "FROM=TO, as in 8080=18080 or http=18080");
  return {whole_number(from) ? pk::Port{read_number(from, 1, 65535)} : pk::Port{from},
          static_cast<std::uint16_t>(read_number(to, 1, 65535)), from};
}

}  // namespace agent
