#pragma once

#include <condition_variable>
#include <deque>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

#include "core/timeline.hpp"
#include "dataset/lister.hpp"

namespace histo {

// Lists a dataset on a thread of its own, some way ahead of the pipeline, which so learns early how much work
// there is.
class LookAhead {
 public:
  struct Status {
    uint64_t found = 0;
    uint64_t waiting = 0;
    uint64_t to_come = 0;  // a guess at those not yet found
    bool all_found = false;
  };

  LookAhead(std::unique_ptr<Lister> lister, Timeline* timeline);
  ~LookAhead();

  // The next entries, `most` at most and none at the end. Throws what the lister threw.
  std::vector<Input> take(size_t most);
  Status status() const;

 private:
  void list();
  bool is_full() const;

  const std::unique_ptr<Lister> lister_;
  Timeline* const timeline_;
  mutable std::mutex mutex_;
  std::condition_variable has_entries_;
  std::condition_variable has_room_;
  std::deque<Input> entries_;
  uint64_t held_bytes_ = 0;
  uint64_t found_ = 0;
  uint64_t to_come_ = 0;
  bool all_found_ = false;
  bool stopping_ = false;
  std::exception_ptr fault_;
  std::thread thread_;
};

}  // namespace histo
