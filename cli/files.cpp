#include "files.hpp"

#include <algorithm>
#include <system_error>

#include "console.hpp"
#include "flags.hpp"
#include "system.hpp"

namespace agent {
namespace {

namespace fs = std::filesystem;
using Paths = std::vector<fs::path>;

void add_folder(const fs::path& folder, bool recursive, Paths& paths) {
  std::error_code error;
  std::vector<fs::directory_entry> entries;
  for (fs::directory_iterator entry{folder, error}, end; entry != end; entry.increment(error)) {
    entries.push_back(*entry);
  }
  if (error) throw UsageError{"cannot read " + text_of(folder) + ": " + error.message()};
  std::sort(entries.begin(), entries.end());
  bool skipped = false;
  for (const fs::directory_entry& entry : entries) {
    const fs::path extension = entry.path().extension();
    // A mounted ConfigMap keeps a second copy of its files in a folder named `..` and a date.
    if (text_of(entry.path().filename()).starts_with("..")) continue;
    if (!entry.is_directory(error)) {
      if (extension == ".yaml" || extension == ".yml" || extension == ".json") {
        paths.push_back(entry.path());
      }
    } else if (!recursive) {
      skipped = true;
    } else if (!entry.is_symlink(error)) {
      add_folder(entry.path(), recursive, paths);
    }
  }
  if (skipped) say("note: the folders in " + text_of(folder) + " are read only with --recursive");
}

void add_path(const std::string& name, bool recursive, Paths& paths) {
  std::error_code error;
  if (name == "-" || !fs::is_directory(path_named(name), error)) {
    paths.push_back(path_named(name));
    return;
  }
  const std::size_t before = paths.size();
  add_folder(path_named(name), recursive, paths);
  if (paths.size() == before) say("note: " + name + " holds no .yaml, .yml or .json file");
}

/// What a word stands for. One that matches nothing is left for the loader to report.
std::vector<std::string> names_in(const std::string& word) {
  std::error_code error;
  if (word == "-" || fs::exists(path_named(word), error)) return {word};
  if (is_url(word)) {
    throw UsageError{
        "a manifest is not fetched from a URL; pipe it in from curl, and give - as the file"};
  }
  if (auto found = paths_matching(word); !found.empty()) return found;
  return word.find(',') == std::string::npos ? std::vector{word} : read_list(word);
}

}  // namespace

bool is_url(std::string_view word) {
  const std::size_t end = word.find("://");
  return end != std::string_view::npos && word.find_first_of(" /") == end + 1;
}

std::vector<fs::path> manifest_paths(const ManifestFlags& flags) {
  Paths paths;
  for (const std::string& word : flags.files) {
    for (const std::string& name : names_in(word)) add_path(name, flags.recursive, paths);
  }
  if (paths.empty()) throw UsageError{"found no file to read"};
  return paths;
}

}  // namespace agent
