#pragma once

#include <memory>
#include <vector>

#include "codec/format_decoder.hpp"
#include "codec/rows/band_writer.hpp"
#include "codec/tiff/page.hpp"

namespace histo {

// Decodes blocks of one page, on one thread. Methods throw FileError.
class TiffBlockReader {
 public:
  // `files` are the thread's handles, kept from page to page. Those that the page needs are added.
  TiffBlockReader(const ByteSource& source, const TiffPage& page,
                  std::vector<std::unique_ptr<TiffFile>>& files);

  void read(const TiffPage::Block& block, BandWriter& out);

 private:
  const TiffPage::Extent& extent(const TiffPage::Block& block, uint32_t plane) const;
  Bytes fetch(uint64_t offset, size_t bytes, uint8_t* room) const;
  // Returns the first of `block.rows` stored rows.
  const uint8_t* load(const TiffPage::Block& block, uint32_t plane);
  void inflate(const TiffPage::Block& block, uint32_t plane, uint8_t* into);
  void unpack(const TiffPage::Block& block, BandWriter& out);

  const ByteSource& source_;
  const TiffPage& page_;
  std::vector<std::unique_ptr<TiffFile>>& files_;
  size_t plane_bytes_;
  Buffer decoded_;
  std::vector<const uint8_t*> rows_;  // one for each plane
  std::vector<uint8_t> compressed_;
  std::vector<uint8_t> scratch_;
};

}  // namespace histo
