// Loading and reloading.

#include <sys/stat.h>

#include <atomic>
#include <cstdlib>
#include <string>
#include <thread>

#include "probing.hpp"
#include "support/files.hpp"
#include "support/resources.hpp"
#include "support/server.hpp"

using namespace probing;
using support::certificates;
using support::read_file;

namespace {

std::string refusal(const pk::TlsSources& sources) {
  const auto credentials = pk::TlsCredentials::load(sources);
  CHECK(ERR_peek_error() == 0);
  return credentials ? "loaded" : credentials.error().message;
}

std::string encrypted(const std::string& key_file) {
  namespace tls = pk::detail::tls;
  const auto key = tls::read_key(decltype(pk::TlsSources::key){pk::PemFile{key_file}});
  const tls::Owned<BIO> out{BIO_new(BIO_s_mem())};
  std::string password = "password";
  PEM_write_bio_PrivateKey(out.get(), key->get(), EVP_aes_128_cbc(), nullptr, 0, nullptr,
                           password.data());
  std::string text(BIO_ctrl_pending(out.get()), '\0');
  BIO_read(out.get(), text.data(), static_cast<int>(text.size()));
  return text;
}

// NOLINTBEGIN(*-mt-unsafe)
struct ScopedVariable {
  ScopedVariable(const char* variable, const std::string& value)
      : name(variable), before(pk::detail::own_variable(variable)) {
    ::setenv(name, value.c_str(), 1);
  }
  ScopedVariable(const ScopedVariable&) = delete;
  ScopedVariable& operator=(const ScopedVariable&) = delete;
  ~ScopedVariable() { before.empty() ? ::unsetenv(name) : ::setenv(name, before.c_str(), 1); }

  const char* name;
  std::string before;
};
// NOLINTEND(*-mt-unsafe)

support::Server idle_tls_server() {
  return support::Server{[](support::Connection& connection) { connection.read_all(); },
                         {.tls = support::ServerTls{}}};
}

}  // namespace

TEST_CASE("bad credentials are refused with their cause") {
  const support::TempDir dir;
  const std::string ca = read_file(certificates().ca.cert_file);
  const pk::PemFile client{certificates().client.cert_file};
  const std::string key = read_file(certificates().client.key_file);

  CHECK(refusal({.roots = pk::PemFile{dir / "none"}}) ==
        "cannot load the TLS roots from \"" + (dir / "none") + "\": No such file or directory");
  CHECK_THAT(refusal({.roots = pk::PemFile{dir.path()}}), EndsWith("not a regular file"));
  CHECK_THAT(refusal({.roots = pk::PemFile{dir.write("empty", "")}}),
             EndsWith("no PEM certificate found"));
  CHECK_THAT(refusal({.roots = pk::PemText{}}), EndsWith("no PEM certificate found"));
  CHECK_THAT(refusal({.roots = pk::PemText{ca + ca.substr(0, 200)}}),
             ContainsSubstring("certificate 2 is damaged"));
  CHECK_THAT(refusal({.roots = pk::PemFile{dir.write("big", std::string((16U << 20U) + 1, 'x'))}}),
             EndsWith("larger than 16 MiB"));
  CHECK_THAT(refusal({.certificate = client}), EndsWith("no PEM private key found"));
  CHECK(refusal({.key = pk::PemText{key}}) == "cannot load the TLS certificate: none was given");
  CHECK_THAT(refusal({.certificate = client, .key = pk::PemFile{certificates().server.key_file}}),
             EndsWith("does not belong to the certificate"));
  CHECK_THAT(refusal({.certificate = client,
                      .key = pk::PemText{encrypted(certificates().client.key_file)}}),
             ContainsSubstring("the key is encrypted"));
  CHECK_THAT(refusal({.certificate = client, .key = pk::PemFile{key}}),
             ContainsSubstring("given as a path") && !ContainsSubstring("PRIVATE"));
  CHECK_FALSE(pk::TlsCredentials{}.reload());
}

TEST_CASE("a FIFO is refused as credentials, since opening it would wait") {
  const support::TempDir dir;
  REQUIRE(::mkfifo((dir / "fifo").c_str(), 0600) == 0);
  CHECK_THAT(refusal({.roots = pk::PemFile{dir / "fifo"}}), EndsWith("not a regular file"));
}

TEST_CASE("PEM loads as Windows saves it, and with text between the blocks") {
  std::string text = "\xEF\xBB\xBF";
  for (const char c : read_file(certificates().ca.cert_file) + "# another\n" +
                          read_file(certificates().other_ca.cert_file)) {
    text += c == '\n' ? std::string{"\r\n"} : std::string{c};
  }
  const support::Server server = idle_tls_server();
  CHECK(handshake(server.port(), {.credentials = load({.roots = pk::PemText{text}})}));
}

TEST_CASE("the system's roots are those that the environment names") {
  const support::TempDir dir;
  dir.write("hashed/0123abcd.0", read_file(certificates().ca.cert_file));
  const auto with = [](const std::string& file, const std::string& folders) {
    const ScopedVariable bundle{"SSL_CERT_FILE", file};
    const ScopedVariable hashed{"SSL_CERT_DIR", folders};
    return pk::Tls{.credentials = load({.roots = pk::SystemRoots{}})};
  };
  const pk::Tls from_file = with(certificates().ca.cert_file, "");
  const pk::Tls from_folder = with(certificates().other_ca.cert_file,
                                   dir / "no" + pk::detail::folder_list_separator + dir / "hashed");
  const pk::Tls others = with(certificates().other_ca.cert_file, "");
  const support::Server server = idle_tls_server();
  CHECK(handshake(server.port(), from_file));
  CHECK(handshake(server.port(), from_folder));
  check_tls_failure(handshake(server.port(), others), "failed to verify");
}

TEST_CASE("a reload reaches a prepared probe, and a failed one changes nothing") {
  const support::TempDir dir;
  const support::Server server = idle_tls_server();
  const std::string roots = dir.write("roots", read_file(certificates().other_ca.cert_file));
  const pk::TlsCredentials credentials = load({.roots = pk::PemFile{roots}});
  asio::io_context io;
  pk::Prober prober{io.get_executor(), pk::TcpSocket{.port = server.port(),
                                                     .tls = pk::Tls{.credentials = credentials}}};
  const auto passes = [&] {
    bool passed = false;
    prober.async_check(patience, [&](const pk::Result& result) { passed = bool{result}; });
    io.restart();
    io.run();
    return passed;
  };
  CHECK_FALSE(passes());
  dir.write("roots", read_file(certificates().ca.cert_file));
  CHECK_FALSE(passes());
  CHECK(credentials.reload());
  CHECK(passes());

  CHECK_FALSE(credentials.reload(pk::TlsSources{.roots = pk::PemText{"junk"}}));
  CHECK_FALSE(credentials.reload(pk::TlsSources{}));
  CHECK(credentials.reload());
  dir.write("roots", read_file(certificates().other_ca.cert_file).substr(0, 100));
  CHECK_FALSE(credentials.reload());
  CHECK(passes());

  CHECK(
      credentials.reload(pk::TlsSources{.roots = pk::PemFile{certificates().other_ca.cert_file}}));
  CHECK_FALSE(passes());
}

TEST_CASE("credentials are reloaded while other threads probe", "[threads]") {
  const support::Server server = idle_tls_server();
  const pk::Tls tls{.credentials = trust(certificates().ca), .resume_sessions = true};
  std::atomic<int> good = 0;
  const auto probe = [&] {
    for (int i = 0; i < 15; ++i) good += handshake(server.port(), tls) ? 1 : 0;
  };
  const auto reload = [&] {
    for (int i = 0; i < 15; ++i) good += tls.credentials.reload() ? 1 : 0;
  };
  {
    const std::array<std::jthread, 4> threads{std::jthread{probe}, std::jthread{reload},
                                              std::jthread{probe}, std::jthread{reload}};
  }
  CHECK(good == 60);
}
