#include "dataset/lister.hpp"

#include "dataset/containers.hpp"
#include "dataset/masks.hpp"
#include "dataset/paths/roots.hpp"

namespace histo {

std::unique_ptr<Lister> list_inputs(const InputSpec& spec, const Limits& limits,
                                    const std::atomic<bool>* cancel) {
  const auto listing = std::make_shared<Listing>(spec, limits, cancel);
  auto entries = with_containers_open(list_roots(spec, listing), listing);
  if (spec.choice.mask.empty()) return entries;
  return with_masks(std::move(entries), spec, limits, listing, cancel);
}

std::unique_ptr<Lister> list_unopened(const InputSpec& spec, const std::atomic<bool>* cancel) {
  return list_roots(spec, std::make_shared<Listing>(spec, Limits{}, cancel));
}

}  // namespace histo
