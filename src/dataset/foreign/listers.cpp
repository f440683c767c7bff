#include "dataset/foreign/listers.hpp"

#include <utility>

#include "dataset/array/images.hpp"
#include "dataset/containers.hpp"
#include "dataset/foreign/remote.hpp"
#include "dataset/names.hpp"
#include "dataset/paths/named.hpp"

namespace histo::foreign {
namespace {

using Kind = Item::Kind;

class OwnedBytes : public MemorySource {
 public:
  explicit OwnedBytes(Item& item) : MemorySource(item.bytes), owner_(std::move(item.owner)) {}

 private:
  std::shared_ptr<const void> owner_;
};

class MemoryMember : public Member, public std::enable_shared_from_this<MemoryMember> {
 public:
  explicit MemoryMember(Item& item) : bytes_(item) {}

  std::shared_ptr<const ByteSource> open() const override { return {shared_from_this(), &bytes_}; }

 private:
  OwnedBytes bytes_;
};

class ItemLister : public Lister {
 public:
  std::optional<Input> next() override {
    while (items_) {
      if (next_ < batch_.size()) {
        Item& item = batch_[next_++];
        ++seen_;
        // Items share their memory, so an entry answers for those before it that went to other shards.
        uncharged_ += item.bytes.size();
        std::optional<Input> entry = entry_for(item);
        item.owner.reset();
        if (!entry) continue;
        entry->charged_bytes += std::exchange(uncharged_, 0);
        return entry;
      }
      listing_->stop_if_unwanted();
      std::optional<std::vector<Item>> batch = items_->next();
      if (!batch) items_.reset();
      batch_ = std::move(batch).value_or(std::vector<Item>());
      next_ = 0;
    }
    return std::nullopt;
  }

  uint64_t entries_to_come() const override {
    return std::max<uint64_t>(std::max(items_ ? items_->total() : 0, seen_) - seen_, batch_.size() - next_);
  }

 protected:
  explicit ItemLister(std::shared_ptr<const Listing> listing) : listing_(std::move(listing)) {}

  virtual std::optional<Input> entry_for(Item& item) = 0;

  static void set_outcome(Input& entry, Item& item) {
    entry.kind = item.kind == Kind::skipped ? Input::Kind::skipped : Input::Kind::failed;
    entry.reason = std::move(item.text);
  }

  const std::shared_ptr<const Listing> listing_;
  std::shared_ptr<Items> items_;

 private:
  std::vector<Item> batch_;
  size_t next_ = 0;
  uint64_t seen_ = 0;
  uint64_t uncharged_ = 0;
};

class UrlLister : public ItemLister {
 public:
  UrlLister(Url url, std::shared_ptr<const Listing> listing)
      : ItemLister(std::move(listing)), url_(std::move(url)) {
    if (listing_->helper() != nullptr) {
      items_ = listing_->helper()->list(url_.text);
      return;
    }
    const std::string reason =
        "a URL, which the Python package reads, and the histo command that it installs: "
        "pip install 'histo-images[remote]'";
    if (!url_.is_listed) throw Error(shown_path(url_.text) + ": " + reason);
    refusal_ = Item{.kind = Kind::failed, .path = shown_path(url_.text), .text = reason};
  }

  std::optional<Input> next() override {
    std::optional<Item> refusal = std::exchange(refusal_, std::nullopt);
    return refusal ? entry_for(*refusal) : ItemLister::next();
  }

 private:
  std::optional<Input> entry_for(Item& item) override {
    if (item.kind == Kind::refused && !url_.is_listed) throw Error(item.path + ": " + item.text);
    Input entry{.path = std::move(item.path), .root_length = item.root_length, .kind = Input::Kind::member};
    const std::string_view below = std::string_view(entry.path).substr(entry.root_length);
    const bool is_named = entry.root_length == 0;
    if (item.kind != Kind::object && item.kind != Kind::match) {
      set_outcome(entry, item);
      entry.role = Input::Role::holder;
      // Any shard may be the one that lost files by it.
      if (entry.kind == Input::Kind::failed) return entry;
    } else if (!is_named && !hidden_prefix(below).empty()) {
      entry.kind = Input::Kind::skipped;
    } else {
      entry.object = std::make_shared<const Object>(std::move(item.object));
    }
    if (is_named && entry.object && has_container_name(entry.path)) {
      const bool is_shared_whole = url_.shares_containers_whole || item.kind == Kind::match;
      return mark_named_container(entry, url_.shard, is_shared_whole) ? std::optional(entry) : std::nullopt;
    }
    const bool is_taken =
        is_named ? takes(url_.shard, base_name(entry.path), item.object.size) : takes(url_.shard, below);
    return is_taken ? std::optional(std::move(entry)) : std::nullopt;
  }

  const Url url_;
  std::optional<Item> refusal_;
};

class RowLister : public ItemLister {
 public:
  RowLister(Input whole, std::shared_ptr<const Listing> listing)
      : ItemLister(std::move(listing)), whole_(std::move(whole)) {
    if (listing_->helper() == nullptr) {
      only_entry_ = entry_for_whole(whole_, Input::Kind::skipped, {});
      return;
    }
    try {
      const OpenContainer open = open_container(whole_);
      const std::string& column = listing_->choice().column;
      entries_ = std::make_unique<ArchiveEntries>(whole_, marked(open.stamp, column), *listing_);
      items_ = listing_->helper()->rows(whole_.path, whole_.member ? open.bytes : nullptr, column);
    } catch (const FileError& error) {
      only_entry_ = entry_for_whole(whole_, Input::Kind::failed, error.what());
    }
  }

  std::optional<Input> next() override {
    return only_entry_ ? std::exchange(only_entry_, std::nullopt) : ItemLister::next();
  }

 private:
  std::optional<Input> entry_for(Item& item) override {
    if (item.path.empty()) return verdict_on_whole(item);
    std::optional<Input> entry = entries_->visible_entry_for(item.path);
    if (!entry) return std::nullopt;
    if (item.kind == Kind::image) {
      entries_->attach(*entry, std::make_shared<MemoryMember>(item), item.bytes.size(), 0);
    } else {
      set_outcome(*entry, item);
    }
    entry->role = Input::Role::image;
    return entry;
  }

  // A table of labels may lie among shards, but one that was named was meant to have images.
  std::optional<Input> verdict_on_whole(const Item& item) const {
    const bool is_named = whole_.role == Input::Role::named_container;
    if (item.kind == Kind::refused && is_named) throw Error(whole_.path + ": " + item.text);
    if (item.kind == Kind::skipped && !is_named) return entry_for_whole(whole_, Input::Kind::skipped, {});
    return entry_for_whole(whole_, Input::Kind::failed, item.text);
  }

  const Input whole_;
  std::unique_ptr<ArchiveEntries> entries_;
  std::optional<Input> only_entry_;
};

class FeedLister : public ItemLister {
 public:
  FeedLister(std::shared_ptr<Items> items, Shard shard, std::shared_ptr<const Listing> listing)
      : ItemLister(std::move(listing)), shard_(shard) {
    items_ = std::move(items);
  }

  std::optional<Input> next() override {
    std::optional<Input> image = images_ ? images_->next() : std::nullopt;
    return image ? std::move(image) : ItemLister::next();
  }

 private:
  std::optional<Input> entry_for(Item& item) override {
    if (item.kind == Kind::array) return first_image_of(item);
    const uint64_t number = files_++;
    Input entry{.path = item.path.empty() ? std::to_string(number) : std::move(item.path),
                .kind = Input::Kind::member,
                .companions = nullptr};
    if (!takes(shard_, entry.path)) return std::nullopt;
    if (item.kind != Kind::file && item.kind != Kind::image) {
      set_outcome(entry, item);
      return entry;
    }
    entry.member = std::make_shared<MemoryMember>(item);
    if (item.kind == Kind::image) {
      entry.role = Input::Role::image;
    } else if (has_container_name(entry.path)) {
      entry.role = listing_->choice().nested ? Input::Role::container : Input::Role::named_container;
    }
    return entry;
  }

  std::optional<Input> first_image_of(Item& item) try {
    ArrayGeometry geometry(item.array, item.text);
    const uint64_t first = std::exchange(files_, files_ + geometry.images);
    const OpenContainer open{item.object.key.empty() ? std::make_shared<OwnedBytes>(item)
                                                     : open_object(item.object, listing_)};
    images_ = std::make_unique<ArrayImages>(Input{.kind = Input::Kind::member, .share = shard_}, open, 0,
                                            std::move(geometry), *listing_, first);
    return images_->next();
  } catch (const FileError& error) {
    throw UsageError(error.what());
  }

  const Shard shard_;
  uint64_t files_ = 0;
  std::unique_ptr<ArrayImages> images_;
};

}  // namespace

std::unique_ptr<Lister> list_url(const Url& url, std::shared_ptr<const Listing> listing) {
  const auto list = [url, listing](Shard shard) {
    return std::make_unique<UrlLister>(Url{url.text, shard, url.shares_containers_whole, url.is_listed},
                                       listing);
  };
  return with_containers_marked(list, url.shard, std::move(listing));
}

std::unique_ptr<Lister> list_rows(Input whole, std::shared_ptr<const Listing> listing) {
  return std::make_unique<RowLister>(std::move(whole), std::move(listing));
}

std::unique_ptr<Lister> list_feed(std::shared_ptr<Items> items, Shard shard,
                                  std::shared_ptr<const Listing> listing) {
  return std::make_unique<FeedLister>(std::move(items), shard, std::move(listing));
}

}  // namespace histo::foreign
