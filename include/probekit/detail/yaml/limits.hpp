#pragma once

#include <algorithm>
#include <cstddef>
#include <limits>
#include <string>

#include <probekit/manifest_types.hpp>

namespace probekit::detail::manifest {

using probekit::manifest::Diagnostic;
using probekit::manifest::ExpansionScope;
using probekit::manifest::Options;
using probekit::manifest::Reference;
using probekit::manifest::ReferenceKind;
using probekit::manifest::Slot;

inline constexpr std::size_t mebibyte = std::size_t{1} << 20U;

/// The deepest schemas in custom resource definitions nest about 40 levels.
inline constexpr std::size_t max_depth = 128;

/// libyaml's work on a value grows with its depth, so only so many may lie below this level.
inline constexpr std::size_t deep_level = 48;
inline constexpr std::size_t max_deep_values = 100'000;

/// One scalar, or one run of comments. The API server takes no request over 3 MiB.
inline constexpr std::size_t max_scalar_size = 16 * mebibyte;

/// libyaml compares each `%TAG` directive with all before it.
inline constexpr std::size_t max_directives = 64;

/// One variable, once expanded. A whole ConfigMap holds no more.
inline constexpr std::size_t max_variable_size = mebibyte;

/// Errors, pieces of advice and notes, each.
inline constexpr std::size_t max_diagnostics = 10'000;

/// How much of a user's name or value a message or field path quotes.
inline constexpr std::size_t max_quoted_size = 256;

/// How much of a field's path is kept. Every node that is searched has its own copy.
inline constexpr std::size_t max_path_size = 512;

/// The limits that grow with `Options::max_size`, in bytes.
struct Limits {
  explicit Limits(const Options& options) noexcept
      : tree((std::min)(base(options) / 2, std::size_t{2048} * mebibyte)),
        aliases(base(options) / 2),
        kept(base(options) * 2) {}

  /// The tree of one object. It also keeps every index into the tree within 32 bits.
  std::size_t tree;
  /// What all aliases together stand for.
  std::size_t aliases;
  /// What is kept of the input: containers, their environments, ConfigMaps and Secrets.
  std::size_t kept;

 private:
  static std::size_t base(const Options& options) noexcept {
    return std::clamp(options.max_size, probekit::manifest::default_max_size,
                      (std::numeric_limits<std::size_t>::max)() / 4);
  }
};

inline std::string size_text(std::size_t bytes) {
  if (bytes == 0 || bytes % mebibyte != 0) return std::to_string(bytes) + " bytes";
  return std::to_string(bytes / mebibyte) + " MiB";
}

}  // namespace probekit::detail::manifest
