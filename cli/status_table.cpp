#include "status_table.hpp"

#include <algorithm>
#include <array>
#include <tuple>

#include "report.hpp"

namespace agent {
namespace {

/// A target's state, worst first.
enum class Standing : std::size_t { failed, stale, not_ready, starting, ready };

constexpr std::array<std::pair<std::string_view, Colour>, 5> standings{
    {{"failed", Colour::red},
     {"stale", Colour::red},
     {"not ready", Colour::yellow},
     {"starting", Colour::yellow},
     {"ready", Colour::green}}};

Standing standing_of(const pk::TargetSnapshot& target) {
  if (!target.live) return Standing::failed;
  if (target.stale) return Standing::stale;
  if (!target.started) return Standing::starting;
  return target.ready ? Standing::ready : Standing::not_ready;
}

bool passes(const pk::ProbeSnapshot& probe) {
  return probe.status == pk::Status::success || probe.status == pk::Status::warning;
}

Cell probe_cell(const std::optional<pk::ProbeSnapshot>& probe) {
  if (!probe) return {"-", Colour::faint};
  if (probe->attempts == 0) return {"...", Colour::faint};
  const Colour colour = colour_of(probe->status);
  if (probe->status == pk::Status::unknown) return {"unknown", colour};
  const auto [count, threshold] = probe->progress;
  const std::string word = passes(*probe) ? "ok" : "fail";
  if (count == 0 || count >= threshold) return {word, colour};
  return {word + ' ' + std::to_string(count) + '/' + std::to_string(threshold), colour};
}

/// The probe to show the latency and message of: one that is in trouble, or else the last to run.
const pk::ProbeSnapshot* most_telling(const pk::TargetSnapshot& target) {
  const pk::ProbeSnapshot* chosen = nullptr;
  for (const pk::ProbeKind kind : pk::probe_kinds) {
    const auto& probe = target[kind];
    if (!probe || probe->attempts == 0) continue;
    if (chosen == nullptr || chosen->status == pk::Status::success ||
        (passes(*chosen) && !passes(*probe))) {
      chosen = &*probe;
    }
  }
  return chosen;
}

Row target_row(const pk::TargetSnapshot& target) {
  const auto [state, colour] = standings.at(static_cast<std::size_t>(standing_of(target)));
  Row row{{target.name}, {std::string{state}, colour}};
  for (const pk::ProbeKind kind : pk::probe_kinds) row.push_back(probe_cell(target[kind]));
  if (const pk::ProbeSnapshot* probe = most_telling(target)) {
    row.insert(row.end(),
               {{format_latency(probe->latency)}, {without_final_line_break(probe->message)}});
  }
  return row;
}

std::string tally_of(const std::vector<pk::TargetSnapshot>& targets) {
  std::array<std::size_t, standings.size()> counts{};
  for (const auto& target : targets) ++counts.at(static_cast<std::size_t>(standing_of(target)));
  std::string tally;
  for (std::size_t i = 0; i < counts.size(); ++i) {
    if (counts.at(i) == 0) continue;
    tally.append(tally.empty() ? "" : ", ").append(std::to_string(counts.at(i)));
    tally.append(" ").append(standings.at(i).first);
  }
  return tally;
}

/// The name gives way first, and the state and the message stay to the last.
std::vector<Cut> cuts_for(const std::vector<pk::TargetSnapshot>& targets) {
  enum Column : std::size_t { name, state, startup, liveness, readiness, latency, message };
  const auto has_message = [](const pk::TargetSnapshot& target) {
    const pk::ProbeSnapshot* probe = most_telling(target);
    return probe != nullptr && !probe->message.empty();
  };
  const bool any_message = std::any_of(targets.begin(), targets.end(), has_message);
  std::vector<Cut> cuts{{message, any_message ? 100U : 0U}, {name, 24}};
  for (const pk::ProbeKind kind : pk::probe_kinds) {
    const auto has_it = [&](const pk::TargetSnapshot& target) { return target[kind].has_value(); };
    if (std::any_of(targets.begin(), targets.end(), has_it)) continue;
    cuts.push_back({startup + static_cast<std::size_t>(kind), 0});
  }
  // clang-format off
  cuts.insert(cuts.end(), {{latency, 0}, {name, 16}, {message, 30}, {startup, 0}, {message, 20},
                           {liveness, 0}, {name, 12}, {readiness, 0}, {message, 8}});
  // clang-format on
  return cuts;
}

}  // namespace

void show_status(LiveTable& table, std::vector<pk::TargetSnapshot> targets,
                 const pk::MonitorStatus& status, bool reload_failed) {
  std::string tally = tally_of(targets);
  const std::size_t room = table.capacity() - 2;
  if (targets.size() > room) {
    const auto rank = [](const pk::TargetSnapshot& target) {
      const pk::ProbeSnapshot* probe = most_telling(target);
      return std::tuple{standing_of(target), probe == nullptr || passes(*probe),
                        std::string_view{target.name}};
    };
    std::partial_sort(targets.begin(), targets.begin() + static_cast<std::ptrdiff_t>(room),
                      targets.end(),
                      [&](const auto& a, const auto& b) { return rank(a) < rank(b); });
    tally += "; " + std::to_string(targets.size() - room) + " not shown";
    targets.resize(room);
  }
  if (status.behind) tally.insert(0, "falling behind (" + describe_load(status) + "); ");
  if (reload_failed) tally.insert(0, "reload failed; ");
  std::vector<Row> rows(1);
  for (const char* title :
       {"TARGET", "STATE", "STARTUP", "LIVENESS", "READINESS", "LATENCY", "MESSAGE"}) {
    rows.front().push_back({title, Colour::bold});
  }
  for (const pk::TargetSnapshot& target : targets) rows.push_back(target_row(target));
  rows.push_back({{tally, status.behind || reload_failed ? Colour::red : Colour::faint}});
  table.show(std::move(rows), cuts_for(targets));
}

}  // namespace agent
