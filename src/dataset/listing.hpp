#pragma once

#include <algorithm>
#include <atomic>
#include <memory>

#include "core/error.hpp"
#include "dataset/archive/member_memory.hpp"
#include "dataset/filter.hpp"
#include "dataset/lister.hpp"

namespace histo {

// Enough for every preset of xz and zstd.
constexpr uint64_t kUsualWindowBytes = uint64_t{128} << 20;

// What the listers of one dataset share with each other, and with its members, which may outlive them.
class Listing {
 public:
  Listing(const InputSpec& spec, const Limits& limits, const std::atomic<bool>* cancel)
      : own_files_(spec.own_files),
        choice_(spec.choice),
        filter_(spec.choice),
        helper_(spec.helper),
        cache_(spec.cache),
        has_image_name_(spec.has_image_name),
        may_be_image_(spec.may_be_image),
        cancel_(cancel),
        // Below this a member is no burden, and the decoder's own check gives the better reason.
        memory_(std::make_shared<MemberMemory>(
            std::clamp(limits.image_memory, uint64_t{16} << 20, uint64_t{1} << 62))) {}

  const std::vector<std::string>& own_files() const { return own_files_; }
  const InputOptions& choice() const { return choice_; }
  const Filter& filter() const { return filter_; }
  foreign::Helper* helper() const { return helper_.get(); }
  // Whether it will most likely not be opened.
  bool is_known(const Input& entry) const {
    const auto stamp = cache_ != nullptr && !entry.is_container() ? stamp_of(entry) : std::nullopt;
    return stamp && cache_->knows(entry.path, *stamp);
  }

  bool has_image_name(std::string_view path) const {
    return has_image_name_ != nullptr && has_image_name_(path);
  }
  // Unset if there is no telling.
  std::optional<bool> is_image(Bytes head, std::string_view path) const {
    return may_be_image_ != nullptr ? std::optional(may_be_image_(head, path)) : std::nullopt;
  }
  MemberMemory& memory() const { return *memory_; }
  // The most that a decompressor may ask for.
  uint64_t most_window_bytes() const { return std::max(memory_->total(), kUsualWindowBytes); }

  void abandon() { abandoned_ = true; }
  // For whoever opens a member.
  void stop_if_cancelled() const {
    if (cancel_ != nullptr && *cancel_) throw Cancelled();
  }
  // For whoever lists.
  void stop_if_unwanted() const {
    stop_if_cancelled();
    if (abandoned_) throw Cancelled();
  }

 private:
  const std::vector<std::string> own_files_;
  const InputOptions choice_;
  const Filter filter_;
  const std::shared_ptr<foreign::Helper> helper_;
  RecordCache* const cache_;
  decltype(InputSpec::has_image_name) has_image_name_;
  decltype(InputSpec::may_be_image) may_be_image_;
  const std::atomic<bool>* cancel_;
  std::atomic<bool> abandoned_ = false;
  std::shared_ptr<MemberMemory> memory_;
};

}  // namespace histo
