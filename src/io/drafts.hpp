#pragma once

// The hidden files in which outputs grow until they are whole. A run holds a lock on each of its drafts, so
// one without a lock was left by a run that was killed.

#include <filesystem>

namespace histo {

// A name that is not likely to be taken.
std::filesystem::path draft_name_in(const std::filesystem::path& folder);
// Returns the descriptor of a new draft, whose lock lasts until it is closed, or -1 with errno set.
int create_draft(const std::filesystem::path& path);
void remove_abandoned_drafts(const std::filesystem::path& folder);

}  // namespace histo
