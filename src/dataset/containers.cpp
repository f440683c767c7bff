#include "dataset/containers.hpp"

#include <fmt/format.h>

#include <utility>

#include "dataset/archive/lister.hpp"
#include "dataset/array/npy.hpp"
#include "dataset/chain.hpp"
#include "dataset/foreign/listers.hpp"
#include "dataset/foreign/remote.hpp"
#include "dataset/names.hpp"
#include "io/cores.hpp"

namespace histo {
namespace {

// Containers give entries much faster than they are counted. This keeps the lead to a few thousand.
constexpr uint64_t kChargeForEntry = uint64_t{8} << 10;
// Containers larger than this may be unpacked into memory, and so are opened one at a time.
constexpr uint64_t kMostBytesOpenedAhead = uint64_t{256} << 20;

Signature kind_of(const Input& whole) {
  const Signature signature =
      whole.member || whole.role == Input::Role::stream ? Signature::none : signature_at(whole.path);
  if (signature != Signature::none) return signature;
  // A zip may follow other data, or be the last of several parts.
  if (ends_with_any(whole.path, {".zip", ".npz"})) return Signature::zip;
  if (ends_with_any(whole.path, {".npy"})) return Signature::npy;
  return ends_with_any(whole.path, {".parquet"}) ? Signature::parquet : Signature::none;
}

bool is_wanted_image(const Input& entry, const Listing& listing) {
  return entry.is_readable() && listing.has_image_name(entry.path) && !listing.filter().excludes(entry);
}

class ContainerMarker : public Lister {
 public:
  ContainerMarker(std::function<std::unique_ptr<Lister>(Shard)> list, Shard shard,
                  std::shared_ptr<const Listing> listing)
      : list_(std::move(list)), listing_(std::move(listing)), entries_(list_(shard)) {
    if (listing_->choice().nested) opens_ = true;
  }

  std::optional<Input> next() override {
    std::optional<Input> entry = entries_->next();
    if (!entry || !entry->is_readable() || entry->is_container()) return entry;
    if (!opens_ && is_wanted_image(*entry, *listing_)) opens_ = false;
    if (opens_.value_or(true) && has_container_name(entry->path)) {
      if (!opens_) opens_ = !holds_an_image(*list_({}), *listing_);
      if (*opens_) entry->role = Input::Role::container;
    }
    return entry;
  }

  uint64_t entries_to_come() const override { return entries_->entries_to_come(); }

 private:
  const std::function<std::unique_ptr<Lister>(Shard)> list_;
  const std::shared_ptr<const Listing> listing_;
  const std::unique_ptr<Lister> entries_;
  std::optional<bool> opens_;
};

class ContainerOpener : public Chain {
 public:
  // The first entry answers for `held_bytes`, which the container keeps alive.
  ContainerOpener(std::unique_ptr<Lister> entries, std::shared_ptr<const Listing> listing, int depth,
                  uint64_t held_bytes)
      : entries_(std::move(entries)), listing_(std::move(listing)), depth_(depth), uncharged_(held_bytes) {}
  // Before the containers' threads are joined.
  ~ContainerOpener() override { entries_->abandon(); }

  void abandon() override { entries_->abandon(); }

 private:
  std::optional<Piece> next_piece() override {
    listing_->stop_if_unwanted();
    std::optional<Input> entry = entries_->next();
    if (!entry) return std::nullopt;
    if (depth_ > 0) entry->charged_bytes += kChargeForEntry + std::exchange(uncharged_, 0);
    listing_->filter().apply(*entry);
    if (entry->object) foreign::start_reading(*entry, listing_);
    const bool is_heavy = entry->member && entry->member->held_bytes() > kLeadBytes;
    if (!entry->is_container()) return Piece{.entry = std::move(entry), .at_once = is_heavy ? 0U : 1U};
    if (depth_ == kMostNesting) {
      return Piece{Input{.path = std::move(entry->path),
                         .root_length = entry->root_length,
                         .kind = Input::Kind::failed,
                         .reason = fmt::format("containers are opened {} deep at most", kMostNesting)}};
    }
    const uint64_t size = entry->member ? entry->stamp.value_or(FileStamp{}).size : 0;
    const uint64_t held = std::max(entry->held_bytes(), std::min(size, kLeadBytes));
    const size_t at_once = is_heavy || size > kMostBytesOpenedAhead ? 0 : containers_at_once();
    return Piece{
        .lister = std::make_unique<ContainerOpener>(open(std::move(*entry)), listing_, depth_ + 1, held),
        .at_once = at_once};
  }

  uint64_t pieces_to_come() const override { return entries_->entries_to_come(); }

  std::unique_ptr<Lister> open(Input whole) const {
    const Signature kind = kind_of(whole);
    if (kind == Signature::npy) return list_npy(std::move(whole), listing_);
    if (kind == Signature::parquet) return foreign::list_rows(std::move(whole), listing_);
    return list_archive({std::move(whole), listing_}, kind == Signature::zip);
  }

  static size_t containers_at_once() {
    static const size_t count = std::clamp(usable_cores(), 3U, 8U);
    return count;
  }

  const std::unique_ptr<Lister> entries_;
  const std::shared_ptr<const Listing> listing_;
  const int depth_;
  uint64_t uncharged_;
};

}  // namespace

bool looks_like_container(const std::string& path) {
  return has_container_name(path) || signature_at(path) != Signature::none;
}

bool holds_an_image(Lister& entries, const Listing& listing) {
  for (; const std::optional<Input> entry = entries.next(); listing.stop_if_unwanted()) {
    if (is_wanted_image(*entry, listing)) return true;
  }
  return false;
}

bool mark_named_container(Input& entry, Shard shard, bool is_shared_whole) {
  entry.role = Input::Role::named_container;
  entry.share = is_shared_whole ? Shard{} : shard;
  return !is_shared_whole || takes(shard, base_name(entry.path));
}

std::unique_ptr<Lister> with_containers_marked(std::function<std::unique_ptr<Lister>(Shard)> list,
                                               Shard shard, std::shared_ptr<const Listing> listing) {
  return std::make_unique<ContainerMarker>(std::move(list), shard, std::move(listing));
}

std::unique_ptr<Lister> with_containers_open(std::unique_ptr<Lister> entries,
                                             std::shared_ptr<const Listing> listing) {
  return std::make_unique<ContainerOpener>(std::move(entries), std::move(listing), 0, 0);
}

}  // namespace histo
