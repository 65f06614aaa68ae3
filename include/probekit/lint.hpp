#pragma once

#include <cstddef>
#include <filesystem>
#include <istream>
#include <string_view>
#include <vector>

#include <probekit/detail/async/asio_namespace.hpp>
#include <probekit/detail/util/config.hpp>
#include <probekit/manifest_types.hpp>

namespace probekit::manifest {

/// What `lint` found. Each list is in line order.
struct Findings {
  /// All that `load` rejects.
  std::vector<Diagnostic> errors{};
  /// What Kubernetes accepts, or drops, but is unlikely to do what its author meant.
  std::vector<Diagnostic> advice{};
  /// What was passed over or assumed, as in `Manifest::notes`.
  std::vector<Diagnostic> notes{};
  /// How many Kubernetes objects, or parts of one, were read. With none, nothing was checked.
  std::size_t objects = 0;
};

}  // namespace probekit::manifest

// These need no Asio, but a program with both compiles them once for each.
namespace probekit::manifest::inline PROBEKIT_ASIO_NAMESPACE {

/// Checks YAML or JSON text. It runs nothing. Under `ExpansionScope::all` there is no advice on
/// where the kubelet leaves `$(VAR)` alone.
[[nodiscard]] PROBEKIT_DECL Findings lint(std::string_view text, const Options& options = {});

/// Checks all that is left of a stream.
[[nodiscard]] PROBEKIT_DECL Findings lint(std::istream& input, const Options& options = {});

/// Checks a file.
[[nodiscard]] PROBEKIT_DECL Findings lint_file(const std::filesystem::path& path,
                                               Options options = {});

/// Checks files together, as `load_files` reads them.
[[nodiscard]] PROBEKIT_DECL Findings lint_files(const std::vector<std::filesystem::path>& paths,
                                                const Options& options = {});

/// Every name that a piece of advice can have.
[[nodiscard]] PROBEKIT_DECL std::vector<std::string_view> advice_names();

}  // namespace probekit::manifest::inline PROBEKIT_ASIO_NAMESPACE

#if defined(PROBEKIT_HEADER_ONLY)
#include <probekit/detail/lint/lint.ipp>
#endif
