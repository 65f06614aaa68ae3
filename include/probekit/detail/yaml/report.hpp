#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <probekit/detail/util/text.hpp>
#include <probekit/detail/yaml/limits.hpp>

namespace probekit::detail::manifest {

enum class Purpose : std::uint8_t { load, lint };

/// A place in the input.
struct Where {
  std::size_t line = 0;
  std::string field{};
};

/// `path` and one more step. A path that is too long ends in `...`, and grows no more.
inline std::string extended(std::string_view path, std::string_view before, std::string_view step,
                            std::string_view after = {}) {
  std::string longer;
  longer.reserve(path.size() + before.size() + step.size() + after.size());
  longer += path;
  if (path.size() > max_path_size) return longer;
  longer.append(before).append(step).append(after);
  if (longer.size() > max_path_size) longer += "...";
  return longer;
}

inline Where member(const Where& parent, std::string_view name, std::size_t line) {
  return {line,
          extended(parent.field, parent.field.empty() ? "" : ".", name.substr(0, max_quoted_size))};
}

inline std::string indexed(std::string_view list, std::size_t index) {
  return extended(list, "[", std::to_string(index), "]");
}

inline std::string input_name(const Options& options) {
  return options.name.empty() ? "manifest" : options.name;
}

inline std::string shorten(std::string_view text) {
  std::string start{text.substr(0, max_quoted_size)};
  if (start.size() < text.size()) start += "...";
  return start;
}

inline std::string cite(std::string_view text) { return quote(shorten(text)); }

/// Gathers diagnostics, and keeps count of the memory that loading holds on to.
class Report {
 public:
  Report(const Options& options, Purpose purpose)
      : file_(input_name(options)), limit_(Limits{options}.kept), purpose_(purpose) {}

  Diagnostic describe(const Where& where, std::string message) const {
    return {file_, where.line, where.field, std::move(message)};
  }

  void error(const Where& where, std::string message) {
    if (stopped_) return;
    add(errors, where, std::move(message));
    stopped_ = errors.size() > max_diagnostics;
  }

  void advise(const Where& where, std::string message) {
    if (wants_advice()) add(advice, where, std::move(message));
  }

  void note(const Where& where, std::string message) { add(notes, where, std::move(message)); }

  /// An error after which nothing more is read.
  void stop(const Where& where, std::string message) {
    error(where, std::move(message));
    stopped_ = true;
  }

  bool stopped() const noexcept { return stopped_; }

  bool wants_advice() const noexcept {
    return purpose_ == Purpose::lint && advice.size() <= max_diagnostics;
  }

  /// Accounts for memory that is about to be kept. False once loading has stopped.
  bool spend(std::size_t bytes, std::size_t line) {
    spent_ += bytes;
    if (spent_ > limit_ && !stopped_) {
      stop({line}, "too large: its containers, variables, ConfigMaps and Secrets come to over " +
                       size_text(limit_));
    }
    return !stopped_;
  }

  /// The same for a string and the list or map entry that holds it.
  bool keep(std::string_view text, std::size_t line) {
    constexpr std::size_t entry_size = 64;
    return spend(text.size() + entry_size, line);
  }

  void refund(std::size_t bytes) noexcept { spent_ -= bytes; }

  std::size_t spent() const noexcept { return spent_; }

  void sort() {
    for (auto* list : {&errors, &advice, &notes}) {
      // Not std::stable_sort, on which clang warns with libstdc++ 12.
      std::multimap<std::size_t, Diagnostic> by_line;
      for (Diagnostic& entry : *list) {
        const std::size_t line = entry.line;
        by_line.emplace(line, std::move(entry));
      }
      list->clear();
      for (auto& entry : by_line) list->push_back(std::move(entry.second));
    }
  }

  std::vector<Diagnostic> errors;
  std::vector<Diagnostic> advice;
  std::vector<Diagnostic> notes;

 private:
  void add(std::vector<Diagnostic>& list, const Where& where, std::string message) const {
    if (list.size() < max_diagnostics) {
      list.push_back(describe(where, std::move(message)));
    } else if (list.size() == max_diagnostics) {
      list.push_back(describe({where.line}, "only the first " + std::to_string(max_diagnostics) +
                                                " findings of this sort are listed"));
    }
  }

  std::string file_;
  std::size_t limit_;
  std::size_t spent_ = 0;
  Purpose purpose_;
  bool stopped_ = false;
};

}  // namespace probekit::detail::manifest
