#pragma once

#include <string>

#include <probekit/detail/util/config.hpp>
#include <probekit/duration.hpp>
#include <probekit/match.hpp>
#include <probekit/prober.hpp>
#include <probekit/strategy.hpp>

namespace probekit::inline PROBEKIT_ASIO_NAMESPACE {

/// A probe that passes if a file exists and, if asked, is fresh or matches. Otherwise it fails with
/// `Reason::mismatch`. It looks from another thread, so a stuck file system is a timeout and blocks
/// no executor. A file that we may not look at gives unknown.
struct FileCheck {
  /// A file of any kind; links are followed. `$(VAR)` is expanded. A relative path starts from the
  /// target's working directory.
  std::string path{};
  /// Pass only if it was modified within this time. Default, and zero: any age.
  Duration max_age{};
  /// What its content, of at most 1 MiB, must match. Default: it is not read.
  Match expect{};

  /// Looking changes nothing in the target; see `as_hook`.
  static constexpr Role role = Role::probe;

  /// See `Strategy`.
  PROBEKIT_DECL PreparedCheck prepare(const Setup& setup) const;
};

}  // namespace probekit::inline PROBEKIT_ASIO_NAMESPACE

#if defined(PROBEKIT_HEADER_ONLY)
#include <probekit/detail/file/file_check.ipp>
#endif
