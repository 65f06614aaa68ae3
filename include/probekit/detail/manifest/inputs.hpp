#pragma once

#include <deque>
#include <filesystem>
#include <iostream>
#include <iterator>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <probekit/detail/manifest/environment.hpp>
#include <probekit/detail/manifest/read_objects.hpp>
#include <probekit/detail/manifest/recognise.hpp>
#include <probekit/detail/yaml/framing.hpp>
#include <probekit/detail/yaml/input.hpp>
#include <probekit/detail/yaml/parser.hpp>
#include <probekit/detail/yaml/tree_builder.hpp>
#include <probekit/file.hpp>

namespace probekit::detail::manifest {

/// One file, stream or text, and what has been found in it.
struct Input {
  Input(Options how, Purpose purpose) : options(std::move(how)), report(options, purpose) {}

  /// Parses and validates all of it.
  void read(std::string_view bytes, bool may_be_empty = false) {
    if (bytes.size() > options.max_size) return report.stop({}, input_too_large(options));
    const auto decoded = decode_text(is_utf16(bytes) ? bytes : "");
    if (!decoded) return report.stop({decoded.error().line}, undecodable);
    const std::string_view text = decoded->empty() ? bytes : *decoded;  // UTF-8 is not copied
    read_source_comments(text, report);
    ObjectReader reader{options, report, contents};
    TreeBuilder builder{Limits{options}, report, [&](const Object& item) { reader.read(item); }};
    Parser{text, report, builder}.run();
    report.enter({});
    objects = reader.objects();
    if (const TextKind kind = describe_text(objects == 0 ? text : ""); !kind.description.empty()) {
      report = Report{options, Purpose::load};
      return report.stop({kind.line}, not_an_object(kind.description));
    }
    if (!reader.saw_anything() && !report.stopped()) {
      const std::string message = "is empty: it holds no object";
      return may_be_empty ? report.note({}, message) : report.stop({}, message);
    }
    if (!reader.is_for_kubectl()) return;
    reader.advise_on_other_documents();
    advise_on_separators(text, report);
    if (!decoded->empty() && !decoded->starts_with(byte_order_mark)) {
      report.refused_by_kubectl({1}, "UTF-16 with no byte-order mark; save it as UTF-8");
    }
  }

  Options options;
  Report report;
  Contents contents;
  std::size_t objects = 0;
};

/// Inputs that are used together, and so share their ConfigMaps and Secrets.
class Inputs {
 public:
  Inputs(std::string_view text, const Options& options, Purpose purpose) {
    inputs_.emplace_back(options, purpose).read(text);
  }

  Inputs(const std::vector<std::filesystem::path>& paths, Options options, Purpose purpose) {
    for (const std::filesystem::path& path : paths) {
      const bool piped = path == "-";
      options.name = piped ? "<stdin>" : path_text(path);
      Input& input = inputs_.emplace_back(options, purpose);
      const auto text = piped ? read_stream(std::cin, options) : read_file(path, options);
      if (text) {
        // A template may render to an empty file, but an empty pipe is a command that failed.
        input.read(*text, paths.size() > 1 && !piped);
      } else {
        input.report.stop({}, text.error().message);
      }
    }
  }

  auto begin() { return inputs_.begin(); }
  auto end() { return inputs_.end(); }

  /// Calls `visit(Input&, pod, container, environment)`, and lets go of each pod in turn.
  template <class Visit>
  void for_each_container(Visit visit) {
    std::vector<const Contents*> all;
    all.reserve(inputs_.size());
    for (const Input& input : inputs_) all.push_back(&input.contents);
    for (Input& input : inputs_) {
      Sources sources{input.contents, all, input.options};
      Report& report = input.report;
      for (auto& pods = input.contents.pods; !pods.empty(); pods.pop_front()) {
        PodSpec& pod = pods.front();
        report.enter({pod.workload, pod.namespace_name, pod.ignored});
        for (ContainerSpec& container : pod.containers) {
          if (report.stopped()) break;
          auto env = EnvironmentBuilder{pod, container, sources, input.options, report}.build();
          if (!report.stopped()) visit(input, pod, container, env);
        }
        report.refund(pod.cost);
      }
    }
  }

  /// One of the reports' lists: input by input, in line order.
  std::vector<Diagnostic> take(std::vector<Diagnostic> Report::* list) {
    std::vector<Diagnostic> all;
    for (Input& input : inputs_) sort_by_line(std::move(input.report.*list), all);
    return all;
  }

 private:
  std::deque<Input> inputs_;
};

}  // namespace probekit::detail::manifest
