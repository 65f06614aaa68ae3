#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include <probekit/detail/util/words.hpp>
#include <probekit/detail/yaml/report.hpp>
#include <probekit/detail/yaml/source.hpp>

// Finds the likely cause of a syntax error. No message quotes the input, which may hold a Secret.
namespace probekit::detail::manifest {

inline constexpr std::string_view unrendered =
    "this is an unrendered template; render it first, with helm template or the like";

/// A syntax error as libyaml gives it. Lines count from 1, in the text that `Source` makes.
struct SyntaxError {
  std::string problem{};
  std::size_t line = 0;
  /// Where the token or block that it was reading starts.
  std::size_t context_line = 0;
};

/// Calls `visit(number, text, bytes before it)` for each line, until that returns false.
template <class Visit>
void for_each_line(std::string_view bytes, Visit visit) {
  constexpr std::size_t piece_size = 16'384;
  Source source{bytes};
  std::string line;
  std::size_t number = 1;
  std::size_t start = 0;
  std::size_t offset = 0;
  for (auto piece = source.read(piece_size); !piece.empty(); piece = source.read(piece_size)) {
    for (auto end = piece.find('\n'); end != std::string_view::npos; end = piece.find('\n')) {
      append_capped(line, piece.substr(0, end), piece_size);
      if (!visit(number++, std::string_view{line}, start)) return;
      line.clear();
      piece.remove_prefix(end + 1);
      start = offset += end + 1;
    }
    append_capped(line, piece, piece_size);
    offset += piece.size();
  }
  visit(number, std::string_view{line}, start);
}

inline std::size_t line_at_offset(std::string_view bytes, std::size_t offset) {
  std::size_t line = 1;
  for_each_line(bytes, [&](std::size_t number, std::string_view, std::size_t start) {
    if (start <= offset) line = number;
    return start <= offset;
  });
  return line;
}

/// True if `{{` or `{%` stands outside quotes and comments.
inline bool has_bare_template(std::string_view line) {
  const std::string_view unquoted = line.substr(0, line.find_first_of("\"'#"));
  return contains(unquoted, "{{") || contains(unquoted, "{%");
}

/// A template action whose own quotes end the string that it stands in.
inline bool has_quoting_template(std::string_view line) {
  const std::size_t open = line.find("{{");
  return open != std::string_view::npos && line.find('"', open) < line.find("}}", open) &&
         contains(line.substr(open), "}}");
}

/// Advice for an error on this line, if it shows a common slip.
inline std::string_view slip_in(std::string_view line) {
  const std::string_view text = without_indent(line);
  if (text.starts_with("```")) return "remove the Markdown code fence";
  if (text.starts_with("//")) return "JSON has no comments, and YAML's start with #";
  if (contains(line.substr(0, line.size() - text.size()), "\t")) {
    return "indent with spaces, not tabs";
  }
  if (contains(line, stand_in::bad_byte)) return "save it as UTF-8";
  if (contains(line, "\xC2\xA0")) return "replace the no-break space with a plain one";
  return {};
}

/// The line of a template action that would explain `error`; zero if there is none.
inline std::size_t find_template(const SyntaxError& error, std::string_view bytes) {
  std::size_t found = 0;
  // An action on a line of its own is noticed only on the next that holds anything.
  std::size_t previous = 0;
  for_each_line(bytes, [&](std::size_t number, std::string_view line, std::size_t) {
    const bool suspect = number == error.line || number == error.context_line;
    if (suspect && (has_bare_template(line) || has_quoting_template(line))) found = number;
    if (number >= error.line) return false;
    const std::string_view text = without_indent(line);
    if (text.empty() || text.starts_with('#')) return true;
    previous = text.starts_with("{{") || text.starts_with("{%") ? number : 0;
    return true;
  });
  return previous != 0 ? previous : found;
}

struct Slip {
  std::size_t line = 0;
  std::string_view advice{};
};

inline Slip find_slip(const SyntaxError& error, std::string_view bytes) {
  Slip slip;
  for_each_line(bytes, [&](std::size_t number, std::string_view line, std::size_t) {
    // libyaml notices some mistakes only on the line after, and a leading comment later still.
    const bool suspect = number + 1 >= error.line || number == error.context_line ||
                         (number == 1 && line.starts_with("//"));
    if (suspect && !slip_in(line).empty()) slip = {number, slip_in(line)};
    return number < error.line;
  });
  return slip;
}

/// Reports `error`. `added_lines` is how many `Source` put in before it.
inline void explain(const SyntaxError& error, std::string_view bytes, std::size_t added_lines,
                    Report& report) {
  const auto at = [&](std::size_t line) { return Where{line - (std::min)(added_lines, line - 1)}; };
  if (const std::size_t line = find_template(error, bytes); line != 0) {
    return report.stop(at(line), std::string{unrendered});
  }
  std::string message = "not valid YAML or JSON: " + error.problem;
  if (const Slip slip = find_slip(error, bytes); slip.line != 0) {
    return report.stop(at(slip.line), message.append("; ").append(slip.advice));
  }
  if (error.context_line != 0 && error.context_line != error.line) {
    message += " that starts on line " + std::to_string(at(error.context_line).line);
  }
  report.stop(at(error.line), message);
}

}  // namespace probekit::detail::manifest
