#pragma once

#include <cstddef>
#include <string_view>

#include <probekit/detail/yaml/lines.hpp>
#include <probekit/detail/yaml/report.hpp>

// What stands between documents: Helm's comments, and the lines at which kubectl splits a file.
namespace probekit::detail::manifest {

/// Tells `report` which template each document came from.
inline void read_source_comments(std::string_view text, Report& report) {
  constexpr std::string_view prefix = "# Source: ";
  if (!contains(text, prefix)) return;
  bool named = false;
  for (std::size_t number = 1; !text.empty() && !report.stopped(); ++number) {
    const std::string_view line = without_mark(take_line(text));
    if (!line.starts_with(named ? "---" : prefix)) continue;
    named = !named;
    report.set_source(number, named ? trimmed(line.substr(prefix.size())) : "");
  }
}

/// kubectl cuts a file at each line that starts with `---`, and parses one document of each piece.
inline void advise_on_separators(std::string_view text, Report& report) {
  text = without_mark(text);
  bool after_carriage_return = false;
  bool begun = false;
  for (std::size_t number = 1; !text.empty() && report.wants_advice(); ++number) {
    const auto refuses = [&](std::string_view what) { report.refused_by_kubectl({number}, what); };
    const auto ignores = [&](const char* why) {
      report.advise(Rule::kubectl_differs, {number}, why);
    };
    if (ends_before_bare_document(text)) ignores("kubectl ignores what follows ...; write ---");
    const std::string_view line = take_line(text);
    if (line.starts_with("---") && after_carriage_return) {
      ignores("kubectl does not see a --- after a bare CR; save the file with LF or CRLF");
    } else if (line.starts_with("---") && !is_blank_or_comment(line.substr(3))) {
      refuses("anything but a comment on the line of a ---");
    } else if (line.starts_with("\xEF\xBB\xBF---")) {
      refuses("a byte-order mark before a --- within the file");
    } else if (line.starts_with("%YAML") || line.starts_with("%TAG")) {
      refuses("a directive; remove the line");
    } else if (!begun && line.starts_with('\t') && !trimmed(line).starts_with('{') &&
               !trimmed(text).starts_with('{')) {
      refuses("a tab at the start of a line");
    }
    begun = begun || line.starts_with('\t') || !trimmed(line).empty();
    after_carriage_return = line.ends_with('\r');
  }
}

}  // namespace probekit::detail::manifest
