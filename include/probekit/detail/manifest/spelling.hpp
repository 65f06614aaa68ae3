#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include <probekit/detail/util/text.hpp>
#include <probekit/detail/util/words.hpp>
#include <probekit/detail/yaml/field.hpp>

// Advice on fields that Kubernetes does not know, and so drops or refuses.
namespace probekit::detail::manifest {

enum class Place : std::uint8_t {
  container,
  probe,
  lifecycle,
  hook,
  exec,
  http_get,
  header,
  tcp_socket,
  grpc,
  sleep,
};

struct Vocabulary {
  std::string_view description;
  std::array<std::string_view, 10> fields;

  bool has(std::string_view name) const {
    return !name.empty() && std::find(fields.begin(), fields.end(), name) != fields.end();
  }
};

/// In the order of `Place`. Of a container's fields, only those that hold probes and hooks.
inline constexpr std::array<Vocabulary, 10> vocabularies{{
    {"a container", {"livenessProbe", "readinessProbe", "startupProbe", "lifecycle"}},
    {"a probe",
     {"exec", "httpGet", "tcpSocket", "grpc", "initialDelaySeconds", "timeoutSeconds",
      "periodSeconds", "successThreshold", "failureThreshold", "terminationGracePeriodSeconds"}},
    {"lifecycle", {"postStart", "preStop", "stopSignal"}},
    {"a hook", {"exec", "httpGet", "tcpSocket", "sleep"}},
    {"exec", {"command"}},
    {"httpGet", {"path", "port", "host", "scheme", "httpHeaders", "protocol"}},
    {"an item of httpHeaders", {"name", "value"}},
    {"tcpSocket", {"port", "host"}},
    {"grpc", {"port", "service", "mode"}},
    {"sleep", {"seconds"}},
}};

inline const Vocabulary& vocabulary(Place place) {
  return vocabularies.at(static_cast<std::size_t>(place));
}

inline std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), std::size_t{0});
  for (const char c : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t replaced = diagonal + (c == b[j - 1] ? 0 : 1);
      diagonal = row[j];
      row[j] = (std::min)({replaced, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

/// How many characters of `a` are nowhere in `b`: a cheap lower bound on their edit distance.
inline std::size_t count_foreign_letters(std::string_view a, std::string_view b) {
  const auto is_foreign = [b](char c) { return b.find(c) == std::string_view::npos; };
  return static_cast<std::size_t>(std::count_if(a.begin(), a.end(), is_foreign));
}

/// The field that `name` is a slip for, or a part of (`timeout`); empty if none is that close.
inline std::string_view nearest_field(std::string_view name, const Vocabulary& known) {
  constexpr std::size_t longest_name = 40;
  if (name.size() > longest_name) return {};
  const std::string written = lower_case(name);
  std::string_view nearest;
  std::size_t least = longest_name;
  for (const std::string_view field : known.fields) {
    if (field.empty()) break;
    const std::string right = lower_case(field);
    const bool is_part =
        written.size() >= 3 && (contains(right, written) || written.starts_with(right));
    const std::size_t slips = std::max<std::size_t>(2, right.size() / 4);
    if (!is_part && count_foreign_letters(written, right) > slips) continue;
    const std::size_t distance = edit_distance(written, right);
    if ((is_part || distance <= slips) && distance < least) {
      nearest = field;
      least = distance;
    }
  }
  return nearest;
}

/// The places that have a field of this very name, as `a probe or a hook`.
inline std::string homes_of(std::string_view name) {
  std::string homes;
  for (const Vocabulary& known : vocabularies) {
    if (known.has(name)) homes.append(homes.empty() ? "" : " or ").append(known.description);
  }
  return homes;
}

/// What to do about a field that `here` lacks; empty if nothing comes to mind.
inline std::string remedy(std::string_view name, const Vocabulary& here) {
  if (name == "terminationGracePeriodSeconds") return "it belongs in the pod's spec or a probe";
  if (const std::string homes = homes_of(name); !homes.empty()) return "it belongs in " + homes;
  if (const auto right = nearest_field(name, here); !right.empty()) {
    return "did you mean " + quote(right) + "?";
  }
  for (const Vocabulary& known : vocabularies) {
    if (const auto right = nearest_field(name, known); !right.empty()) {
      return "did you mean " + quote(right) + ", in " + homes_of(right) + "?";
    }
  }
  return {};
}

/// A container has many fields that are none of our business.
inline bool concerns_probes(std::string_view name) {
  return vocabulary(Place::probe).has(name) || vocabulary(Place::lifecycle).has(name) ||
         !nearest_field(name, vocabulary(Place::container)).empty();
}

inline void check_spelling(const Field& map, Place place) {
  Report& report = map.report();
  const Vocabulary& here = vocabulary(place);
  const Node& node = map.node();
  std::set<std::string_view> seen;
  for (std::size_t i = 0; i < node.entries() && report.wants_advice(); ++i) {
    const std::string_view name = node.key(i).text();
    if (here.has(name)) {
      if (i >= node.merged_entries() && !seen.insert(name).second) {
        report.advise(Rule::duplicate_field, map.entry(i).where(),
                      "is given twice, and only the last one counts");
      }
    } else if (name != "$patch" && (place != Place::container || concerns_probes(name))) {
      const std::string hint = remedy(name, here);
      report.advise(Rule::unknown_field, map.entry(i).where(),
                    cite(name) + " is not a field of " + std::string{here.description} +
                        (hint.empty() ? "" : "; ") + hint);
    }
  }
}

}  // namespace probekit::detail::manifest
