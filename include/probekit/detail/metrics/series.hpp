#pragma once

// One target's counts, and Prometheus' text format for them.

#include <algorithm>
#include <array>
#include <charconv>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include <probekit/detail/util/text.hpp>
#include <probekit/monitor_events.hpp>

namespace probekit::detail::health::inline PROBEKIT_ASIO_NAMESPACE {

struct Bucket {
  std::string_view label;
  std::chrono::milliseconds::rep milliseconds;
};

// Prometheus' default buckets, which are the kubelet's.
inline constexpr std::array<Bucket, 11> buckets{{{"0.005", 5},
                                                 {"0.01", 10},
                                                 {"0.025", 25},
                                                 {"0.05", 50},
                                                 {"0.1", 100},
                                                 {"0.25", 250},
                                                 {"0.5", 500},
                                                 {"1", 1000},
                                                 {"2.5", 2500},
                                                 {"5", 5000},
                                                 {"10", 10000}}};

/// What is known of one probe's attempts.
struct Counts {
  std::uint64_t successful = 0;
  std::uint64_t failed = 0;
  std::uint64_t unknown = 0;
  std::array<std::uint64_t, buckets.size()> in_bucket{};  // Not cumulative.
  std::chrono::duration<double> time{};

  // As in the kubelet, a failure's duration is left out.
  std::uint64_t timed() const noexcept { return successful + unknown; }
  bool empty() const noexcept { return timed() + failed == 0; }

  void add(const Result& result) noexcept {
    if (result.status == Status::failure) {
      ++failed;
      return;
    }
    ++(result ? successful : unknown);
    time += result.timings.total;
    for (std::size_t i = 0; i < buckets.size(); ++i) {
      if (result.timings.total <= std::chrono::milliseconds{buckets[i].milliseconds}) {
        ++in_bucket[i];
        return;
      }
    }
  }
};

/// The values of a target's metric labels.
template <class Text>
struct Identity {
  Text target;
  Text container;
  Text namespace_name;
  Text pod;
  Text pod_uid;

  bool operator==(const Identity&) const = default;

  template <class Other>
  Identity<Other> as() const {
    return {Other{target}, Other{container}, Other{namespace_name}, Other{pod}, Other{pod_uid}};
  }
};

inline Identity<std::string_view> identity_of(std::string_view name, const Labels& labels) {
  const auto label = [&labels](std::string_view key, std::string_view otherwise = {}) {
    const auto found = labels.find(key);
    return found == labels.end() ? otherwise : std::string_view{found->second};
  };
  return {name, label("container", name), label("namespace"), label("pod"), label("pod_uid")};
}

/// Makes `cursor` the first string that sorts after `name`.
inline void move_past(std::string& cursor, std::string_view name) { cursor.assign(name) += '\0'; }

/// Copies without allocating, so that a scrape holds up attempts only briefly.
struct Series {
  std::shared_ptr<const Identity<std::string>> identity;
  std::array<Counts, probe_kinds.size()> counts{};

  Counts& operator[](ProbeKind kind) { return counts.at(static_cast<std::size_t>(kind)); }
  const Counts& operator[](ProbeKind kind) const {
    return counts.at(static_cast<std::size_t>(kind));
  }
};

/// The format has no escape for control bytes or invalid UTF-8, so they become the text `\xNN`. So
/// does the backslash of a real `\x`, or two targets could share a series, which spoils a scrape.
inline void append_label_value(std::string& text, std::string_view value) {
  constexpr std::string_view digits = "0123456789abcdef";
  while (!value.empty()) {
    const std::size_t length = utf8_length(value);
    const std::string_view character = value.substr(0, std::max<std::size_t>(length, 1));
    if (character == "\n") {
      text += "\\n";
    } else if (length == 0 || is_control(character) || value.starts_with("\\x")) {
      for (const char c : character) {
        const auto byte = static_cast<unsigned char>(c);
        text += {'\\', '\\', 'x', digits[byte >> 4U], digits[byte & 0xFU]};
      }
    } else {
      if (character == "\"" || character == "\\") text += '\\';
      text += character;
    }
    value.remove_prefix(character.size());
  }
}

inline std::string label(std::string_view name, std::string_view value) {
  std::string text{name};
  text += "=\"";
  append_label_value(text, value);
  text += '"';
  return text;
}

constexpr std::string_view probe_type(ProbeKind kind) noexcept {
  if (kind == ProbeKind::startup) return "Startup";
  return kind == ProbeKind::liveness ? "Liveness" : "Readiness";
}

inline std::string common_labels(const Identity<std::string>& identity, ProbeKind kind) {
  return join({label("container", identity.container), label("namespace", identity.namespace_name),
               label("pod", identity.pod), label("probe_type", probe_type(kind)),
               label("target", identity.target)},
              ",");
}

template <class Number>
void append_sample(std::string& text, std::string_view name, std::string_view labels,
                   std::string_view last_label, Number value) {
  text.append(name).append("{").append(labels);
  if (!last_label.empty()) text.append(",").append(last_label);
  // Unlike to_string and streams, to_chars ignores the host program's locale.
  std::array<char, 32> digits{};
  char* const end = std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr;
  text.append("} ").append(digits.data(), end).append("\n");
}

inline void append_counters(std::string& text, const Series& series, ProbeKind kind) {
  constexpr std::string_view name = "prober_probe_total";
  const std::string labels =
      common_labels(*series.identity, kind) + ',' + label("pod_uid", series.identity->pod_uid);
  append_sample(text, name, labels, R"(result="successful")", series[kind].successful);
  append_sample(text, name, labels, R"(result="failed")", series[kind].failed);
  append_sample(text, name, labels, R"(result="unknown")", series[kind].unknown);
}

inline void append_histogram(std::string& text, const Series& series, ProbeKind kind) {
  constexpr std::string_view bucket_name = "prober_probe_duration_seconds_bucket";
  const Counts& counts = series[kind];
  const std::string labels = common_labels(*series.identity, kind);
  std::uint64_t so_far = 0;
  for (std::size_t i = 0; i < buckets.size(); ++i) {
    so_far += counts.in_bucket[i];
    append_sample(text, bucket_name, labels, label("le", buckets[i].label), so_far);
  }
  append_sample(text, bucket_name, labels, R"(le="+Inf")", counts.timed());
  append_sample(text, "prober_probe_duration_seconds_sum", labels, {}, counts.time.count());
  append_sample(text, "prober_probe_duration_seconds_count", labels, {}, counts.timed());
}

struct Heading {
  std::string_view name;
  std::string_view help;
  std::string_view type = "gauge";
};

inline void append_heading(std::string& text, const Heading& heading) {
  text.append("# HELP ").append(heading.name).append(" ").append(heading.help);
  text.append("\n# TYPE ").append(heading.name).append(" ").append(heading.type).append("\n");
}

struct SeriesFamily {
  Heading heading;
  void (*append)(std::string&, const Series&, ProbeKind);
};

inline constexpr std::array<SeriesFamily, 2> series_families{
    {{{"prober_probe_duration_seconds", "Time taken by attempts that did not fail.", "histogram"},
      append_histogram},
     {{"prober_probe_total", "Attempts of startup, liveness and readiness probes.", "counter"},
      append_counters}}};

inline void append_series(std::string& text, const SeriesFamily& family, const Series& series) {
  for (const ProbeKind kind : probe_kinds) {
    if (!series[kind].empty()) family.append(text, series, kind);
  }
}

}  // namespace probekit::detail::health::inline PROBEKIT_ASIO_NAMESPACE
