#pragma once

// What the matchers of every test framework share.

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include <probekit/duration.hpp>
#include <probekit/result.hpp>

namespace probekit::detail {

/// What a result's one line leaves out, as indented lines.
inline std::string result_details(const Result& result) {
  std::string text = "\n  reason: ";
  text += to_string(result.reason);
  if (result.code) text += "\n  code: " + std::to_string(*result.code);
  const Timings& timings = result.timings;
  text += "\n  timings: lookup " + format_duration(timings.lookup) + ", connect " +
          format_duration(timings.connect) + ", tls " + format_duration(timings.tls) +
          ", first byte " + format_duration(timings.first_byte);
  if (!result.output.empty()) text += "\n  output:";
  for (std::string_view rest = result.output; !rest.empty();) {
    const std::size_t end = (std::min)(rest.find('\n'), rest.size());
    text += "\n    " + printable(rest.substr(0, end));
    rest.remove_prefix((std::min)(end + 1, rest.size()));
  }
  return text;
}

/// What a matcher wants of a result.
struct WantedResult {
  /// `success` takes a warning too.
  Status status = Status::success;
  std::optional<Reason> reason{};

  bool is_met_by(const Result& result) const noexcept {
    const bool right_status =
        status == Status::success ? static_cast<bool>(result) : result.status == status;
    return right_status && (!reason || result.reason == *reason);
  }

  /// Such as `fails with reason refused`.
  std::string describe() const {
    std::string text{verb()};
    if (reason) text.append(" with reason ").append(to_string(*reason));
    return text;
  }

  std::string_view verb() const noexcept {
    if (status == Status::success) return "passes";
    if (status == Status::warning) return "warns";
    return status == Status::failure ? "fails" : "is unknown";
  }
};

}  // namespace probekit::detail
