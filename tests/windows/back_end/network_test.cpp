// What the Windows back end does in a way of its own, and the shared tests do not reach.

#include <chrono>
#include <string>
#include <system_error>
#include <utility>

#include <probekit/detail/net/socket_calls.hpp>
#include <probekit/detail/tls/pem.hpp>
#include <probekit/probekit.hpp>
#include <probekit/url.hpp>

#include "support/catch.hpp"
#include "support/certificates.hpp"
#include "support/files.hpp"
#include "support/ports.hpp"
#include "support/resources.hpp"
#include "support/server.hpp"

namespace {

namespace pk = probekit;
constexpr std::chrono::seconds ample{30};

/// Fails every connection with one of Windows' codes.
struct Failing {
  int code;
  void connect(pk::Socket&, const pk::Endpoint&, const pk::ConnectHandler& done) const {
    done({code, pk::asio::error::get_system_category()});
  }
};

/// Has a certificate in the user's store of roots for as long as it lives.
class Trusted {
 public:
  explicit Trusted(const std::string& file) {
    const auto roots = pk::detail::tls::read_certificates(pk::PemFile{file});
    unsigned char* der = nullptr;
    const auto size = static_cast<DWORD>(i2d_X509(roots->front().get(), &der));
    const BOOL added = ::CertAddEncodedCertificateToStore(store_, X509_ASN_ENCODING, der, size,
                                                          CERT_STORE_ADD_NEW, &root_);
    OPENSSL_free(der);
    REQUIRE(added);
    commit();
  }
  Trusted(const Trusted&) = delete;
  ~Trusted() {
    ::CertDeleteCertificateFromStore(root_);
    commit();
    ::CertCloseStore(store_, 0);
  }

  void only_for(std::string use) {
    char* name = use.data();
    CERT_ENHKEY_USAGE uses{1, &name};
    REQUIRE(::CertSetEnhancedKeyUsage(root_, &uses));
    commit();
  }

 private:
  // Wine would save the change only when the store is closed.
  void commit() {
    ::CertControlStore(store_, CERT_STORE_CTRL_COMMIT_FORCE_FLAG, CERT_STORE_CTRL_COMMIT, nullptr);
  }

  HCERTSTORE store_ = ::CertOpenStore(CERT_STORE_PROV_SYSTEM_REGISTRY_W, 0, 0,
                                      CERT_SYSTEM_STORE_CURRENT_USER, L"ROOT");
  const CERT_CONTEXT* root_ = nullptr;
};

TEST_CASE("Winsock's errors have Linux's reasons, and the same line between its fault and ours") {
  using enum pk::Reason;
  const auto [code, reason, text] = GENERATE(table<int, pk::Reason, std::string>({
      {WSAECONNREFUSED, refused, "connection refused"},
      {ERROR_CONNECTION_REFUSED, refused, "connection refused"},
      {WSAETIMEDOUT, timeout, "connection timed out"},
      {ERROR_SEM_TIMEOUT, timeout, "connection timed out"},
      {WSAEHOSTUNREACH, unreachable, "no route to host"},
      {WSAENETUNREACH, unreachable, "network is unreachable"},
      {WSAEACCES, unreachable, "permission denied"},
      {WSAEMFILE, out_of_resources, "too many open files"},
      {WSAENOBUFS, out_of_resources, "no buffer space available"},
      {WSAEADDRINUSE, out_of_resources, "address already in use"},
      {ERROR_NOT_ENOUGH_MEMORY, out_of_resources, "cannot allocate memory"},
  }));
  const pk::Result result =
      pk::check(pk::BasicTcpSocket<Failing>{.dialer = {code}, .port = 1}, ample);
  CHECK(result.reason == reason);
  CHECK(result.status == (reason == out_of_resources ? pk::Status::unknown : pk::Status::failure));
  CHECK_THAT(result.message, EndsWith(text));
}

TEST_CASE("a code with no errno keeps Windows' words") {
  CHECK(pk::detail::error_text(pk::detail::errno_of(ERROR_INVALID_HANDLE)) == "invalid handle");
}

TEST_CASE("no child can inherit a socket, and a socket that is left open is noticed") {
  const int before = support::Resources::now().descriptors;
  pk::detail::Descriptor dialled;
  pk::detail::Descriptor accepted;
  REQUIRE(pk::detail::open_socket_pair(dialled, accepted) == 0);
  CHECK(support::Resources::now().descriptors == before + 2);
  for (const SOCKET socket : {dialled.get(), accepted.get()}) {
    DWORD flags = 0;
    REQUIRE(::GetHandleInformation(reinterpret_cast<HANDLE>(socket), &flags));
    CHECK((flags & HANDLE_FLAG_INHERIT) == 0);
  }
}

TEST_CASE("a path is UTF-8") {
  const support::TempDir dir;
  const std::string path = dir.write("gr\u00FC\u00DF \u65E5\u672C", "ready");
  REQUIRE(::GetFileAttributesW(
              (pk::detail::widen(dir.path()) + L"/gr\u00FC\u00DF \u65E5\u672C").c_str()) !=
          INVALID_FILE_ATTRIBUTES);
  CHECK(pk::check(pk::FileCheck{.path = path}, ample));
  CHECK(pk::check(pk::FileCheck{.path = path + "/absent"}, ample).reason == pk::Reason::mismatch);
}

TEST_CASE("a file URL may have a slash before its drive") {
  const support::TempDir dir;
  const std::string path = "Z:" + dir.write("ready", "");
  const auto probe = pk::probe_from_url(GENERATE(as<std::string>{}, "file://", "file:///") + path);
  REQUIRE(probe);
  CHECK(pk::check(*probe, {.working_directory = "C:/"}, ample));
}

TEST_CASE("the system's roots are those of Windows' store that may vouch for a server") {
  const support::Server server{[](support::Connection& connection) { connection.read_all(); },
                               {.tls = support::ServerTls{}}};
  const auto verifies = [&] {
    const auto credentials = pk::TlsCredentials::load({.roots = pk::SystemRoots{}});
    REQUIRE(credentials);
    const pk::Tls tls{.credentials = *credentials};
    return bool{pk::check(pk::TcpSocket{.port = server.port(), .tls = tls}, ample)};
  };
  CHECK_FALSE(verifies());
  Trusted ours{support::certificates().ca.cert_file};
  CHECK(verifies());
  ours.only_for(szOID_PKIX_KP_CODE_SIGNING);
  CHECK_FALSE(verifies());
  ours.only_for(szOID_PKIX_KP_SERVER_AUTH);
  CHECK(verifies());
}

}  // namespace
