// Probes inside namespaces that these tests make. A user namespace lets any user do so.

#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <csignal>
#include <filesystem>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "support/catch.hpp"
#include "support/eventually.hpp"
#include "support/files.hpp"
#include "support/process.hpp"
#include "support/resources.hpp"
#include "support/server.hpp"

#include <probekit/detail/os/processes.hpp>
#include <probekit/manifest_handlers.hpp>
#include <probekit/namespaces.hpp>

namespace {

namespace pk = probekit;
using namespace std::chrono_literals;

/// A container with namespaces and a root of its own. It has /tools/hello, an absolute link that
/// leads nowhere outside, and no /dev. Port 8080 of its loopback answers 200.
class Container {
 public:
  /// Without `own_users` it takes root.
  explicit Container(bool own_users = true) : unshare_{command(own_users)} {
    unshare_.wait_until([this] { return unshare_.output() == "up\n"; });
    const std::string id = std::to_string(unshare_.pid());
    pid_ = std::stoi(support::read_file("/proc/" + id + "/task/" + id + "/children"));
  }

  pid_t pid() const { return pid_; }
  pk::Namespaces namespaces() const { return *pk::Namespaces::of(pid_); }

  void end() const {
    ::kill(pid_, SIGKILL);
    unshare_.wait();
  }

 private:
  std::vector<std::string> command(bool own_users) const {
    root_.script("real/hello", "echo hello");
    root_.write("work/serve.py", R"(
import fcntl, socket, struct
server = socket.socket()
fcntl.ioctl(server, 0x8914, struct.pack("16sH22x", b"lo", 1))  # SIOCSIFFLAGS: up
socket.sethostname("box")
server.bind(("127.0.0.1", 8080))
server.listen()
print("up", flush=True)
while True:
    with server.accept()[0] as client:
        if client.recv(4096):
            client.send(b"HTTP/1.0 200 OK\r\n\r\ninside")
)");
    const std::string start = R"(set -e; cd "$0"; mkdir tools proc; ln -s /real/hello tools/hello
      for d in usr bin lib lib64; do [ ! -e /$d ] || { mkdir $d; mount --rbind /$d $d; }; done
      mount -t proc proc proc
      exec setpriv --bounding-set=-sys_time --no-new-privs unshare --root=. --wd=/work \
        env -i PATH=/none:/tools:/usr/bin:/bin WHERE=inside python3 serve.py)";
    return {"unshare",   own_users ? "-rmnuip" : "-mnuip", "--kill-child", "sh", "-c", start,
            root_.path()};
  }

  support::TempDir root_;
  support::Process unshare_;
  pid_t pid_ = 0;
};

pk::Result run(const pk::Namespaces& inside, std::vector<std::string> command,
               const pk::Target& target = {}, pk::Duration timeout = 1min) {
  return pk::check(pk::BasicExec<pk::Namespaces>{.runner = inside, .command = std::move(command)},
                   target, timeout);
}

pk::Result get(const pk::Namespaces& inside, int port = 8080) {
  return pk::check(pk::BasicHttpGet<pk::Namespaces>{.dialer = inside, .port = port}, {}, 1min);
}

std::string namespace_of(const std::string& process, const std::string& kind) {
  return std::filesystem::read_symlink("/proc/" + process + "/ns/" + kind).string();
}

}  // namespace

TEST_CASE("A connection is made from the container's network, and we stay in ours", "[linux]") {
  const Container box{GENERATE(true, ::geteuid() != 0)};
  const support::Server outside{"HTTP/1.0 200 OK\r\n\r\n"};
  const std::string ours = namespace_of("thread-self", "net");
  const support::LeakCheck leaks;
  CHECK(get(box.namespaces()).output == "inside");
  CHECK(get(box.namespaces(), outside.port()).reason == pk::Reason::refused);
  CHECK(namespace_of("thread-self", "net") == ours);
  CHECK(leaks.found() == "");
}

TEST_CASE("A command gets the container's namespaces, root, directory and PATH", "[linux]") {
  const Container box{GENERATE(true, ::geteuid() != 0)};
  const support::LeakCheck leaks;
  {
    const pk::Namespaces inside = box.namespaces();
    for (const std::string kind : {"user", "mnt", "net", "uts", "ipc", "pid"}) {
      CHECK(run(inside, {"readlink", "/proc/self/ns/" + kind}).output ==
            namespace_of(std::to_string(box.pid()), kind) + "\n");
    }
    CHECK(run(inside, {"hello"}).output == "hello\n");
    CHECK(run(inside, {"pwd"}).output == "/work\n");
    CHECK(run(inside, {"./hello"}, {.working_directory = "/real"}).output == "hello\n");
    CHECK(run(inside, {"env"}, {.env = {{"WHERE", "given"}, {"LC_CTYPE", "C"}}}).output ==
          "LC_CTYPE=C\nPATH=/none:/tools:/usr/bin:/bin\nWHERE=given\n");
    CHECK(run(inside, {"sh", "-c", "exit 3"}).code == 3);
    CHECK(run(inside, {"ls", "/proc/self/fd"}).output == "0\n1\n2\n3\n");
    const auto rights = [&](const std::string& process) {
      return run(inside,
                 {"grep", "-E", "^(Uid|Gid|CapEff|CapBnd|NoNewPrivs)", process + "/status"});
    };
    CHECK(rights("/proc/self").output.ends_with("NoNewPrivs:\t1\n"));
    CHECK(rights("/proc/self").output == rights("/proc/1").output);
  }
  CHECK(leaks.found() == "");
}

TEST_CASE("A command runs as the user of the container's process", "[linux]") {
  const bool root = ::geteuid() == 0;
  const support::Process process{
      {"setpriv", root ? "--reuid=1234" : "--nnp", "sh", "-c", "cd /; echo; exec sleep 600"}};
  process.wait_until([&] { return !process.output().empty(); });
  CHECK(run(*pk::Namespaces::of(process.pid()), {"id", "-u"}).output ==
        std::to_string(root ? 1234 : ::geteuid()) + "\n");
  const pk::Result other =
      run(*pk::Namespaces::of(process.pid()), {"id", "-u"}, {.user = pk::ProcessUser{.uid = 4321}});
  CHECK(other.output == (root ? "4321\n" : ""));
  CHECK(other.status == (root ? pk::Status::success : pk::Status::unknown));
}

TEST_CASE("A timeout kills the command's whole session inside the container", "[linux]") {
  const Container box;
  const pk::Namespaces inside = box.namespaces();
  const std::string script = "set -m; sleep 600 & echo began; sleep 600";
  pk::Result result;
  for (auto timeout = 200ms; !result.output.starts_with("began") && timeout < 1min; timeout *= 2) {
    result = run(inside, {"bash", "-c", script}, {}, timeout);
  }
  CHECK(result.reason == pk::Reason::timeout);
  CHECK(support::eventually([&] {
    return run(inside, {"sh", "-c", "cat /proc/[0-9]*/cmdline"}).output.find("sleep") ==
           std::string::npos;
  }));
}

TEST_CASE("A program or directory that the container lacks is unknown", "[linux]") {
  const Container box;
  const support::LeakCheck leaks;
  const pk::Result missing = run(box.namespaces(), {"serve.py"});
  CHECK(missing.status == pk::Status::unknown);
  CHECK(missing.message == "cannot run \"serve.py\": executable file not found in $PATH");
  CHECK(run(box.namespaces(), {"/etc/passwd"}).message ==
        "cannot run \"/etc/passwd\": no such file or directory");
  CHECK(run(box.namespaces(), {"pwd"}, {.working_directory = "/etc"}).reason ==
        pk::Reason::cannot_start);
  CHECK(leaks.found() == "");
}

TEST_CASE("Containment is refused inside a container, whose own init gets the orphans", "[linux]") {
  const Container box;
  asio::io_context io;
  pk::Exit exit;
  box.namespaces().spawn(io.get_executor(), {.argv = {"hello"}, .contain = true},
                         {.on_exit = [&](const pk::Exit& ended) { exit = ended; }});
  io.run();
  CHECK(exit.message == "a command in other namespaces cannot be contained");
}

TEST_CASE("A container that has vanished is unknown, even in mid-command", "[linux]") {
  const Container box;
  const pk::Namespaces inside = box.namespaces();
  asio::io_context io;
  pk::Exit exit;
  inside.spawn(io.get_executor(), {.argv = {"sleep", "600"}},
               {.on_exit = [&](const pk::Exit& ended) { exit = ended; }});
  ::kill(box.pid(), SIGKILL);
  io.run();
  CHECK(exit.error == pk::Reason::agent_error);
  CHECK(support::eventually([&] { return !pk::Namespaces::of(box.pid()); }));

  const pk::Result command = run(inside, {"hello"});
  CHECK(command.status == pk::Status::unknown);
  CHECK(command.message == "cannot run \"hello\": the container's process has ended");
  const pk::Result request = get(inside);
  CHECK(request.status == pk::Status::unknown);
  CHECK(request.message.ends_with("dialer: no such process"));
  CHECK(pk::Namespaces::of(0).error().message == "process 0: no such process");
}

TEST_CASE("A process has ended even at the moment that it is reaped", "[linux]") {
  int seen_alive = 0;
  for (int round = 0; round < 200; ++round) {
    const pid_t pid = ::fork();
    if (pid == 0) ::_exit(0);
    pk::detail::Descriptor process;
    REQUIRE(pk::detail::open_process_directory(pid, process) == 0);
    siginfo_t info{};
    REQUIRE(::waitid(P_PID, static_cast<id_t>(pid), &info, WEXITED | WNOWAIT) == 0);

    std::atomic<bool> reaped = false;
    std::thread reaper{[&] {
      ::waitpid(pid, nullptr, 0);
      reaped = true;
    }};
    while (!reaped) seen_alive += pk::detail::has_ended(process.get()) ? 0 : 1;
    reaper.join();
  }
  CHECK(seen_alive == 0);
}

TEST_CASE("A shortage of descriptors is never blamed on the container", "[linux]") {
  const Container box;
  const pk::Namespaces inside = box.namespaces();
  for (int spare = 0; spare < 24; ++spare) {
    std::vector<pk::Result> results;
    {
      const support::DescriptorShortage shortage{spare};
      results = {get(inside), run(inside, {"hello"})};
    }
    for (const pk::Result& result : results) {
      INFO(spare << " spare: " << result);
      CHECK((result || result.reason == pk::Reason::out_of_resources));
    }
  }
}

TEST_CASE("One call gives a manifest's probes and hooks a dialer and a runner", "[linux]") {
  const pk::manifest::Manifest manifest = pk::manifest::load(R"(
apiVersion: v1
kind: Pod
metadata: {name: web}
spec:
  containers:
  - name: web
    startupProbe: {tcpSocket: {port: 8080}}
    livenessProbe: {grpc: {port: 8080}, periodSeconds: 7}
    readinessProbe: {exec: {command: [hello]}}
    lifecycle:
      postStart: {exec: {command: [hello]}}
      preStop: {httpGet: {port: 8080}}
)");
  REQUIRE(manifest);
  const Container box;
  const auto handlers =
      pk::manifest::to_handlers(manifest.containers.at(0), box.namespaces(), box.namespaces());
  REQUIRE(handlers);
  const auto& [probes, lifecycle] = *handlers;
  CHECK(probes.liveness->period == 7s);
  CHECK(pk::check(probes.startup->handler, {}, 1min));
  CHECK(pk::check(probes.readiness->handler, {}, 1min).output == "hello\n");
  CHECK(pk::check(lifecycle.post_start, {}, 1min).output == "hello\n");
  CHECK(pk::check(lifecycle.pre_stop, {}, 1min).code == 200);
  box.end();
  CHECK(pk::check(probes.liveness->handler, {}, 5s).reason == pk::Reason::agent_error);
}
