#pragma once

// A container is a file that holds images: an archive, an array or a Parquet file. Listers mark those that
// are to be opened, and this opens them.

#include "dataset/listing.hpp"

namespace histo {

constexpr int kMostNesting = 8;

// Of a local file, by its signature or its name.
bool looks_like_container(const std::string& path);
// By name, and apart from those that are excluded.
bool holds_an_image(Lister& entries, const Listing& listing);
// Gives false if another shard takes all of it.
bool mark_named_container(Input& entry, Shard shard, bool is_shared_whole);

// Lists a folder twice over if it must: `list` gives its entries for a shard. Marks the containers among them
// if --nested is given, or if nothing in the folder has an image's name.
std::unique_ptr<Lister> with_containers_marked(std::function<std::unique_ptr<Lister>(Shard)> list,
                                               Shard shard, std::shared_ptr<const Listing> listing);

// Applies the filter, and gives each marked container's entries in its place.
std::unique_ptr<Lister> with_containers_open(std::unique_ptr<Lister> entries,
                                             std::shared_ptr<const Listing> listing);

}  // namespace histo
