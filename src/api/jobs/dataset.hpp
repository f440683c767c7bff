#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "analysis/survey.hpp"
#include "pipeline/scan.hpp"

namespace histo {

// What compare, audit and report work on.
struct Dataset {
  std::unique_ptr<Store> store;
  Survey survey;
  std::vector<std::string> notes;  // for the user
};

// Each path is a store, or else is counted by `request`, less its paths, into a temporary one. Unless the
// request has counting options, those of the stores are used. Throws Error if the options differ.
std::vector<Dataset> open_datasets(std::span<const std::string> paths, ScanRequest request,
                                   const SummaryOptions& summary);

// Throws Error unless the dataset has a counted image.
void require_images(const Dataset& dataset);

}  // namespace histo
