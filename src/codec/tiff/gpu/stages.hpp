#pragma once

#include "codec/deflate/gpu/inflate.hpp"
#include "codec/tiff/gpu/count.hpp"
#include "codec/tiff/gpu/lzw.hpp"
#include "codec/tiff/gpu/predictor.hpp"

namespace histo::tiff {

// Stage 1 for deflate.
struct InflateBlock {
  static constexpr const char* kName = "kernel TIFF inflate";
  static constexpr Split kSplit = kDeflateBlocks;
  using Shared = deflate::Shared;

  template <typename Team>
  HISTO_SHARED void operator()(const Team& team, const Job& job, uint32_t number, const Memory& memory,
                               Shared& shared) const {
    const Block block = job.block(memory, number);
    deflate::Inflater<Team> inflater(team, shared, {memory.payload + block.offset, block.bytes},
                                     job.decoded_block(memory, number), job.row_bytes() * job.block_height);
    if (!inflater.run(block.least_bytes)) team.one([&] { job.head.target.reject(memory); });
  }
};

struct Stages {
  using Job = tiff::Job;

  template <typename Run>
  static void for_each(Run run) {
    run(InflateBlock{});
    run(DecodeLzw{});
    run(UndoPredictor{});
    run(SumFloats{});
    run(CountSamples{});
  }
};

}  // namespace histo::tiff
