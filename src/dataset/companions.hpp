#pragma once

#include <array>
#include <functional>
#include <set>
#include <string_view>

#include "dataset/input.hpp"

namespace histo {

// The entries that are read with an image.
struct Companions {
  std::optional<Input> mask;
  std::optional<Input> metadata;
};

// What follows an image's whole name. Of two spellings, the first wins.
constexpr std::array<std::string_view, 4> kSidecarSuffixes{".msk", ".MSK", ".aux.xml", ".AUX.XML"};

bool is_sidecar_name(std::string_view path);

// Null if `entry_at` knows none of the paths that a sidecar of `image` may have.
std::shared_ptr<const Companions> find_companions(
    const std::string& image, const std::function<std::optional<Input>(std::string)>& entry_at);

// The sidecars among one folder's names.
class FolderSidecars {
 public:
  void note(std::string_view name);
  std::shared_ptr<const Companions> companions_of(const std::string& image) const;

 private:
  std::set<std::string, std::less<>> names_;
};

}  // namespace histo
