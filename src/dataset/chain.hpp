#pragma once

#include <deque>

#include "dataset/lister.hpp"

namespace histo {

// Gives the entries of one piece of a dataset after another.
class Chain : public Lister {
 public:
  std::optional<Input> next() override;
  // Takes each piece that has not been looked into to hold as much as those before it.
  uint64_t entries_to_come() const override;

 protected:
  // One entry, a lister of many, or nothing.
  struct Piece {
    std::optional<Input> entry;
    std::unique_ptr<Lister> lister;
    // While it is the first, this many pieces are open, so that they read ahead. None follows one of 0.
    size_t at_once = 1;
  };

  virtual std::optional<Piece> next_piece() = 0;
  virtual uint64_t pieces_to_come() const = 0;

 private:
  bool open_next();

  std::deque<Piece> pieces_;
  uint64_t pieces_finished_ = 0;
  uint64_t given_ = 0;
};

}  // namespace histo
