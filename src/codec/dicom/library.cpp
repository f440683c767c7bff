#include "codec/dicom/library.hpp"

#include <algorithm>

#include "core/samples.hpp"
#include "io/byte_reader.hpp"
#include "io/helper_process.hpp"

namespace histo::dicom {
namespace {

// Most headers are shorter.
constexpr uint64_t kStartBytes = uint64_t{16} << 10;

// A data set behind a meta group that GDCM is sure to know, whatever the file's own says.
class PlainFile : public ByteSource {
 public:
  explicit PlainFile(const DataSet& set) : set_(set) {
    using namespace std::string_literals;
    const std::string syntax = "1.2.840.10008.1.2"s +
                               (set.is_big_endian ? ".2"
                                : set.is_explicit ? ".1"
                                                  : "") +
                               '\0';
    const std::string element = "\2\0\x10\0UI"s + static_cast<char>(syntax.size()) + '\0' + syntax;
    front_ = std::string(128, '\0') + "DICM\2\0\0\0UL\4\0"s + static_cast<char>(element.size()) + "\0\0\0"s +
             element;
  }

  uint64_t size() const override { return front_.size() + set_.bytes().size() - set_.start; }
  uint64_t offset_in_set(uint64_t offset) const {
    return std::max(offset, front_.size()) - front_.size() + set_.start;
  }

  void read_at(uint64_t offset, std::span<uint8_t> into) const override {
    const size_t own =
        offset < front_.size() ? front_.copy(reinterpret_cast<char*>(into.data()), into.size(), offset) : 0;
    if (own < into.size()) set_.bytes().read_at(offset_in_set(offset), into.subspan(own));
  }

 private:
  const DataSet& set_;
  std::string front_;
};

template <typename Message>
std::span<uint8_t> bytes_of(Message& message) {
  return {reinterpret_cast<uint8_t*>(&message), sizeof message};
}

// Many times what the slowest codec takes on a slow core.
uint32_t cpu_seconds_for(Amount bytes) { return static_cast<uint32_t>(std::min(3 + bytes / 5e5, 3600.0)); }

void refuse(Reply::Kind kind) {
  if (kind == Reply::Kind::ends_early) throw FileError("DICOM data ends early");
  if (kind == Reply::Kind::other_shape)
    throw FileError("a DICOM frame has another size than the header says");
  if (kind == Reply::Kind::out_of_memory) {
    throw FileError(
        "DICOM data is damaged, or needs more memory than the limit; --max-image-memory raises it");
  }
  throw FileError("DICOM data is damaged");
}

struct Answer {
  Reply reply;
  std::vector<uint8_t> payload;
};

Answer converse(const HelperProcess& helper, Request request, Bytes payload, const ByteSource& file) {
  // GDCM starts again a few times on a file that it does not understand.
  constexpr uint64_t kMostPasses = 16;
  request.payload_bytes = payload.size();
  helper.send(bytes_of(request));
  helper.send(payload);
  Answer answer;
  for (uint64_t served = 0; served <= kMostPasses * (file.size() + kStartBytes);
       served += answer.payload.size()) {
    helper.receive(bytes_of(answer.reply));
    const Reply& reply = answer.reply;
    if (reply.payload_bytes > request.memory) break;
    answer.payload.resize(reply.payload_bytes);
    if (reply.kind == Reply::Kind::done) {
      helper.receive(answer.payload);
      return answer;
    }
    if (reply.kind != Reply::Kind::wants_bytes) refuse(reply.kind);
    file.read_at(reply.offset, answer.payload);
    helper.send(answer.payload);
  }
  throw HelperEnded();
}

Answer ask(const Request& request, Bytes payload, const ByteSource& file,
           const DecodeSettings& settings) try {
  Answer answer;
  settings.helpers->with(
      "histo-dicom", [&](const HelperProcess& helper) { answer = converse(helper, request, payload, file); });
  return answer;
} catch (const HelperEnded&) {
  throw FileError("DICOM data is damaged: GDCM gave up on it");
}

Amount samples_in(const FrameShape& shape) { return Amount{1} * shape.width * shape.height * shape.samples; }

}  // namespace

Elements elements_of(const DataSet& set, const DecodeSettings& settings) {
  // An element of 8 bytes takes some 200 in GDCM, and no header that is meant to be read is longer than this.
  constexpr uint64_t kMemoryForByte = 32;
  constexpr uint64_t kLongestHeader = uint64_t{64} << 20;
  const PlainFile file(set);
  std::vector<uint8_t> start(std::min(file.size(), kStartBytes));
  file.read_at(0, start);
  const Request request{
      .cpu_seconds = cpu_seconds_for(static_cast<Amount>(std::min(file.size(), kLongestHeader)) / 4),
      .memory =
          std::min(kMemoryForByte * file.size(), std::max(settings.limits.image_memory, kLongestHeader)),
      .file_bytes = file.size()};
  const Answer answer = ask(request, start, file, settings);
  Elements elements{.end = file.offset_in_set(std::min(answer.reply.offset, file.size()))};
  const MemorySource payload(answer.payload);
  for (ByteReader reader(payload, "DICOM"); reader.remaining() > 0;) {
    const auto head = load_sample<ElementHead>(reader.take(sizeof(ElementHead)).data());
    elements.values.emplace(std::pair(head.scope, head.tag), as_text(reader.take(head.bytes)));
  }
  return elements;
}

Amount memory_to_decode(const FrameShape& shape, Codec codec, uint64_t compressed_bytes) {
  // GDCM copies a frame from stream to stream, and OpenJPEG holds each sample twice in 32 bits.
  constexpr Amount kCopies = 8;
  const Amount for_sample = kCopies * shape.bits_allocated / 8 + (codec == Codec::jpeg2000 ? 8 : 0);
  return samples_in(shape) * for_sample + kCopies * static_cast<Amount>(compressed_bytes);
}

DecodedFrame decode_in_helper(Bytes compressed, const FrameShape& shape, Codec codec,
                              const DecodeSettings& settings) {
  const Request request{.codec = codec,
                        .cpu_seconds = cpu_seconds_for(samples_in(shape)),
                        .memory = static_cast<uint64_t>(memory_to_decode(shape, codec, compressed.size())),
                        .shape = shape};
  Answer answer = ask(request, compressed, MemorySource({}), settings);
  return {std::move(answer.payload), answer.reply.precision, answer.reply.has_stray_bytes != 0};
}

}  // namespace histo::dicom
