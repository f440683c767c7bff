#include "dataset/companions.hpp"

#include <algorithm>

#include "dataset/names.hpp"

namespace histo {

bool is_sidecar_name(std::string_view path) {
  return std::ranges::any_of(kSidecarSuffixes, [path](auto suffix) { return path.ends_with(suffix); });
}

std::shared_ptr<const Companions> find_companions(
    const std::string& image, const std::function<std::optional<Input>(std::string)>& entry_at) {
  if (is_sidecar_name(image)) return nullptr;
  const auto either = [&](std::string_view lower, std::string_view upper) {
    std::optional<Input> entry = entry_at(image + std::string(lower));
    return entry ? entry : entry_at(image + std::string(upper));
  };
  Companions found{either(kSidecarSuffixes[0], kSidecarSuffixes[1]),
                   either(kSidecarSuffixes[2], kSidecarSuffixes[3])};
  return found.mask || found.metadata ? std::make_shared<const Companions>(std::move(found)) : nullptr;
}

void FolderSidecars::note(std::string_view name) {
  if (is_sidecar_name(name)) names_.emplace(name);
}

std::shared_ptr<const Companions> FolderSidecars::companions_of(const std::string& image) const {
  if (names_.empty()) return nullptr;
  return find_companions(image, [this](std::string path) -> std::optional<Input> {
    if (!names_.contains(base_name(path))) return std::nullopt;
    return Input{.path = std::move(path)};
  });
}

}  // namespace histo
