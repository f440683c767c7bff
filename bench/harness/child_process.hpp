#pragma once

#include <atomic>
#include <functional>
#include <string>

namespace histo::bench {

// Takes one line, without its line end.
using SendLine = std::function<void(const std::string&)>;

// Runs `work` in a copy of this process, and hands each line that it sends to `receive` here. Returns once
// the copy has ended: with nothing if all went well, or else with what went wrong. Throws Cancelled soon
// after `cancel` becomes true.
std::string run_in_child(const std::function<void(const SendLine&)>& work, const SendLine& receive,
                         const std::atomic<bool>* cancel = nullptr);

}  // namespace histo::bench
