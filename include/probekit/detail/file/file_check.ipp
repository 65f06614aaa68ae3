#pragma once

#include <chrono>
#include <cstddef>
#include <filesystem>
#include <memory>
#include <string>
#include <system_error>
#include <utility>

#include <probekit/detail/attempt/blocking_attempt.hpp>
#include <probekit/detail/os/asio_sockets.hpp>
#include <probekit/detail/os/descriptor.hpp>
#include <probekit/detail/os/files.hpp>
#include <probekit/detail/settings/faults.hpp>
#include <probekit/file.hpp>
#include <probekit/file_check.hpp>
#include <probekit/substitution.hpp>

namespace probekit::detail::file::inline PROBEKIT_ASIO_NAMESPACE {

inline constexpr std::size_t max_size = std::size_t{1} << 20U;

struct Facts {
  std::chrono::milliseconds age{};
  std::string content{};
};

/// The facts, or why there are none; the message is the bare cause.
using Finding = Expected<Facts, Result>;

inline Result fault_of(std::error_code error) {
  using std::errc;
  if (error == errc::file_too_large) {
    return no_verdict(Reason::invalid_setup, {"it is over 1 MiB, so too large to match"});
  }
  const std::string cause = error_text(errno_in(error));
  if (is_shortage(errno_in(error))) return no_verdict(Reason::out_of_resources, {cause});
  // Not a failure, which `negate` would take to mean that the file has gone.
  if (error == errc::permission_denied || error == errc::operation_not_permitted) {
    return no_verdict(Reason::agent_error, {cause});
  }
  const bool is_absent = error == errc::no_such_file_or_directory ||
                         error == errc::not_a_directory || error == errc::is_a_directory;
  return target_fault(is_absent ? Reason::mismatch : Reason::unreachable, {cause});
}

/// It may block for ever.
inline Finding examine(const std::filesystem::path& path, bool reads) {
  std::error_code error;
  const auto modified = std::filesystem::last_write_time(path, error);
  if (error) return fault_of(error);
  // In nanoseconds, the age of a file with an absurd date would overflow.
  using std::chrono::milliseconds;
  Facts facts{.age =
                  std::chrono::floor<milliseconds>(std::filesystem::file_time_type::clock::now()) -
                  std::chrono::floor<milliseconds>(modified)};
  if (!reads) return facts;
  auto content = read_file(path, max_size);
  if (!content) return fault_of(content.error());
  facts.content = *std::move(content);
  return facts;
}

struct Plan {
  std::filesystem::path path;
  /// The path, for messages.
  std::string shown;
  Duration max_age;
  Match expect;

  Result judge(const Finding& finding) const {
    Result result = finding ? judge_facts(*finding) : finding.error();
    if (!result) result.message = concat({shown, ": ", result.message});
    if (finding) result.output = finding->content;
    return result;
  }

  Result judge_facts(const Facts& facts) const {
    if (max_age != Duration{} &&
        facts.age > std::chrono::floor<std::chrono::milliseconds>(max_age)) {
      return target_fault(Reason::mismatch, {"it was modified ", format_duration(facts.age),
                                             " ago, not within ", format_duration(max_age)});
    }
    const auto why = detail::mismatch(expect, {.text = facts.content});
    return why ? target_fault(Reason::mismatch, {"it ", *why}) : Result::success();
  }
};

}  // namespace probekit::detail::file::inline PROBEKIT_ASIO_NAMESPACE

namespace probekit::inline PROBEKIT_ASIO_NAMESPACE {

PROBEKIT_DECL PreparedCheck FileCheck::prepare(const Setup& setup) const {
  using detail::file::Finding;
  using detail::file::Plan;
  const auto invalid = [&setup](const char* why) {
    return detail::unworkable(setup, Result::unknown(Reason::invalid_setup, why));
  };
  Substitution substitution{setup.target};
  const std::string expanded = substitution.value(path);
  if (const auto& error = substitution.error()) return detail::unworkable(setup, *error);
  if (expanded.empty() || expanded.find('\0') != std::string::npos) {
    return invalid("the path is empty, or has a NUL byte");
  }
  if (max_age < Duration{}) return invalid("max_age is negative");

  const auto plan = std::make_shared<const Plan>(
      Plan{detail::to_path(setup.target.working_directory) / detail::to_path(expanded),
           substitution.shown(path), max_age, expect});
  return [plan](const Attempt& attempt) {
    // The call may outlive the check, so it holds nothing of the user's.
    const bool reads = !plan->expect.empty();
    detail::attempt_blocking_call<Finding>(
        attempt, (reads ? "read " : "stat ") + detail::path_text(plan->path),
        [where = plan->path, reads](const std::string&) {
          return detail::file::examine(where, reads);
        },
        [plan](const Finding& finding) { return plan->judge(finding); });
  };
}

}  // namespace probekit::inline PROBEKIT_ASIO_NAMESPACE
