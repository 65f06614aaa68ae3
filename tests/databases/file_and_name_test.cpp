#include <fcntl.h>
#include <sys/stat.h>

#include <filesystem>
#include <future>

#include <probekit/detail/net/lookup.hpp>
#include <probekit/dns_lookup.hpp>
#include <probekit/file_check.hpp>

#include "common.hpp"
#include "support/eventually.hpp"
#include "support/files.hpp"
#include "support/resources.hpp"

namespace databases {
namespace {

/// Asks `resolver` in place of the system.
template <class Resolver>
pk::Result look_up(const pk::DnsLookup& probe, Resolver resolver, pk::Duration timeout = 20s) {
  asio::io_context io;
  asio::use_service<pk::detail::LookupService>(io).resolver = std::move(resolver);
  const pk::Target target{.env = {{"HOST", "hidden.test"}}, .secrets = {"HOST"}};
  pk::Prober prober{io.get_executor(), probe, target};
  pk::Result result;
  prober.async_check(timeout, [&](pk::Result given) { result = std::move(given); });
  io.run();
  return result;
}

}  // namespace

TEST_CASE("FileCheck passes on what exists") {
  const support::TempDir dir;
  const pk::Target target{.env = {{"NAME", "ready"}}, .working_directory = dir.path()};
  const pk::Result absent = attempt(pk::FileCheck{.path = "$(NAME)"}, target);
  CHECK_THAT(absent, Fails(Reason::mismatch));
  CHECK(absent.message == "ready: no such file or directory");

  std::filesystem::create_symlink(dir / "ready", dir / "link");
  CHECK_THAT(attempt(pk::FileCheck{.path = dir / "link"}), Fails(Reason::mismatch));
  dir.write("ready", "");
  for (const std::string& path : {"$(NAME)"s, dir / "link", dir.path()}) {
    CHECK_THAT(attempt(pk::FileCheck{.path = path}, target), Passes());
  }
  CHECK_THAT(attempt(pk::FileCheck{}, target), IsUnknown(Reason::invalid_setup));
  CHECK_THAT(attempt(pk::FileCheck{.path = "ready\0x"s}, target), IsUnknown(Reason::invalid_setup));
}

TEST_CASE("FileCheck judges a file's age and content") {
  const support::TempDir dir;
  const std::string path = dir.write("beat", std::string(20'000, '.') + "alive");
  std::filesystem::last_write_time(path, std::filesystem::file_time_type::clock::now() - 2h);
  CHECK_THAT(attempt(pk::FileCheck{.path = path, .max_age = 3h, .expect = "alive"}), Passes());

  const pk::Result stale = attempt(pk::FileCheck{.path = path, .max_age = 1h});
  CHECK_THAT(stale, Fails(Reason::mismatch));
  CHECK(mentions(stale, "it was modified 2h"));
  const pk::Result wrong = attempt(pk::FileCheck{.path = path, .expect = "done"});
  CHECK_THAT(wrong, Fails(Reason::mismatch));
  CHECK(mentions(wrong, R"(it does not contain "done")"));
  CHECK(wrong.output_truncated);
  CHECK_THAT(attempt(pk::FileCheck{.path = path, .expect = !pk::Match{"alive"}}), Fails());
  CHECK_THAT(attempt(pk::FileCheck{.path = path, .expect = !pk::Match{"dead"}}), Passes());

  dir.write("beat", std::string((1U << 20U) + 1, '.'));
  CHECK_THAT(attempt(pk::FileCheck{.path = path}), Passes());
  CHECK_THAT(attempt(pk::FileCheck{.path = path, .expect = "."}), IsUnknown(Reason::invalid_setup));
}

TEST_CASE("a file that hangs is a timeout, and holds up nothing else", "[threads]") {
  const support::TempDir dir;
  const std::string pipe = dir / "pipe";
  REQUIRE(::mkfifo(pipe.c_str(), 0600) == 0);
  const support::LeakCheck leaks;
  {
    asio::io_context io;
    pk::Prober stuck{io.get_executor(), pk::FileCheck{.path = pipe, .expect = "x"}};
    pk::Prober other{io.get_executor(), pk::FileCheck{.path = dir.path()}};
    stuck.async_check(1h, [](const pk::Result& result) { CHECK_THAT(result, IsUnknown()); });
    other.async_check(20s, [&](const pk::Result& result) {
      CHECK_THAT(result, Passes());
      stuck.cancel();
    });
    io.run();
  }
  CHECK_THAT(hurried(pk::FileCheck{.path = pipe, .expect = "x"}), Fails(Reason::timeout));
  // A writer that comes and goes lets the threads end.
  CHECK(support::eventually(
      [&] { return !support::Descriptor{::open(pipe.c_str(), O_WRONLY | O_NONBLOCK)}; }));
  CHECK(leaks.found() == "");
}

TEST_CASE("DnsLookup passes on a name that has an address") {
  const auto one = [](const std::string& name) -> pk::detail::LookupResult {
    if (name == "db.test") return pk::detail::Addresses{pk::detail::IpAddress::parse("127.0.0.9")};
    return pk::Result::failure(Reason::name_not_found, "no such host");
  };
  CHECK_THAT(look_up({.host = "db.test"}, one), Passes());
  CHECK_THAT(look_up({.host = "db.test", .family = pk::IpFamily::v6}, one),
             Fails(Reason::name_not_found));
  CHECK(look_up({.host = "$(HOST)"}, one).message == "lookup $(HOST): no such host");
}

TEST_CASE("DnsLookup asks the system") {
  // The resolver settles these by itself, without a name server.
  CHECK_THAT(attempt(pk::DnsLookup{.host = "127.1"}), Passes());
  CHECK_THAT(attempt(pk::DnsLookup{.host = "no..name"}), Fails(Reason::name_not_found));
  CHECK_THAT(attempt(pk::DnsLookup{.host = "$(NAME)"}, {.env = {{"NAME", ""}}}),
             IsUnknown(Reason::invalid_setup));
}

TEST_CASE("a lookup that hangs is a timeout that names it", "[threads]") {
  std::promise<void> release;
  const auto hangs = [released = release.get_future().share()](const std::string&) {
    released.wait();
    return pk::detail::LookupResult{pk::detail::Addresses{}};
  };
  const pk::Result result = look_up({.host = "db.test"}, hangs, 400ms);
  release.set_value();
  CHECK_THAT(result, Fails(Reason::timeout));
  CHECK(result.message == "lookup db.test: i/o timeout");
}

}  // namespace databases
