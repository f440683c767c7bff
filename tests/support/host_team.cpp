#include "tests/support/host_team.hpp"

#include <numeric>
#include <utility>
#include <vector>

#include "codec/jpeg/gpu/stages.hpp"

namespace histo::test {
namespace {

// Threads and teams run last to first, which breaks code that counts on their order.
struct LoopTeam {
  template <typename Function>
  void each(Function function) const {
    for (uint32_t thread = jpeg::kTeamSize; thread-- > 0;) function(thread);
  }

  template <typename Function>
  void one(Function function) const {
    function();
  }

  template <typename Sum>
  void scan(Sum* items) const {
    std::partial_sum(items, items + jpeg::kTeamSize, items);
  }

  bool any(bool flag) const { return flag; }

  template <typename Count>
  Count add(Count& total, Count count) const {
    return std::exchange(total, total + count);
  }
};

}  // namespace

void count_jpegs_on_host(const jpeg::Job* jobs, const jpeg::Plan& plan, const jpeg::Memory& memory) {
  jpeg::for_each_stage(plan, [&]<typename Stage>(const Stage& stage) {
    // No larger than the kernel asks for, and not zero.
    std::vector<uint8_t> shared(jpeg::shared_bytes<Stage>(plan), 0xA5);
    for (uint32_t team = plan.teams[Stage::kSplit]; team-- > 0;) {
      jpeg::run_team(stage, LoopTeam{}, team, jobs, plan.teams[jpeg::kImages], memory,
                     *reinterpret_cast<typename Stage::Shared*>(shared.data()));
    }
  });
}

}  // namespace histo::test
