#include "tests/support/like_the_cpu.hpp"

#include <tuple>

#include "pipeline/scan.hpp"
#include "store/schema/stored_file.hpp"
#include "tests/support/decoders.hpp"

namespace histo::test {
namespace {

struct KeepCounts : RecordSink {
  std::vector<ImageCounts> counts;
  std::vector<std::tuple<std::string, std::optional<ContentHash>, uint32_t, uint32_t>> facts;

  bool wants_content_hash() const override { return true; }
  std::function<void()> prepare(std::span<const FileRecord> records) override {
    return [this, records] {
      for (const FileRecord& record : records) {
        counts.push_back(record.channels);
        facts.emplace_back(record.path, record.content_hash, record.image.width, record.image.height);
      }
    };
  }
};

// As a store does.
struct KeepRows : RecordSink {
  std::vector<StoredFile> rows;

  bool takes_packed_bins() const override { return true; }
  bool wants_content_hash() const override { return true; }
  std::function<void()> prepare(std::span<const FileRecord> records) override {
    std::vector<StoredFile> packed;
    for (const FileRecord& record : records) packed.push_back(pack(record));
    return [this, packed] { rows.insert(rows.end(), packed.begin(), packed.end()); };
  }
};

// Sums of floats differ in their last digits.
bool rows_agree(const StoredFile& found, const StoredFile& wanted) {
  const std::optional<FileRecord> own = unpack(found);
  if (!own || !own->image.format.is_wide()) return own && found.checksum == wanted.checksum;
  return agree(own->channels, unpack(wanted).value().channels);
}

void expect_agreement(const Result& result, const Result& truth) {
  EXPECT_EQ(result.counted, truth.counted);
  EXPECT_TRUE(result.failed == truth.failed);
  EXPECT_TRUE(result.warnings == truth.warnings);
  ASSERT_EQ(result.groups.size(), truth.groups.size());
  for (size_t i = 0; i < truth.groups.size(); ++i) {
    const Group& found = result.groups[i];
    const Group& wanted = truth.groups[i];
    EXPECT_TRUE(found.format == wanted.format && found.images == wanted.images &&
                found.classes == wanted.classes && agree(found.channels, wanted.channels))
        << wanted.format.name();
  }
}

}  // namespace

Result result_like_the_cpu(const Route& route, const Dataset& dataset, const CountOptions& counting) {
  KeepCounts expected;
  ScanRequest request{{{dataset.path()}}, counting};
  request.run.device = DeviceChoice::cpu;
  request.run.threads = 1;
  KeepRows expected_rows;
  request.sinks = {&expected, &expected_rows};
  const Result truth = scan(request);

  request.run = route.options;
  request.sinks.clear();
  Result pooled = scan_on(route.factory, request);
  expect_agreement(pooled, truth);
  KeepCounts kept;
  request.sinks = {&kept};
  const Result with_rows = scan_on(route.factory, request);
  expect_agreement(with_rows, truth);
  EXPECT_TRUE(std::ranges::equal(kept.counts, expected.counts, agree));
  EXPECT_EQ(kept.facts, expected.facts);
  EXPECT_EQ(pooled.run.decoded_on_gpu, with_rows.run.decoded_on_gpu);
  if (with_rows.run.decoded_on_gpu == 0) return pooled;

  KeepRows stored;
  request.sinks = {&stored};
  const Result with_store = scan_on(route.factory, request);
  expect_agreement(with_store, truth);
  EXPECT_TRUE(std::ranges::equal(stored.rows, expected_rows.rows, rows_agree));
  EXPECT_EQ(pooled.run.decoded_on_gpu, with_store.run.decoded_on_gpu);
  return pooled;
}

}  // namespace histo::test
