#pragma once

#include <array>
#include <atomic>
#include <csignal>

namespace histo::cli {

// While one exists, Ctrl-C, SIGTERM and SIGHUP ask the work to stop, and a closed pipe or a file-size limit
// is a failed write instead of sudden death. A second Ctrl-C ends the process at once.
class SignalHandling {
 public:
  SignalHandling();
  ~SignalHandling();
  SignalHandling(const SignalHandling&) = delete;
  SignalHandling& operator=(const SignalHandling&) = delete;

 private:
  static constexpr std::array kSignals{SIGINT, SIGTERM, SIGHUP, SIGPIPE, SIGXFSZ};

  std::array<struct sigaction, kSignals.size()> previous_{};
};

// For ScanRequest::cancel.
const std::atomic<bool>& stop_requested();
// The signal that asked, or 0.
int stop_signal();

}  // namespace histo::cli
