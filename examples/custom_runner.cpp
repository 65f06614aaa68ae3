// A runner of your own: start each command through another program.
//
// This is how an agent reaches into a container, with a prefix such as {"docker", "exec", id} or
// {"nsenter", "--all", "--target", pid}. Here `env` plays that part, so that it runs anywhere.

#include <chrono>
#include <iostream>
#include <string>
#include <utility>

#include <probekit/exec.hpp>

#include <asio/post.hpp>

namespace pk = probekit;
using namespace std::chrono_literals;

namespace {

struct InContainer {
  pk::SendSignal spawn(const pk::Executor& executor, pk::Command command,
                       pk::ProcessEvents events) const {
    const auto id = command.labels.find("container_id");
    if (id == command.labels.end()) {
      // The runner has failed, not the command, so the result is unknown and nothing is restarted.
      asio::post(executor, [on_exit = std::move(events.on_exit), name = command.target_name] {
        if (on_exit) on_exit({.error = pk::Reason::agent_error, .message = name + " has no id"});
      });
      return [](int /*signal*/) {};
    }
    command.argv.insert(command.argv.begin(), {"env", "CONTAINER=" + id->second});
    return pk::DefaultRunner{}.spawn(executor, command, std::move(events));
  }
};

}  // namespace

int main() {
  const pk::BasicExec<InContainer> where{.command = {"printenv", "CONTAINER"}};

  const pk::Target db{.name = "db", .labels = {{"container_id", "4f2a"}}};
  const pk::Result known = pk::check(where, db, 10s);
  std::cout << "db: " << known << ", ran in " << known.output;

  const pk::Result lost = pk::check(where, {.name = "cache"});
  std::cout << "cache: " << lost << '\n';

  return known.output == "4f2a\n" && lost.status == pk::Status::unknown ? 0 : 1;
}
