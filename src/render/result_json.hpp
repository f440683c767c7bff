#pragma once

#include <span>
#include <string>

#include "analysis/summary.hpp"
#include "core/file_record.hpp"
#include "io/json_writer.hpp"

namespace histo {

// Of all JSON that histo prints. It rises only when a member changes its meaning or goes.
constexpr uint64_t kJsonSchema = 1;

// What --json prints: one line.
std::string summary_json(const Summary& summary);
// Appends a counted image's line of JSONL.
void append_image_json(std::string& text, const FileRecord& record, const CountOptions& options,
                       const std::set<Rank>& ranks);

void write_notes(JsonWriter& json, std::span<const FileNote> notes);
// The members `skipped` and `skipped_kinds`.
void write_skipped(JsonWriter& json, const Result& result);

}  // namespace histo
