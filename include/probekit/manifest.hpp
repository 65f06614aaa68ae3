#pragma once

#include <filesystem>
#include <istream>
#include <optional>
#include <string_view>
#include <vector>

#include <probekit/detail/util/config.hpp>
#include <probekit/error.hpp>
#include <probekit/handlers.hpp>
#include <probekit/lifecycle.hpp>
#include <probekit/manifest_container.hpp>
#include <probekit/manifest_types.hpp>
#include <probekit/probe.hpp>
#include <probekit/workload.hpp>

namespace probekit::manifest::inline PROBEKIT_ASIO_NAMESPACE {

/// What loading found.
struct Manifest {
  /// Every container, as written; a pod's init containers first. Empty if there are errors.
  std::vector<Container> containers{};
  /// All that is wrong, in line order.
  std::vector<Diagnostic> errors{};
  /// What was passed over or assumed, in line order.
  std::vector<Diagnostic> notes{};

  /// True if there are no errors.
  explicit operator bool() const noexcept { return errors.empty(); }
};

/// Reads YAML or JSON text, in UTF-8 or UTF-16. It runs nothing and opens no socket. It reads
/// nothing but `text` and, for variables that refer to the node, this machine's name and size.
[[nodiscard]] PROBEKIT_DECL Manifest load(std::string_view text, const Options& options = {});

/// Reads all that is left of a stream.
[[nodiscard]] PROBEKIT_DECL Manifest load(std::istream& input, const Options& options = {});

/// Reads a file.
[[nodiscard]] PROBEKIT_DECL Manifest load_file(const std::filesystem::path& path,
                                               Options options = {});

/// Reads files as one manifest: a container finds ConfigMaps and Secrets in its own file first,
/// then in the others. The path `-` is standard input. Diagnostics come file by file and give the
/// path, not `Options::name`. An empty file among several is only noted.
[[nodiscard]] PROBEKIT_DECL Manifest load_files(const std::vector<std::filesystem::path>& paths,
                                                const Options& options = {});

/// The probe that `check` describes. It fails if the check is unresolved, or is a sleep.
[[nodiscard]] PROBEKIT_DECL Expected<Probe> to_probe(const Check& check);

/// The hook that `check` describes. It fails if the check is unresolved. A `tcpSocket` hook fails
/// only when it is run, as in the kubelet.
[[nodiscard]] PROBEKIT_DECL Expected<LifecycleHandler> to_hook(const Check& check);

/// A container's probes, for `Monitor::add`. It fails if one of them is unresolved.
[[nodiscard]] PROBEKIT_DECL Expected<Probes> to_probes(const Container& container);

/// A container's hooks and stop signal. It fails if a hook is unresolved.
[[nodiscard]] PROBEKIT_DECL Expected<Lifecycle> to_lifecycle(const Container& container);

/// The `Target::user` that a container's `securityContext` comes to on this machine. Nothing if it
/// asks for none, or for one that this program may not become. It fails if the container would run
/// as root in spite of `runAsNonRoot`. It calls on the user database and `may_run_as`.
[[nodiscard]] PROBEKIT_DECL Expected<std::optional<ProcessUser>> to_user(
    const Container& container);

/// All that `Supervisor::start` needs; the command is `command`, then `args`. It fails if anything
/// is unresolved, if `to_user` fails, or if `command` is empty: set it first, since only the image
/// knows its own.
[[nodiscard]] PROBEKIT_DECL Expected<Workload> to_workload(const Container& container);

}  // namespace probekit::manifest::inline PROBEKIT_ASIO_NAMESPACE

#if defined(PROBEKIT_HEADER_ONLY)
#include <probekit/detail/manifest/manifest.ipp>
#endif
