#include "dataset/foreign/remote.hpp"

#include <deque>
#include <map>
#include <mutex>
#include <utility>

#include "dataset/companions.hpp"
#include "io/cores.hpp"

namespace histo::foreign {
namespace {

constexpr uint64_t kBlockBytes = uint64_t{4} << 20;
// An object up to this size takes one request; the less, if its name promises nothing.
constexpr uint64_t kMostWholeBytes = uint64_t{16} << 20;
constexpr uint64_t kMostWholeUnknownBytes = uint64_t{256} << 10;
// Enough to tell what a file is.
constexpr uint64_t kGlanceBytes = 4096;
// What a request counts for in the look-ahead, at least.
constexpr uint64_t kRequestBytes = uint64_t{64} << 10;
// Readers side by side may come back to a block for its edge.
constexpr size_t kSpentBlocksKept = 2;
constexpr std::chrono::milliseconds kTimeBetweenStops{50};

class RemoteSource : public ByteSource {
 public:
  RemoteSource(const Object& object, std::shared_ptr<const Listing> listing, uint64_t most_whole_bytes)
      : object_{object.key, object.size},
        listing_(std::move(listing)),
        block_bytes_(object.size <= most_whole_bytes ? std::max<uint64_t>(object.size, 1)
                     : object.block_bytes > 0        ? object.block_bytes
                                                     : kBlockBytes),
        was_read_((object.size + block_bytes_ - 1) / block_bytes_) {}

  uint64_t size() const override { return object_.size; }
  bool is_slow_to_seek() const override { return !is_whole(); }

  std::optional<Bytes> in_memory() const override {
    if (!is_whole()) return std::nullopt;
    return size() == 0 ? Bytes{} : await(take_from_block(0, 0));
  }

  void read_at(uint64_t offset, std::span<uint8_t> into) const override {
    if (offset > size() || into.size() > size() - offset) throw FileError("the file ends early");
    if (into.empty()) return;
    if (offset + into.size() <= kGlanceBytes && !is_whole() && is_untouched()) {
      std::ranges::copy(await(listing_->helper()->fetch(object_, offset, into.size()).share()), into.begin());
      return;
    }
    while (!into.empty()) {
      const uint64_t start = offset % block_bytes_;
      const size_t bytes = std::min<uint64_t>(into.size(), block_bytes_ - start);
      const Fetch block = take_from_block(offset / block_bytes_, bytes);
      std::ranges::copy(await(block).subspan(start, bytes), into.begin());
      offset += bytes;
      into = into.subspan(bytes);
    }
  }

  bool is_whole() const { return was_read_.size() <= 1; }

  // Gives how many bytes are on their way.
  uint64_t start() const {
    const std::lock_guard lock(mutex_);
    if (size() > 0) request(0);
    return std::min(size(), block_bytes_);
  }

 private:
  using Fetch = std::shared_future<std::string>;

  struct Block {
    Fetch fetch;
    uint64_t bytes_read = 0;
    uint64_t last_use = 0;
  };

  // As many blocks of the usual size as there are cores to count them.
  uint64_t blocks_ahead() const {
    static const uint64_t bytes = std::clamp(usable_cores(), 4U, 16U) * kBlockBytes;
    return std::max<uint64_t>(bytes / block_bytes_, 1);
  }

  bool is_untouched() const {
    const std::lock_guard lock(mutex_);
    return blocks_.empty();
  }

  Block& request(uint64_t index) const {
    if (!blocks_.contains(index) && blocks_.size() >= 3 * blocks_ahead() + kSpentBlocksKept) {
      blocks_.erase(std::ranges::min_element(blocks_, {}, [](const auto& it) { return it.second.last_use; }));
    }
    Block& block = blocks_[index];
    const uint64_t offset = index * block_bytes_;
    if (!block.fetch.valid()) {
      block.fetch = listing_->helper()->fetch(object_, offset, std::min(block_bytes_, size() - offset));
    }
    block.last_use = ++uses_;
    return block;
  }

  // Several readers share the room, so that none pushes out what another waits for.
  void request_ahead(uint64_t first, uint64_t count) const {
    uint64_t unread =
        std::ranges::count_if(blocks_, [](const auto& it) { return it.second.bytes_read == 0; });
    for (uint64_t index = first; index < std::min<uint64_t>(first + count, was_read_.size()); ++index) {
      if (blocks_.contains(index) || unread++ < 2 * blocks_ahead()) request(index);
    }
  }

  Fetch take_from_block(uint64_t index, uint64_t bytes) const {
    const std::lock_guard lock(mutex_);
    if (fault_) std::rethrow_exception(fault_);
    Block& block = request(index);
    Fetch fetch = block.fetch;
    const uint64_t before = std::exchange(block.bytes_read, block.bytes_read + bytes);
    const auto passes = [&](uint64_t mark) { return before < mark && before + bytes >= mark; };
    // A reader that only hops from header to header never gets this far.
    if (passes(block_bytes_ / 16 + 1)) {
      const uint64_t ahead = index > 0 && was_read_[index - 1] ? blocks_ahead() : 1;
      was_read_[index] = true;
      request_ahead(index + 1, ahead);
    }
    if (passes(block_bytes_) && !is_whole()) spent_.push_back(index);
    for (; spent_.size() > kSpentBlocksKept; spent_.pop_front()) blocks_.erase(spent_.front());
    return fetch;
  }

  Bytes await(const Fetch& fetch) const {
    while (fetch.wait_for(kTimeBetweenStops) != std::future_status::ready) listing_->stop_if_unwanted();
    try {
      return {reinterpret_cast<const uint8_t*>(fetch.get().data()), fetch.get().size()};
    } catch (const FileError&) {
      // A first pass that gave up must not be followed by a second that succeeds.
      const std::lock_guard lock(mutex_);
      fault_ = std::current_exception();
      throw;
    }
  }

  const Object object_;
  const std::shared_ptr<const Listing> listing_;
  const uint64_t block_bytes_;
  mutable std::mutex mutex_;
  mutable std::vector<bool> was_read_;
  mutable std::map<uint64_t, Block> blocks_;
  mutable std::deque<uint64_t> spent_;
  mutable uint64_t uses_ = 0;
  mutable std::exception_ptr fault_;
};

class RemoteMember : public Member {
 public:
  explicit RemoteMember(std::shared_ptr<const RemoteSource> source) : source_(std::move(source)) {}

  std::shared_ptr<const ByteSource> open() const override {
    source_->in_memory();  // so that its failure is this one's
    return source_;
  }

 private:
  std::shared_ptr<const RemoteSource> source_;
};

}  // namespace

std::shared_ptr<const ByteSource> open_object(const Object& object, std::shared_ptr<const Listing> listing) {
  return std::make_shared<RemoteSource>(object, std::move(listing), 0);
}

void start_reading(Input& entry, const std::shared_ptr<const Listing>& listing) {
  const bool is_wanted = entry.is_container() || listing->has_image_name(entry.path);
  std::vector<std::shared_ptr<const RemoteSource>> sources;
  const auto attach = [&](Input& input, const Object& object) {
    sources.push_back(std::make_shared<RemoteSource>(object, listing,
                                                     is_wanted ? kMostWholeBytes : kMostWholeUnknownBytes));
    input.kind = Input::Kind::member;
    input.member = std::make_shared<RemoteMember>(sources.back());
    if (!object.version.empty()) input.stamp = marked(FileStamp{object.size}, object.version);
  };
  const std::shared_ptr<const Object> object = std::exchange(entry.object, nullptr);
  attach(entry, *object);
  entry.companions = nullptr;
  if (!object->sidecars.empty()) {
    entry.companions = find_companions(entry.path, [&](const std::string& path) {
      std::optional<Input> found;
      for (const Sidecar& sidecar : object->sidecars) {
        if (entry.path + sidecar.suffix == path) attach(found.emplace(Input{.path = path}), sidecar.object);
      }
      return found;
    });
  }
  if (listing->is_known(entry)) return;
  for (const auto& source : sources) {
    if (is_wanted || source->is_whole()) entry.charged_bytes += std::max(source->start(), kRequestBytes);
  }
}

}  // namespace histo::foreign
