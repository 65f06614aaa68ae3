// Each argument reaches a real child as it was given, on every system.

#include <algorithm>
#include <array>
#include <chrono>
#include <cstddef>
#include <optional>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include <probekit/runner.hpp>

#include "support/catch.hpp"

namespace pk = probekit;

namespace {

using Arguments = std::vector<std::string>;

/// What the child saw.
Arguments echoed(const Arguments& arguments) {
  pk::Command command{.argv = {PROBEKIT_TEST_ECHO}};
  command.argv.insert(command.argv.end(), arguments.begin(), arguments.end());
  std::string output;
  std::optional<pk::Exit> end;
  pk::asio::io_context io;
  pk::DefaultRunner{}.spawn(
      io.get_executor(), command,
      {.on_output = [&](pk::OutputStream, std::string_view text) { output += text; },
       .on_exit = [&](const pk::Exit& exit) { end = exit; }});
  while (!end) REQUIRE(io.run_one_for(std::chrono::minutes{1}) == 1);
  REQUIRE(end->message == "");
  REQUIRE(end->code == 0);
  Arguments seen;
  for (std::size_t at = 0; at < output.size(); at += seen.back().size() + 1) {
    seen.emplace_back(output.c_str() + at);
  }
  return seen;
}

/// What some shell, or some reader of a command line, would act on. The most awkward come often.
constexpr auto pieces = std::to_array<std::string_view>({"\"",
                                                         "\"",
                                                         "\"",
                                                         "\\",
                                                         "\\",
                                                         "\\",
                                                         "\\",
                                                         " ",
                                                         " ",
                                                         "\t",
                                                         "\n",
                                                         "\r",
                                                         "\v",
                                                         "'",
                                                         "*",
                                                         "?",
                                                         "%PATH%",
                                                         "$HOME",
                                                         "!",
                                                         "^",
                                                         "&",
                                                         "|",
                                                         "<",
                                                         ">",
                                                         "(",
                                                         ";",
                                                         "=",
                                                         "`",
                                                         "~",
                                                         "-",
                                                         "/",
                                                         "a",
                                                         "\x01",
                                                         "\x1A",
                                                         "\xC3\xA9",
                                                         "\xC2\xA0",
                                                         "\xE3\x80\x80",
                                                         "\xEF\xBC\x82",
                                                         "\xF0\x9F\x99\x82"});

}  // namespace

TEST_CASE("every short run of quotes, backslashes and spaces arrives unchanged") {
  Arguments arguments{""};
  for (std::size_t i = 0; arguments[i].size() < 5; ++i) {
    for (const char c : {'"', '\\', ' ', 'a'}) arguments.push_back(arguments[i] + c);
  }
  REQUIRE(arguments.size() == 1365);
  CHECK(echoed(arguments) == arguments);
}

TEST_CASE("random awkward arguments arrive unchanged") {
  const unsigned seed = GENERATE(range(0U, 25U));
  CAPTURE(seed);
  std::mt19937 random{seed};
  Arguments arguments(random() % 200);
  for (std::string& argument : arguments) {
    for (auto left = random() % 12; left > 0; --left) argument += pieces[random() % pieces.size()];
  }
  CHECK(echoed(arguments) == arguments);
}
