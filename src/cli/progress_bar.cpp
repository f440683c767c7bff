#include "cli/progress_bar.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>

#include "cli/console.hpp"
#include "cli/signals.hpp"
#include "io/text.hpp"

namespace histo::cli {
namespace {

constexpr double kSecondsBetweenDraws = 0.1;
constexpr size_t kBarWidth = 20;
constexpr std::string_view kEraseRestOfLine = "\x1b[K";

size_t terminal_width() {
  winsize size{};
  return ::ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

std::string line_for(const Progress& progress) {
  const double rate = progress.done / progress.seconds;
  const std::string speed = with_commas(std::llround(rate)) + " files/s";
  if (!progress.all_found || progress.done == 0) {
    return fmt::format("{} of {}+ files, {}", with_commas(progress.done), with_commas(progress.found), speed);
  }
  const uint64_t total = std::max(progress.found, progress.done);
  const auto left = std::llround((total - progress.done) / rate);
  return fmt::format("[{:<{}}] {}%  {} of {}, {}, {}:{:02} left",
                     std::string(kBarWidth * progress.done / total, '#'), kBarWidth,
                     100 * progress.done / total, with_commas(progress.done), with_commas(total), speed,
                     left / 60, left % 60);
}

}  // namespace

ProgressBar::ProgressBar(ScanRequest& request) {
  request.cancel = &stop_requested();
  if (::isatty(STDERR_FILENO) != 0)
    request.on_progress = [this](const Progress& progress) { draw(progress); };
}

void ProgressBar::draw(const Progress& progress) {
  if (progress.seconds < drawn_at_) wipe();  // a second scan has begun
  if (progress.seconds < drawn_at_ + kSecondsBetweenDraws) return;
  drawn_at_ = progress.seconds;
  print_aside(fmt::format("\r{}{}", line_for(progress).substr(0, terminal_width() - 1), kEraseRestOfLine));
}

void ProgressBar::wipe() {
  if (drawn_at_ > 0) print_aside(fmt::format("\r{}", kEraseRestOfLine));
  drawn_at_ = 0;
}

}  // namespace histo::cli
