#pragma once

#include <functional>
#include <optional>
#include <vector>

#include <probekit/detail/util/config.hpp>
#include <probekit/handlers.hpp>
#include <probekit/result.hpp>
#include <probekit/strategy.hpp>

namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE {

/// The results of a group's parts; nothing for one that is still running.
using PartResults = std::vector<std::optional<Result>>;

/// Gives a group's verdict, or nothing while that depends on a part that is still running.
using Judge = std::function<std::optional<Result>(const PartResults&)>;

PROBEKIT_DECL std::optional<Result> judge_all(const PartResults& parts);
PROBEKIT_DECL std::optional<Result> judge_any(const PartResults& parts);
PROBEKIT_DECL std::optional<Result> judge_negation(const PartResults& parts);

/// The strategy behind `all_of`, `any_of`, `negate` and `named`.
struct Group {
  std::vector<AnyStrategy> parts;
  Judge judge;

  PROBEKIT_DECL PreparedCheck prepare(const Setup& setup) const;
};

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE

#if defined(PROBEKIT_HEADER_ONLY)
#include <probekit/detail/combinators/group.ipp>
#endif
