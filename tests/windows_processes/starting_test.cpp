// What a command starts with: its program, variables and handles.

#include <cstdint>
#include <filesystem>
#include <string>

#include <probekit/namespaces.hpp>
#include <probekit/signal.hpp>
#include <probekit/user.hpp>

#include "windows_processes/scene.hpp"

namespace {

struct Programs : Scene {
  /// Copies the child to `name`.
  std::string install(const std::string& name) const {
    const std::filesystem::path path = pk::detail::to_path(dir / name);
    std::filesystem::create_directories(path.parent_path());
    std::filesystem::copy_file(child_program(), path);
    return dir / name;
  }
};

}  // namespace

TEST_CASE_METHOD(Scene, "a command's id, outputs and exit code are told") {
  start({.argv = child({"pid", "warn", "oh", "input", "exit", "7"})});
  CHECK(await_end().code == 7);
  CHECK(end->signal == 0);
  CHECK(output == "pid " + std::to_string(pid) + "\nread 0\n");
  CHECK(errors == "oh\n");
  send(SIGKILL);
}

TEST_CASE_METHOD(Scene, "an exit code is no signal unless we sent one") {
  const std::uint32_t code = GENERATE(137U, 259U, 0xC0000005U, 0xC000013AU);
  start({.argv = child({"exit", std::to_string(code)})});
  CHECK(static_cast<std::uint32_t>(await_end().code) == code);
  CHECK(end->signal == 0);
}

TEST_CASE_METHOD(Scene, "all of a flood of output comes before the exit") {
  run({.argv = child({"flood", "0", "flood", "3000000", "say", "end"})});
  CHECK(output.size() == 3'000'004);
  CHECK(output.ends_with("xend\n"));
}

TEST_CASE_METHOD(Scene, "variables are matched without case") {
  ::SetEnvironmentVariableW(L"Probekit_Ours", L"ours");
  const Words argv = child({"variable", "PROBEKIT_OURS"});
  CHECK(run({.argv = argv}) == "ours\n");
  CHECK(run({.argv = argv, .env = {{"probekit_ours", "\xC3\xA9=1"}}}) == "\xC3\xA9=1\n");
  CHECK(run({.argv = argv, .inherit_env = false}) == "unset\n");
  CHECK(run({.argv = child({"variable", "SystemRoot"}), .inherit_env = false}) ==
        pk::detail::own_variable("SystemRoot") + "\n");
  CHECK(run({.argv = argv, .env = {{"A", "1"}, {"a", "2"}}}) ==
        R"(variables "A" and "a" have different values, but are one to Windows)");
  ::SetEnvironmentVariableW(L"Probekit_Ours", nullptr);
}

TEST_CASE_METHOD(Programs, "a program is sought in the command's PATH, by its PATHEXT") {
  install("a;b \xC3\xA9/tool.com");
  install("a;b \xC3\xA9/tool.exe");
  install("a;b \xC3\xA9/tool-1.2.exe");
  dir.write("first/tool", "#!/bin/sh\n");
  dir.write("first/tool.exe/file", "");
  const auto found = [this](const std::string& name, const std::string& extensions) {
    const std::string path = dir / "first" + ";;\"" + dir / "a;b \xC3\xA9" + "\"";
    return run({.argv = {name, "program"}, .env = {{"path", path}, {"PathExt", extensions}}});
  };
  CHECK_THAT(found("tool", ".com;.exe"), EndsWith("\xC3\xA9\\tool.com\n"));
  CHECK_THAT(found("tool", ".exe;.com"), EndsWith("\xC3\xA9\\tool.exe\n"));
  CHECK_THAT(found("tool.exe", ".com"), EndsWith("\xC3\xA9\\tool.exe\n"));
  CHECK_THAT(found("tool-1.2", ".exe"), EndsWith("\\tool-1.2.exe\n"));
  CHECK(found("tool", ".bat") == "executable file not found in %PATH%");
}

TEST_CASE_METHOD(Programs, "a program in the working directory needs a path") {
  install("my tool.exe");
  CHECK(run({.argv = {"my tool"}, .working_directory = dir.path()}) ==
        "executable file not found in %PATH%");
  run({.argv = {"./my tool", "append", "log", "here"}, .working_directory = dir.path()});
  CHECK(support::read_file(dir / "log") == "here\n");
}

TEST_CASE_METHOD(Scene, "a command that Windows cannot start as given says why") {
  CHECK(run({.argv = {dir / "none"}}) == "no such file or directory");
  CHECK(run({.argv = {""}}) == "executable file not found in %PATH%");
  CHECK(run({.argv = child({}), .working_directory = dir / "none"}) ==
        "working directory: no such file or directory");
  CHECK(run({.argv = child({"say", "\xFF"})}) == "an argument is not UTF-8");
  CHECK(run({.argv = child({}), .env = {{"A", "\xFF"}}}) == "variable \"A\" is not UTF-8");
  CHECK_THAT(run({.argv = child({"say", std::string(1, '\0')})}), EndsWith("a NUL byte"));
  CHECK(run({.argv = child({"say", std::string(33'000, 'a')})}) ==
        "the command line is longer than 32766 characters");
  CHECK(run({.argv = child({}), .user = pk::ProcessUser{}}) ==
        "on Windows a command cannot run as another user");
}

TEST_CASE_METHOD(Scene, "a batch file gets its arguments as text") {
  dir.write("my scripts/pass.cmd", "@\"" + child_program() + "\" %*\r\n@exit /b 4\r\n");
  Words argv{dir / "my scripts/pass"};
  std::string expected;
  for (const std::string text :
       {"plain", "", "a b", "a&echo b", "a|b", "a>b", "(a)", "a^b", "a,b;c=d", "C:\\dir\\"}) {
    argv.insert(argv.end(), {"say", text});
    expected += text + "\n";
  }
  CHECK(run({.argv = argv, .working_directory = dir.path()}) == expected);
  CHECK(end->code == 4);
}

TEST_CASE_METHOD(Scene, "an argument that cmd.exe would act on is refused") {
  dir.write("a.bat", "@echo ran\r\n");
  dir.write("b.cmd", "@echo ran\r\n");
  const std::string name = GENERATE("a", "a.bat", "A.BAT", "a.bat. .", "b.cmd");
  const std::string text = GENERATE("\"", "%PATH%", "!PATH!", "a\nb", "a\rb", "a b\\");
  CHECK_THAT(run({.argv = {dir / name, "fine", text}}),
             StartsWith("argument 2 cannot safely reach a batch file: "));
}

TEST_CASE_METHOD(Scene, "a command inherits no handle but its own") {
  SECURITY_ATTRIBUTES inherited{sizeof inherited, nullptr, TRUE};
  const pk::detail::Handle event{::CreateEventW(&inherited, TRUE, FALSE, nullptr)};
  const std::string number = std::to_string(reinterpret_cast<std::uintptr_t>(event.get()));
  CHECK(run({.argv = child({"set-event", number, "say", "tried"})}) == "tried\n");
  CHECK(::WaitForSingleObject(event.get(), 0) == WAIT_TIMEOUT);
}

TEST_CASE_METHOD(Scene, "commands leave no handle open") {
  const auto handles_after = [this](int runs) {
    for (int i = 0; i < runs; ++i) run({.argv = child({"say", "a"})});
    io->run();
    // A freed value is given out again, so many new handles reach higher only after a leak.
    std::vector<pk::detail::Handle> events(200);
    for (auto& event : events) event.reset(::CreateEventW(nullptr, TRUE, FALSE, nullptr));
    return reinterpret_cast<std::uintptr_t>(events.back().get()) / 4;
  };
  const std::uintptr_t before = handles_after(2);
  CHECK(handles_after(20) < before + 20);
}

TEST_CASE("signals have Linux's names, and users and namespaces are refused") {
  CHECK(*pk::parse_signal("TERM") == SIGTERM);
  CHECK(*pk::parse_signal("SIGINT") == SIGINT);
  CHECK(*pk::parse_signal("KILL") == 9);
  CHECK(*pk::parse_signal("WINCH") == 28);
  CHECK(*pk::parse_signal("RTMIN+3") == 37);
  CHECK_FALSE(pk::parse_signal("65"));
  CHECK_FALSE(pk::find_user("nobody"));
  CHECK_FALSE(pk::may_run_as({}));
  CHECK(pk::Namespaces::of(1).error().message == "namespaces need Linux");
}
