#pragma once

#include "pipeline/scan.hpp"

namespace histo::cli {

// One line on stderr, if that is a terminal and the work lasts. It is wiped at the end.
class ProgressBar {
 public:
  // Becomes the request's on_progress, and lets Ctrl-C cancel the request.
  explicit ProgressBar(ScanRequest& request);
  ~ProgressBar() { wipe(); }
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;

  void wipe();

 private:
  void draw(const Progress& progress);

  double drawn_at_ = 0;  // 0 while nothing is drawn
};

}  // namespace histo::cli
