// probekit's side of the benchmarks. The harness runs it; modes.hpp describes each mode.

#include <chrono>
#include <iostream>
#include <string>
#include <vector>

#include "modes.hpp"

int main(int argc, char** argv) {
  const std::vector<std::string> words(argv + 1, argv + argc);
  const std::string mode = words.size() >= 2 ? words[0] : "";
  const int port = mode.empty() ? 0 : std::stoi(words[1]);
  if (mode == "schedule" && words.size() == 5) {
    bench::schedule(port, std::stoul(words[2]), std::chrono::milliseconds{std::stol(words[3])},
                    std::chrono::seconds{std::stol(words[4])});
  } else if (mode == "idle" && words.size() == 3) {
    bench::idle(words[2], port);
  } else if (mode == "churn") {
    bench::churn(port);
  } else if (!bench::probe(mode, port)) {
    std::cerr << "usage: bench_probekit tcp|http|https|resumed|grpc|exec|slow-exec|churn PORT\n"
                 "       bench_probekit idle PORT ADDRESS\n"
                 "       bench_probekit schedule PORT TARGETS PERIOD_MS SECONDS\n";
    return 2;
  }
}
