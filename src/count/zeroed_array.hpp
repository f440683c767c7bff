#pragma once

#include <cstdlib>
#include <memory>
#include <new>
#include <span>

namespace histo {

// Counters from calloc, whose pages take no memory until they are written: few 16-bit bands use their range.
template <typename T>
class ZeroedArray {
 public:
  ZeroedArray() = default;
  explicit ZeroedArray(size_t size) : memory_(static_cast<T*>(std::calloc(size, sizeof(T)))), size_(size) {
    if (!memory_) throw std::bad_alloc();
  }

  std::span<T> span() const { return {memory_.get(), size_}; }

 private:
  struct Free {
    void operator()(T* memory) const { std::free(memory); }
  };

  std::unique_ptr<T, Free> memory_;
  size_t size_ = 0;
};

}  // namespace histo
