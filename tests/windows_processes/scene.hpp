#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <probekit/detail/os/windows/files.hpp>
#include <probekit/detail/os/windows/handle.hpp>
#include <probekit/runner.hpp>

#include "support/catch.hpp"
#include "support/eventually.hpp"
#include "support/files.hpp"
#include "support/signals.hpp"

namespace pk = probekit;
using namespace std::chrono_literals;

using Words = std::vector<std::string>;

inline std::string child_program() {
  return pk::detail::path_text(std::filesystem::absolute(PROBEKIT_TEST_CHILD));
}

/// The command that takes these steps; see child/main.cpp.
inline Words child(Words steps) {
  steps.insert(steps.begin(), child_program());
  return steps;
}

inline int number_after(const std::string& word, const std::string& text) {
  return std::stoi(text.substr(text.find(word + ' ') + word.size()));
}

/// Another process, held so that its id cannot pass to a stranger.
class Watched {
 public:
  explicit Watched(int pid)
      : process_(::OpenProcess(SYNCHRONIZE | PROCESS_TERMINATE, FALSE, static_cast<DWORD>(pid))) {
    REQUIRE(is_running());
  }
  Watched(const Watched&) = delete;
  Watched& operator=(const Watched&) = delete;
  ~Watched() { terminate(); }

  bool is_running() const { return ::WaitForSingleObject(process_.get(), 0) == WAIT_TIMEOUT; }
  bool ends() const { return ::WaitForSingleObject(process_.get(), 60'000) == WAIT_OBJECT_0; }
  void terminate() const { ::TerminateProcess(process_.get(), 1); }

 private:
  pk::detail::Handle process_;
};

/// One command under `DefaultRunner`, and all that was told of it.
struct Scene {
  void start(const pk::Command& command) {
    output.clear();
    errors.clear();
    end.reset();
    io->restart();
    const auto on_output = [this](pk::OutputStream stream, std::string_view text) {
      (stream == pk::OutputStream::standard_output ? output : errors) += text;
    };
    send = pk::DefaultRunner{}.spawn(
        io->get_executor(), command,
        {on_output, [this](const pk::Exit& exit) { end = exit; }, [this](int id) { pid = id; }});
  }

  void run_until(const std::function<bool()>& done) const {
    while (!done()) REQUIRE(io->run_one_for(60s) == 1);
  }

  void await_line() {
    run_until([this] { return output.ends_with('\n'); });
  }

  pk::Exit await_end() {
    run_until([this] { return end.has_value(); });
    return *end;
  }

  /// Its output, or why it could not start.
  std::string run(const pk::Command& command) {
    start(command);
    await_end();
    CHECK(end->error == (end->message.empty() ? pk::Reason::none : pk::Reason::cannot_start));
    return output + end->message;
  }

  support::TempDir dir{};
  std::string output{};
  std::string errors{};
  std::optional<pk::Exit> end{};
  int pid = 0;
  pk::SendSignal send{};
  std::unique_ptr<pk::asio::io_context> io = std::make_unique<pk::asio::io_context>();
};
