// A strategy of your own: pass once a file exists, as many services signal that they are ready.
//
// A strategy is any copyable type with `prepare`. It then works wherever the built-in ones do:
// `check`, `wait_for`, a `Monitor`, a hook, a combinator.

#include <unistd.h>

#include <chrono>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <memory>
#include <string>

#include <probekit/prober.hpp>
#include <probekit/timer.hpp>

namespace pk = probekit;
using namespace std::chrono_literals;

namespace {

/// Looks for a file until the attempt's deadline.
struct FileAppears {
  std::filesystem::path path{};

  // Called once for each target: do here what need not be done at each attempt.
  pk::PreparedCheck prepare(const pk::Setup& setup) const {
    return [file = setup.target.working_directory / path](const pk::Attempt& attempt) {
      const auto timer = std::make_shared<pk::Timer>(attempt.get_executor());
      // The slot is signalled at the deadline or on cancellation. It may give its own verdict.
      attempt.slot().assign([attempt, timer, file](asio::cancellation_type) {
        timer->cancel();
        if (!attempt.timed_out()) return;
        attempt.finish(pk::Result::failure(pk::Reason::timeout, "no file " + file.string()));
      });
      look(attempt, timer, file);
    };
  }

  static void look(const pk::Attempt& attempt, const std::shared_ptr<pk::Timer>& timer,
                   const std::filesystem::path& file) {
    std::error_code error;
    if (std::filesystem::exists(file, error)) return attempt.finish(pk::Result::success());
    // Being unable to look is our trouble, not the target's: unknown restarts nothing.
    if (error) return attempt.finish(pk::Result::unknown(pk::Reason::agent_error, error.message()));
    timer->expires_after(10ms);
    timer->async_wait([attempt, timer, file](asio::error_code) {
      if (!attempt.finished()) look(attempt, timer, file);
    });
  }
};

}  // namespace

int main() {
  const std::filesystem::path directory = std::filesystem::temp_directory_path();
  const pk::Target target{.working_directory = directory};
  const FileAppears ready{.path = "probekit-ready-" + std::to_string(::getpid())};

  const pk::Result before = pk::check(ready, target, 100ms);
  std::cout << "before: " << before << '\n';

  std::ofstream{directory / ready.path}.close();
  const pk::Result after = pk::check(ready, target, 100ms);
  std::cout << "after:  " << after << '\n';

  std::filesystem::remove(directory / ready.path);
  return before.status == pk::Status::failure && after ? 0 : 1;
}
