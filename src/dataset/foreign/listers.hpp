#pragma once

// The items of a helper, as entries.

#include "dataset/listing.hpp"

namespace histo::foreign {

struct Url {
  std::string text;
  Shard shard;
  bool shares_containers_whole = false;
  bool is_listed = false;  // if it is not, the run ends when it is refused
};

std::unique_ptr<Lister> list_url(const Url& url, std::shared_ptr<const Listing> listing);
// The images of a Parquet file. With no helper, it is one skipped entry.
std::unique_ptr<Lister> list_rows(Input whole, std::shared_ptr<const Listing> listing);
// Files and arrays that a caller has in memory.
std::unique_ptr<Lister> list_feed(std::shared_ptr<Items> items, Shard shard,
                                  std::shared_ptr<const Listing> listing);

}  // namespace histo::foreign
