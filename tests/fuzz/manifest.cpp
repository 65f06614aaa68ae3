// Any bytes give findings that are printable, in order, and on lines that the input has.
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <string>
#include <string_view>
#include <vector>

#include <probekit/lint.hpp>

namespace {

namespace mf = probekit::manifest;

void insist(bool holds) {
  if (!holds) std::abort();
}

void check_findings(const std::vector<mf::Diagnostic>& findings, std::size_t input_size) {
  std::size_t previous = 0;
  for (const mf::Diagnostic& finding : findings) {
    insist(!finding.message.empty());
    insist(finding.line >= previous && finding.line <= input_size + 2);
    previous = finding.line;
    for (const char c : to_string(finding)) insist(static_cast<unsigned char>(c) >= ' ');
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view text{reinterpret_cast<const char*>(data), size};
  const mf::Findings findings = mf::lint(text);
  check_findings(findings.errors, size);
  check_findings(findings.advice, size);
  check_findings(findings.notes, size);
  return 0;
}
