#include "regex.hpp"

#include <pcre2.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <ctime>
#include <memory>
#include <new>
#include <string_view>

#include "options.hpp"

namespace agent {
namespace {

constexpr std::uint32_t match_limit = 10'000'000;
constexpr std::uint32_t heap_limit_kib = 64 * 1024;

/// PCRE2 counts toward its match limit afresh at each place where a match may start, so a long
/// text needs a limit on the whole search too.
class TimeLimit {
 public:
  static int on_step(pcre2_callout_block* /*step*/, void* self) {
    return static_cast<TimeLimit*>(self)->has_passed() ? PCRE2_ERROR_MATCHLIMIT : 0;
  }

 private:
  bool has_passed() { return ++steps_ % 64 == 0 && std::clock() - start_ > CLOCKS_PER_SEC; }

  std::clock_t start_ = std::clock();
  std::size_t steps_ = 0;
};

// NOLINTBEGIN(*-reinterpret-cast): PCRE2 takes text as unsigned bytes
PCRE2_SPTR code_units(std::string_view text) {
  return reinterpret_cast<PCRE2_SPTR>(text.empty() ? "" : text.data());
}

std::string regex_error(int code) {
  std::array<char, 256> text{};
  pcre2_get_error_message(code, reinterpret_cast<PCRE2_UCHAR*>(text.data()), text.size());
  return text.data();
}
// NOLINTEND(*-reinterpret-cast)

pk::MatchFinding search(const pcre2_code& code, std::string_view text, bool whole) {
  const std::unique_ptr<pcre2_match_data, void (*)(pcre2_match_data*)> data{
      pcre2_match_data_create(1, nullptr), pcre2_match_data_free};
  const std::unique_ptr<pcre2_match_context, void (*)(pcre2_match_context*)> limits{
      pcre2_match_context_create(nullptr), pcre2_match_context_free};
  if (!data || !limits) throw std::bad_alloc{};
  TimeLimit time_limit;
  pcre2_set_match_limit(limits.get(), match_limit);
  pcre2_set_heap_limit(limits.get(), heap_limit_kib);
  pcre2_set_callout(limits.get(), TimeLimit::on_step, &time_limit);

  // A hard partial match keeps `$` and lookaheads from taking the cut for the end.
  const int outcome = pcre2_match(&code, code_units(text), text.size(), 0,
                                  whole ? 0 : PCRE2_PARTIAL_HARD, data.get(), limits.get());
  if (outcome >= 0) return {.matches = true};
  if (outcome != PCRE2_ERROR_NOMATCH && outcome != PCRE2_ERROR_PARTIAL) {
    return {.problem = "PCRE2 gave up: " + regex_error(outcome)};
  }
  return whole ? pk::MatchFinding{.matches = false} : pk::MatchFinding{};
}

}  // namespace

pk::Match regex_match(const std::string& pattern) {
  int error = 0;
  PCRE2_SIZE offset = 0;
  const std::shared_ptr<pcre2_code> code{
      pcre2_compile(code_units(pattern), pattern.size(), PCRE2_AUTO_CALLOUT, &error, &offset,
                    nullptr),
      pcre2_code_free};
  if (!code) throw UsageError{regex_error(error) + ", at offset " + std::to_string(offset)};
  return {"match /" + pattern + '/',
          [code](std::string_view text, bool whole) { return search(*code, text, whole); }};
}

}  // namespace agent
