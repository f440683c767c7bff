#include "cli/signals.hpp"

#include <unistd.h>

namespace histo::cli {
namespace {

// Work that is stuck in a read cannot see the request; the alarm then ends the process.
constexpr unsigned kSecondsToStop = 10;

std::atomic<bool> requested;
std::atomic<int> received;

void request_stop(int signal) {
  if (received.exchange(signal) == 0) ::alarm(kSecondsToStop);
  requested = true;
}

}  // namespace

SignalHandling::SignalHandling() {
  requested = false;
  received = 0;
  for (size_t i = 0; i < kSignals.size(); ++i) {
    const int signal = kSignals[i];
    ::sigaction(signal, nullptr, &previous_[i]);
    if (previous_[i].sa_handler == SIG_IGN) continue;  // as under nohup
    struct sigaction action {};
    action.sa_handler = signal == SIGPIPE || signal == SIGXFSZ ? SIG_IGN : request_stop;
    if (signal == SIGINT) action.sa_flags = SA_RESETHAND;
    ::sigaction(signal, &action, nullptr);
  }
}

SignalHandling::~SignalHandling() {
  if (received != 0) ::alarm(0);
  for (size_t i = 0; i < kSignals.size(); ++i) ::sigaction(kSignals[i], &previous_[i], nullptr);
}

const std::atomic<bool>& stop_requested() { return requested; }

int stop_signal() { return received; }

}  // namespace histo::cli
