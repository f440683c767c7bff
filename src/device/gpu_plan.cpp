#include "device/gpu_plan.hpp"

#include <algorithm>

namespace histo {

void GpuPlan::gather(size_t part, uint8_t* payload) const {
  gather_file(part, payload);
  for (auto at = tables_.lower_bound({part, nullptr}); at != tables_.end() && at->first.first == part; ++at) {
    std::ranges::copy(at->second.bytes, payload + at->second.offset);
  }
  if (once_gathered) once_gathered();
}

uint32_t GpuPlan::place_table(size_t part, std::shared_ptr<const void> owner, Bytes bytes) {
  const auto [table, is_new] = tables_.try_emplace({part, bytes.data()}, Table{std::move(owner), bytes});
  if (is_new) table->second.offset = parts[part].place(bytes.size());
  return table->second.offset;
}

}  // namespace histo
