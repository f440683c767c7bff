#include "dataset/archive/members.hpp"

#include <map>

#include "dataset/archive/compression/two_passes.hpp"
#include "dataset/archive/entries.hpp"
#include "dataset/archive/link_index.hpp"
#include "dataset/archive/one_pass.hpp"
#include "dataset/archive/sidecar_spool.hpp"
#include "dataset/archive/tar_skim.hpp"
#include "dataset/archive/unpacked.hpp"
#include "dataset/companions.hpp"
#include "dataset/names.hpp"
#include "io/cores.hpp"

namespace histo {
namespace {

using Format = MemberSequence::Format;
using Type = MemberHeader::Type;

class WindowMember : public Member {
 public:
  WindowMember(std::shared_ptr<const ArchiveFile> file, uint64_t offset, uint64_t size)
      : file_(std::move(file)), offset_(offset), size_(size) {}

  std::shared_ptr<const ByteSource> open() const override {
    return std::make_shared<FileWindow>(file_->open(), offset_, size_);
  }

 private:
  std::shared_ptr<const ArchiveFile> file_;
  uint64_t offset_;
  uint64_t size_;
};

// A first pass finds the sidecars and the damage, and a second gives the members.
class MemberReader {
 public:
  MemberReader(const ArchiveInOrder& archive, const OpenContainer& open, Signature signature,
               const MemberOutlet& outlet)
      : archive_(archive),
        listing_(*archive.listing),
        outlet_(outlet),
        file_(open.bytes),
        signature_(signature),
        entries_(archive.whole, open.stamp, listing_) {}

  void run() {
    if (signature_ == Signature::zip) return read_uncompressed(Format::zip);
    if (signature_ == Signature::tar || signature_ == Signature::none) return read_plain_tar();
    try {
      read_compressed(kUsualWindowBytes);
    } catch (const WindowTooLarge&) {
      if (listing_.most_window_bytes() == kUsualWindowBytes) throw;
      // It waits until it is the only archive that is read.
      outlet_.make_room(listing_.memory().total());
      read_compressed(listing_.memory().total());
    }
  }

 private:
  void read_plain_tar() {
    bool has_sidecars = false;
    const auto look_at = [&](const MemberHeader& header) {
      ++position_;
      entries_.note_name(header.name);
      has_sidecars = has_sidecars || is_sidecar_name(header.name);
    };
    const Skim skim = skim_tar(*file_, look_at, stop_);
    outlet_.expect(position_ / archive_.whole.share.count);
    if (skim != Skim::exact) return read_uncompressed(Format::plain_tar, has_sidecars || skim == Skim::lost);
    position_ = 0;
    if (has_sidecars) skim_tar(*file_, std::bind_front(&MemberReader::keep_if_sidecar, this), stop_);
    position_ = 0;
    if (skim_tar(*file_, std::bind_front(&MemberReader::give, this), stop_) != Skim::exact) {
      throw FileError("it changed while it was read");
    }
  }

  void read_uncompressed(Format format, bool needs_survey = true) {
    FileCursor first(*file_);
    FileCursor second(*file_);
    if (needs_survey) survey(first, format, [](Input&) {});
    give_members(second, format);
  }

  void read_compressed(uint64_t most_window) {
    FirstPass first([&] { return open_decompressor(signature_, *file_, most_window); });
    std::vector<std::pair<Input*, uint64_t>> sidecar_ends;
    survey(first, Format::unpacked_tar,
           [&](Input& sidecar) { sidecar_ends.emplace_back(&sidecar, sequence_->position()); });
    first.finish(stop_);
    for (const auto& [sidecar, end] : sidecar_ends) {
      if (end > first.trusted_bytes()) ArchiveEntries::fail(*sidecar, "no checksum vouches for it");
    }
    give_members(*std::move(first).second_pass(usable_cores() / 2), Format::unpacked_tar);
  }

  void survey(ByteStream& stream, Format format, const std::function<void(Input&)>& after_sidecar) {
    position_ = 0;
    try {
      MemberSequence sequence(stream, format, stop_);
      sequence_ = &sequence;
      while (const auto header = sequence.next()) {
        if (Input* sidecar = keep_if_sidecar(*header)) {
          after_sidecar(*sidecar);
        } else if (!header->size) {
          measure_member();
        }
      }
    } catch (const NotAnArchive&) {
      if (!has_archive_extension(archive_.whole.path))
        throw;  // some other compressed file, not worth unpacking
    } catch (const FileError&) {
      // The second pass reports it when it gets there.
    }
    outlet_.expect(position_ / archive_.whole.share.count);
  }

  Input* keep_if_sidecar(const MemberHeader& header) {
    ++position_;
    entries_.note_name(header.name);
    if (header.type == Type::folder || !is_sidecar_name(header.name)) return nullptr;
    Input& sidecar = entries_.add_sidecar(header.name);
    attach_bytes(header, sidecar);
    return &sidecar;
  }

  void measure_member() {
    try {
      sequence_->read_rest([this](Bytes piece) { measured_sizes_[position_] += piece.size(); });
    } catch (const FileError&) {
      // As above, and the members after it may be whole.
    }
  }

  void give_members(ByteStream& stream, Format format) {
    position_ = 0;
    MemberSequence sequence(stream, format, stop_);
    sequence_ = &sequence;
    while (const auto header = sequence.next()) give(*header);
  }

  void give(const MemberHeader& header) {
    ++position_;
    std::optional<Input> entry = entries_.entry_for(header.name, header.type == Type::folder);
    if (!entry) return;
    if (header.type != Type::other && !ArchiveEntries::is_passed_over(header.name))
      attach_bytes(header, *entry);
    outlet_.put(std::move(*entry));
  }

  void attach_bytes(const MemberHeader& header, Input& entry) {
    try {
      if (header.type != Type::file) return attach_link(header, entry);
      if (header.offset) return attach_window(header, entry);
      if (!is_sidecar_name(entry.path)) return attach_copy(header, entry);
      const auto kept = spool_.keep(*sequence_, listing_.memory().total());
      entries_.attach(entry, member_of(kept), kept->size(), position_);
    } catch (const FileError& error) {
      ArchiveEntries::fail(entry, error.what());
    }
  }

  void attach_link(const MemberHeader& link, Input& entry) {
    if (link.offset) {
      if (!links_) links_.emplace(*file_, stop_);
      if (const MemberHeader* target = links_->target_of(link)) return attach_window(*target, entry);
    }
    if (listing_.has_image_name(link.name) || is_sidecar_name(link.name)) refuse_link(link.link_target);
  }

  void attach_window(const MemberHeader& header, Input& entry) {
    const uint64_t offset = header.offset.value_or(0);
    const uint64_t size = header.size.value_or(0);
    if (size > file_->size() - offset) throw FileError("the archive ends inside it");
    if (!shared_file_) shared_file_ = std::make_shared<const ArchiveFile>(archive_.whole, file_);
    entries_.attach(entry, std::make_shared<WindowMember>(shared_file_, offset, size), size, position_);
  }

  void attach_copy(const MemberHeader& header, Input& entry) {
    const uint64_t size = header.size ? *header.size : measured_sizes_[position_];
    const auto copy = unpack(*sequence_, size, entry.path, listing_, entries_.opens(entry.path), [&] {
      outlet_.make_room(size);
      return size > kLeadBytes ? listing_.memory().reserve(size, stop_) : nullptr;
    });
    if (signature_ == Signature::zip && copy->in_memory()) {
      sequence_->read_rest([](Bytes) { throw FileError("it is longer than the archive says"); });
    }
    entries_.attach(entry, member_of(copy, archive_.listing), size, position_);
  }

  const ArchiveInOrder& archive_;
  const Listing& listing_;
  const MemberOutlet& outlet_;
  const std::function<void()> stop_ = [this] { listing_.stop_if_unwanted(); };
  const std::shared_ptr<const ByteSource> file_;
  const Signature signature_;
  std::shared_ptr<const ArchiveFile> shared_file_;
  ArchiveEntries entries_;
  MemberSequence* sequence_ = nullptr;  // of the pass under way
  uint64_t position_ = 0;
  std::map<uint64_t, uint64_t> measured_sizes_;  // by position, where a header has none
  SidecarSpool spool_;
  std::optional<LinkIndex> links_;
};

}  // namespace

void read_members(const ArchiveInOrder& archive, const MemberOutlet& outlet) {
  Input::Kind kind = Input::Kind::failed;
  std::string reason;
  const bool is_stream = archive.whole.role == Input::Role::stream;
  std::optional<Signature> signature = is_stream ? std::optional(Signature::tar) : std::nullopt;
  try {
    if (is_stream) return read_tar_from_stdin(archive, outlet);
    const OpenContainer open = open_container(archive.whole);
    signature = signature_of(*open.bytes);
    if (signature == Signature::npy || signature == Signature::parquet) throw NotAnArchive();
    if (signature == Signature::tar && open.bytes->is_slow_to_seek() && read_tar_once(archive, open, outlet))
      return;
    MemberReader(archive, open, *signature, outlet).run();
    if (archive.known_damage.empty()) return;
  } catch (const NotAnArchive& error) {
    if (signature == Signature::tar) {
      reason = std::string(kDamagedArchive) + "its first header is unreadable";
    } else if (has_archive_extension(archive.whole.path)) {
      reason = error.what();
    } else if (archive.known_damage.empty()) {
      kind = Input::Kind::skipped;
    }
  } catch (const RefusedArchive& error) {
    reason = error.what();
  } catch (const FileError& error) {
    reason = std::string(signature ? kDamagedArchive : "") + error.what();
  }
  if (!archive.known_damage.empty()) reason = std::string(kDamagedArchive) + archive.known_damage;
  if (auto whole = entry_for_whole(archive.whole, kind, std::move(reason))) {
    outlet.put(std::move(*whole));
  }
}

}  // namespace histo
