#include "dataset/archive/one_pass.hpp"

#include <unistd.h>

#include <deque>

#include "dataset/archive/compression/decompressor.hpp"
#include "dataset/archive/entries.hpp"
#include "dataset/archive/pipe_source.hpp"
#include "dataset/archive/sidecar_spool.hpp"
#include "dataset/archive/unpacked.hpp"
#include "dataset/companions.hpp"
#include "dataset/names.hpp"

namespace histo {
namespace {

constexpr uint64_t kMostHeldBackBytes = uint64_t{4} << 20;
constexpr size_t kMostHeldBackMembers = 1024;

class OnePass {
 public:
  OnePass(const ArchiveInOrder& archive, const std::optional<FileStamp>& stamp, const MemberOutlet& outlet)
      : archive_(archive),
        listing_(*archive.listing),
        outlet_(outlet),
        entries_(archive.whole, stamp, listing_) {}

  // False if it gave way to two passes.
  bool run(ByteStream& stream, bool may_give_way) {
    try {
      MemberSequence sequence(stream, MemberSequence::Format::unpacked_tar, stop_);
      while (const std::optional<MemberHeader> header = sequence.next()) {
        ++position_;
        if (may_give_way && !has_given_ && needs_two_passes(*header)) return false;
        take(*header, sequence);
      }
    } catch (const FileError&) {
      release(0);
      throw;
    }
    release(0);
    return true;
  }

 private:
  struct Held {
    Input entry;
    std::shared_ptr<const Unpacked> bytes;
    uint64_t position;
  };

  bool needs_two_passes(const MemberHeader& header) const {
    return header.type == MemberHeader::Type::hard_link || header.type == MemberHeader::Type::symbolic_link ||
           is_sidecar_name(header.name) || has_container_name(header.name);
  }

  void take(const MemberHeader& header, MemberSequence& sequence) {
    const bool is_folder = header.type == MemberHeader::Type::folder;
    if (!is_folder && is_sidecar_name(header.name)) {
      keep_sidecar(header, sequence);
    } else {
      release(kMostHeldBackBytes);
    }
    if (!is_folder) note_name(header.name);
    std::optional<Input> entry = entries_.entry_for(header.name, is_folder);
    if (!entry) return;
    Held& held = held_.emplace_back(Held{std::move(*entry), nullptr, position_});
    if (header.type == MemberHeader::Type::other || ArchiveEntries::is_passed_over(header.name)) return;
    try {
      if (header.type == MemberHeader::Type::file) {
        const uint64_t size = header.size.value_or(0);
        held.bytes = unpack(sequence, size, held.entry.path, listing_, entries_.opens(held.entry.path), [&] {
          outlet_.make_room(size);
          return size > kLeadBytes ? listing_.memory().reserve(size, stop_) : nullptr;
        });
        held_bytes_ += held.bytes->held().size();
      } else if (listing_.has_image_name(header.name)) {
        refuse_link(header.link_target);
      }
    } catch (const FileError& error) {
      ArchiveEntries::fail(held.entry, error.what());
    }
  }

  // Whether the containers are opened is known only at the end, unless an image comes first.
  void note_name(const std::string& name) {
    const bool opened = entries_.opens_containers();
    entries_.note_name(name);
    if (has_given_container_ && opened != entries_.opens_containers()) {
      throw Error(archive_.whole.path +
                  " holds containers and then images, and is read only once: say with " +
                  "--nested or --exclude whether the containers count");
    }
  }

  void keep_sidecar(const MemberHeader& header, MemberSequence& sequence) {
    Input& sidecar = entries_.add_sidecar(header.name);
    const std::string_view path = sidecar.path;
    for (const std::string_view suffix : kSidecarSuffixes) {
      if (!path.ends_with(suffix)) continue;
      const size_t image = std::hash<std::string_view>()(path.substr(0, path.size() - suffix.size()));
      if (std::ranges::find(given_, image) == given_.end()) continue;
      throw Error(sidecar.path + " comes too long after its image in a tar that is read only once: " +
                  "save the tar to a file, or make it with `tar --sort=name`");
    }
    try {
      if (header.type != MemberHeader::Type::file) refuse_link(header.link_target);
      const auto kept = spool_.keep(sequence, listing_.memory().total());
      entries_.attach(sidecar, member_of(kept), kept->size(), position_);
    } catch (const FileError& error) {
      ArchiveEntries::fail(sidecar, error.what());
    }
  }

  void release(uint64_t most_bytes) {
    while (!held_.empty() &&
           (most_bytes == 0 || held_bytes_ > most_bytes || held_.size() > kMostHeldBackMembers)) {
      auto [entry, bytes, position] = std::move(held_.front());
      held_.pop_front();
      if (bytes) {
        held_bytes_ -= bytes->held().size();
        entries_.attach(entry, member_of(bytes, archive_.listing), bytes->size(), position);
        given_.push_back(std::hash<std::string_view>()(entry.path));
      }
      has_given_ = true;
      has_given_container_ |= entry.is_container();
      outlet_.put(std::move(entry));
    }
  }

  const ArchiveInOrder& archive_;
  const Listing& listing_;
  const MemberOutlet& outlet_;
  const std::function<void()> stop_ = [this] { listing_.stop_if_unwanted(); };
  ArchiveEntries entries_;
  SidecarSpool spool_;
  uint64_t position_ = 0;
  std::deque<Held> held_;
  uint64_t held_bytes_ = 0;
  std::deque<size_t> given_;  // hashes of paths
  bool has_given_ = false;
  bool has_given_container_ = false;
};

// A pipe's bytes, unpacked if they are compressed. It never skips, as a pipe's end is not known.
class PipeStream : public ByteStream {
 public:
  PipeStream(const ByteSource& pipe, std::unique_ptr<Decompressor> decompressor)
      : cursor_(pipe), decompressor_(std::move(decompressor)) {}

  Bytes next_block() override {
    if (!decompressor_) return cursor_.next_block();
    has_run_out_ = true;
    const Bytes block = Bytes(block_).first(decompressor_->read(block_));
    has_run_out_ = block.empty();
    return block;
  }

  // Members have been counted by now, so a checksum that fails leaves no result.
  void verify_rest() {
    const bool tar_was_sound = has_run_out_;
    try {
      while (decompressor_ && !next_block().empty()) {
      }
    } catch (const RefusedArchive&) {
      throw;
    } catch (const FileError& error) {
      const bool is_cut = dynamic_cast<const CutStream*>(&error) != nullptr;
      if (is_cut && tar_was_sound && !decompressor_->ends_with_trailer()) throw;
      throw Error(std::string("the stream on stdin is damaged (") + error.what() +
                  "), so its counts cannot be trusted; from a file, histo counts what is whole");
    }
  }

 private:
  FileCursor cursor_;
  std::unique_ptr<Decompressor> decompressor_;
  std::vector<uint8_t> block_ = std::vector<uint8_t>(size_t{128} << 10);
  bool has_run_out_ = false;
};

}  // namespace

bool read_tar_once(const ArchiveInOrder& archive, const OpenContainer& open, const MemberOutlet& outlet) {
  FileCursor cursor(*open.bytes);
  return OnePass(archive, open.stamp, outlet).run(cursor, true);
}

void read_tar_from_stdin(const ArchiveInOrder& archive, const MemberOutlet& outlet) {
  const std::string no_tar = "stdin holds no tar archive; to read paths from it, use --files-from -";
  if (::isatty(STDIN_FILENO) != 0) throw UsageError(no_tar);
  const PipeSource pipe(STDIN_FILENO, [&] { archive.listing->stop_if_unwanted(); });
  if (pipe.size() == 0) throw UsageError("stdin is empty, and - stands for a tar there");
  const Signature signature = signature_of(pipe);
  if (signature == Signature::zip || signature == Signature::npy || signature == Signature::parquet) {
    throw Error("only a tar is read from stdin: save this to a file, and name that");
  }
  PipeStream stream(pipe, open_decompressor(signature, pipe, archive.listing->most_window_bytes()));
  try {
    OnePass(archive, std::nullopt, outlet).run(stream, false);
  } catch (const NotAnArchive&) {
    if (signature == Signature::tar) throw;
    throw UsageError(no_tar);
  } catch (const FileError&) {
    stream.verify_rest();
    throw;
  }
  stream.verify_rest();
}

}  // namespace histo
