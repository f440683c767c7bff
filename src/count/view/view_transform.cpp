#include "count/view/view_transform.hpp"

#include <cstring>

namespace histo {

void ViewTransform::write_masked(Bytes pixels, Bytes valid) {
  const size_t pixel_bytes = format_.pixel_bytes();
  const size_t flags = valid.empty() ? 0 : format_.channels;
  while (!pixels.empty()) {
    const Region run = cursor_.take(pixels.size() / pixel_bytes);
    Page& page = page_at(run.page);
    settings_.watch(unfinished_bytes_);
    if (page.rows_left > 0 && run.row >= page.view.down->begin && run.row < page.view.down->end) {
      const Taps& across = *page.view.across;
      if (run.column_step == 1 && run.column <= across.begin && run.column + run.columns >= across.end) {
        const size_t skipped = across.begin - run.column;
        finish_row(page, run, &pixels[skipped * pixel_bytes], flags > 0 ? &valid[skipped * flags] : nullptr);
      } else {
        gather(page, run, pixels, valid);
      }
    }
    pixels = pixels.subspan(run.columns * pixel_bytes);
    valid = valid.subspan(run.columns * flags);
  }
}

ViewTransform::Page& ViewTransform::page_at(uint32_t number) {
  if (const auto known = pages_.find(number); known != pages_.end()) return known->second;
  const View view(settings_.options, settings_.size_of(number), settings_.style);
  return pages_.emplace(number, Page{view, view.down->length(), Passes::of(view, format_, settings_.style)})
      .first->second;
}

void ViewTransform::gather(Page& page, const Region& run, Bytes pixels, Bytes valid) {
  const Taps& across = *page.view.across;
  const auto pixels_before = [&](uint32_t column) {
    return std::min(divide_up(column - std::min(column, run.column), run.column_step), run.columns);
  };
  const uint32_t first = pixels_before(across.begin);
  const uint32_t count = pixels_before(across.end) - first;
  if (count == 0) return;
  Row& row = page.unfinished[run.row];
  if (row.pixels.empty()) {
    row.pixels.resize(across.length() * format_.pixel_bytes());
    unfinished_bytes_ += row.pixels.size();
  }
  if (!valid.empty()) row.valid.resize(size_t{across.length()} * format_.channels, 1);
  const auto copy = [&](Bytes from, std::vector<uint8_t>& into, size_t unit) {
    const size_t start = run.column + size_t{first} * run.column_step - across.begin;
    const size_t at_once = run.column_step == 1 ? count : 1;
    for (size_t i = 0; i < count; i += at_once) {
      std::memcpy(&into[(start + i * run.column_step) * unit], &from[(first + i) * unit], at_once * unit);
    }
  };
  copy(pixels, row.pixels, format_.pixel_bytes());
  if (!valid.empty()) copy(valid, row.valid, format_.channels);
  row.filled += count;
  if (row.filled < across.length()) return;
  unfinished_bytes_ -= row.pixels.size();
  finish_row(page, run, row.pixels.data(), row.valid.empty() ? nullptr : row.valid.data());
  page.unfinished.erase(run.row);
}

void ViewTransform::finish_row(Page& page, const Region& run, const uint8_t* pixels, const uint8_t* valid) {
  const uint32_t row = run.row - page.view.down->begin;
  page.passes->across(row, pixels);
  if (valid != nullptr) {
    if (!page.validity) page.validity = Passes::of_validity(page.view, format_.channels);
    page.validity->across(row, valid);
  }
  if (--page.rows_left > 0) return;
  pass_on(page, run.page);
  page.passes.reset();
  page.validity.reset();
  page.view.across = page.view.down = nullptr;
}

void ViewTransform::pass_on(Page& page, uint32_t number) {
  constexpr size_t kBandBytes = size_t{32} << 10;
  const View& view = page.view;
  const size_t pixel_bytes = format_.pixel_bytes();
  const size_t width = view.size.width;
  const size_t rows_in_band = std::max<size_t>(kBandBytes / (width * pixel_bytes), 1);
  std::vector<uint8_t> band(rows_in_band * width * pixel_bytes);
  std::vector<uint8_t> valid(page.validity ? rows_in_band * width * format_.channels : 0);
  if (next_.wants_places())
    next_.place({.page = number, .rows = view.size.height, .columns = view.size.width});
  for (uint32_t first = 0; first < view.size.height; first += rows_in_band) {
    const size_t count = std::min<size_t>(rows_in_band, view.size.height - first) * width;
    if (view.padded_pixels() > 0) {
      for (size_t i = 0; i < count; ++i) std::ranges::copy(settings_.padding, &band[i * pixel_bytes]);
      std::ranges::fill(valid, 1);
    }
    for (size_t at = view.left, row = first - size_t{view.top}; at < count; at += width, ++row) {
      if (row >= view.down->count) continue;
      page.passes->down(row, &band[at * pixel_bytes]);
      if (page.validity) page.validity->down(row, &valid[at * format_.channels]);
    }
    const Bytes pixels = Bytes(band).first(count * pixel_bytes);
    if (page.validity) {
      next_.write_masked(pixels, Bytes(valid).first(count * format_.channels));
    } else {
      next_.write(pixels, pixel_bytes);
    }
  }
}

}  // namespace histo
