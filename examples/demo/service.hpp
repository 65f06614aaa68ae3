#pragma once

#include <csignal>
#include <cstdint>
#include <filesystem>
#include <string_view>

// The service that the demo supervises: this same program, started with `serve`.

namespace demo {

/// What the service prints when its preStop hook has reached it.
inline constexpr std::string_view drain_notice = "preStop hook received: draining";

/// Makes the service deadlock.
inline constexpr int hang_signal = SIGUSR1;

/// Runs the service until SIGTERM, and gives its exit status. Its pid goes into `pid_file`.
int serve(std::uint16_t port, const std::filesystem::path& pid_file);

/// Tells the running service to drain. False if it cannot be reached.
bool drain(const std::filesystem::path& pid_file);

}  // namespace demo
