#pragma once

#include <sys/types.h>

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "core/bytes.hpp"
#include "core/error.hpp"

namespace histo {

class HelperEnded : public FileError {
 public:
  HelperEnded() : FileError("the helper program has ended") {}
};

// A program that holds a library which a bad file may crash. Its stdin is a socket, on which it first sends
// one byte and then answers requests until the socket closes.
class HelperProcess {
 public:
  // Throws Error if the program does not start.
  HelperProcess(const std::string& name, const std::atomic<bool>* cancel);
  ~HelperProcess();
  HelperProcess(const HelperProcess&) = delete;
  HelperProcess& operator=(const HelperProcess&) = delete;

  // Both throw HelperEnded, or Cancelled.
  void send(Bytes bytes) const;
  void receive(std::span<uint8_t> into) const;

 private:
  void wait_for(short event) const;
  void end();

  const std::atomic<bool>* cancel_;
  int socket_ = -1;
  pid_t id_ = 0;
};

// The helpers of one run, started on first need. Thread-safe.
class HelperPool {
 public:
  explicit HelperPool(const std::atomic<bool>* cancel) : cancel_(cancel) {}

  // Lends `talk` a helper, which is used again only if it returns. An earlier file may have harmed a helper,
  // so `talk` runs again with a fresh one if a used one ends.
  void with(const std::string& name, const std::function<void(const HelperProcess&)>& talk);

 private:
  const std::atomic<bool>* cancel_;
  std::mutex mutex_;
  std::multimap<std::string, std::unique_ptr<HelperProcess>> idle_;
};

}  // namespace histo
