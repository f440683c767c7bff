// What is particular to files of several scans. The seeded files of jpeg_test.cpp include them too.

#include "tests/codec/jpeg/checks.hpp"

namespace histo::test {
namespace {

constexpr uint8_t kStartOfScan = 0xDA;

const JpegScript kOneScanEach{{{0}}, {{1}}, {{2}}};

JpegScript with_whole_dc(JpegScript ac_scans) {
  ac_scans.insert(ac_scans.begin(), {{0}, 0, 0});
  return ac_scans;
}

File gray_file(const JpegScript& script) { return make_jpeg({.is_gray = true, .script = script}); }

TEST(JpegScans, TakeScriptsLikeMozjpegs) {
  const JpegScript script{{{0}, 0, 0},  {{1, 2}, 0, 0},     {{0}, 1, 8, 0, 2},  {{1}, 1, 8},
                          {{2}, 1, 8},  {{0}, 9, 63, 0, 2}, {{0}, 1, 63, 2, 1}, {{0}, 1, 63, 1, 0},
                          {{1}, 9, 63}, {{2}, 9, 63}};
  for (const uint32_t restart_rows : {0, 1}) {
    EXPECT_TRUE(is_taken_and_exact(make_jpeg({.width = 601,
                                              .height = 403,
                                              .sampling = {2, 2, 1, 1},
                                              .script = script,
                                              .restart_rows = restart_rows,
                                              .seed = 4242})));
  }
}

TEST(JpegScans, TakeAScanForEachCoefficientOrEachBit) {
  JpegScript coefficients;
  for (int k = 63; k > 0; --k) coefficients.push_back({{0}, k, k});
  EXPECT_TRUE(is_taken_and_exact(gray_file(with_whole_dc(coefficients))));

  JpegScript bits{{{0}, 0, 0, 0, 10}, {{0}, 1, 63, 0, 10}};
  for (int shift = 9; shift >= 0; --shift) {
    bits.push_back({{0}, 1, 63, shift + 1, shift});
    bits.push_back({{0}, 0, 0, shift + 1, shift});
  }
  EXPECT_TRUE(is_taken_and_exact(
      make_jpeg({.is_gray = true, .quality = 100, .script = bits, .content = Content::noise})));
}

TEST(JpegScans, TakeTheLongestRunsOfEndedBlocks) {
  EXPECT_TRUE(is_taken_and_exact(make_jpeg(
      {.width = 2000, .height = 1100, .is_gray = true, .is_progressive = true, .content = Content::flat})));
}

TEST(JpegScans, KeepTheQuantisersOfEachComponentsFirstScan) {
  for (File file : {make_jpeg({.is_progressive = true}), make_jpeg({.script = kOneScanEach})}) {
    for (const uint8_t id : {0, 1}) {
      File table{0xFF, 0xDB, 0, 67, id};
      table.resize(table.size() + 64, 2);
      file.insert(find_marker(file, kStartOfScan, 2), table.begin(), table.end());
    }
    EXPECT_TRUE(is_taken_and_exact(file));
  }
}

TEST(JpegScans, KeepTheColourSpaceOfTheFirstScan) {
  File file = make_jpeg({.keeps_rgb = true, .is_progressive = true, .seed = 123456});
  const File jfif{0xFF, 0xE0, 0, 16, 'J', 'F', 'I', 'F', 0, 1, 1, 0, 0, 1, 0, 1, 0, 0};
  file.insert(find_marker(file, kStartOfScan, 1), jfif.begin(), jfif.end());
  EXPECT_TRUE(is_taken_and_exact(file));
}

TEST(JpegScans, PassFillBytesButNoSpareOnes) {
  const File whole = make_jpeg({.is_progressive = true});
  for (int scan = 1; scan < 10; ++scan) {
    for (const uint8_t byte : {0xFF, 0x55}) {
      File file = whole;
      // Its tables lie between a scan and the one before.
      auto end = find_marker(file, kStartOfScan, scan - 1) + 2;
      while (end[0] != 0xFF || end[1] == 0) ++end;
      file.insert(end, byte);
      EXPECT_EQ(static_cast<bool>(is_taken_and_exact(file)), byte == 0xFF) << scan;
      EXPECT_EQ(counts_by_stages(file).has_value(), byte == 0xFF) << scan;
    }
  }
}

TEST(JpegScans, LeaveUnfinishedAndDisorderedScriptsToTheCpu) {
  EXPECT_FALSE(counts_by_stages(gray_file(with_whole_dc({{{0}, 1, 62}}))));
  EXPECT_FALSE(counts_by_stages(gray_file(with_whole_dc({{{0}, 1, 63, 0, 1}}))));

  File twice = make_jpeg({.script = kOneScanEach});
  const File last_scan(find_marker(twice, kStartOfScan, 2), twice.end() - 2);
  twice.insert(twice.end() - 2, last_scan.begin(), last_scan.end());
  EXPECT_FALSE(counts_by_stages(twice));

  File ac_first = gray_file(with_whole_dc({{{0}, 1, 63}}));
  std::rotate(find_marker(ac_first, 0xC4), find_marker(ac_first, 0xC4, 1), ac_first.end() - 2);
  EXPECT_FALSE(counts_by_stages(ac_first));
}

TEST(JpegScans, LeaveAScanThatWouldHoldUpItsBatchToTheCpu) {
  JpegRecipe recipe{.width = 1000,
                    .height = 700,
                    .is_gray = true,
                    .quality = 100,
                    .script = with_whole_dc({{{0}, 1, 63}}),
                    .content = Content::noise};
  EXPECT_TRUE(is_taken_and_exact(make_jpeg(recipe)));
  recipe.height *= 2;
  EXPECT_FALSE(counts_by_stages(make_jpeg(recipe)));
}

}  // namespace
}  // namespace histo::test
