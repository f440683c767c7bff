#include "analysis/drift.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "analysis/rank_test.hpp"

namespace histo {
namespace {

template <typename Values>
double mean_over(const Values& values, size_t count) {
  long double sum = 0;
  for (const double value : values) sum += value;
  return count > 0 ? static_cast<double>(sum / count) : 0;
}

class DriftTests {
 public:
  DriftTests(const Survey& a, const Survey& b) : a_(a), b_(b) {}

  Drift run() {
    test_formats();
    test_size(Figure::size,
              [](const ImageFacts& image) { return std::sqrt(1.0 * image.width * image.height); });
    test_size(Figure::aspect, [](const ImageFacts& image) { return 1.0 * image.width / image.height; });
    test_size(Figure::pages, [](const ImageFacts& image) { return 1.0 * image.pages; });
    for (const auto& [format, in_a] : a_.values) {
      const auto in_b = b_.values.find(format);
      if (in_b == b_.values.end()) continue;
      test_classes(format, in_a, in_b->second);
      if (!format.is_labels()) test_tones(format, in_a, in_b->second);
    }
    return conclude();
  }

 private:
  void add(Cause cause, std::span<const Tie> ties) {
    const RankTest& test = tests_.emplace_back(rank_test(ties));
    cause.p = test.p;
    cause.b_ranks_higher = test.b_is_higher;
    causes_.push_back(cause);
  }

  template <typename Value>
  void test_means(Cause cause, const std::vector<Value>& a, const std::vector<Value>& b) {
    if (a.empty() || b.empty()) return;
    cause.a = mean_over(a, a.size());
    cause.b = mean_over(b, b.size());
    // About a common point, so that floats keep small differences of large values.
    const double centre =
        sizeof(Value) > sizeof(float) ? std::min<double>(std::ranges::min(a), std::ranges::min(b)) : 0;
    const auto narrowed = [centre](const std::vector<Value>& values) {
      std::vector<float> floats(values.size());
      std::ranges::transform(values, floats.begin(),
                             [centre](Value value) { return static_cast<float>(value - centre); });
      return floats;
    };
    add(cause, ties_of(narrowed(a), narrowed(b)));
  }

  void test_formats() {
    std::set<PixelFormat> formats;
    for (const Survey* side : {&a_, &b_}) {
      for (const Group& group : side->result.groups) formats.insert(group.format);
    }
    // The commonest one's share follows from the others'.
    formats.erase(a_.result.groups.front().format);
    const Tie all{a_.images.size(), b_.images.size()};
    for (const PixelFormat format : formats) {
      const auto images_in = [format](const Survey& side) {
        const Group* group = group_of(side.result, format);
        return group != nullptr ? group->images : 0;
      };
      const Tie own{images_in(a_), images_in(b_)};
      add({Figure::format_share, format, 0, 1.0 * own.a / all.a, 1.0 * own.b / all.b},
          std::array{Tie{all.a - own.a, all.b - own.b}, own});
    }
  }

  void test_size(Figure figure, double (*value_of_image)(const ImageFacts&)) {
    const auto values_in = [value_of_image](const Survey& side) {
      std::vector<float> values(side.images.size());
      std::ranges::transform(side.images, values.begin(), value_of_image);
      return values;
    };
    test_means({figure}, values_in(a_), values_in(b_));
  }

  void test_classes(PixelFormat format, const PerImageValues& a, const PerImageValues& b) {
    std::set<uint32_t> ids;
    for (const PerImageValues* side : {&a, &b}) {
      for (const auto& of_class : side->class_shares) ids.insert(of_class.first);
    }
    for (const uint32_t id : ids) {
      const auto shares_in = [id](const PerImageValues& side) {
        const auto found = side.class_shares.find(id);
        return found == side.class_shares.end() ? std::vector<float>()
                                                : std::vector(found->second.begin(), found->second.end());
      };
      const std::vector<float> in_a = shares_in(a);
      const std::vector<float> in_b = shares_in(b);
      std::vector<Tie> ties = ties_of(in_a, in_b);
      ties.insert(ties.begin(), {a.images_with_classes - in_a.size(), b.images_with_classes - in_b.size()});
      add({Figure::class_share, format, id, mean_over(in_a, a.images_with_classes),
           mean_over(in_b, b.images_with_classes)},
          ties);
    }
  }

  void test_tones(PixelFormat format, const PerImageValues& a, const PerImageValues& b) {
    test_means({Figure::brightness, format}, a.brightness, b.brightness);
    test_means({Figure::contrast, format}, a.contrast, b.contrast);
    test_means({Figure::highlights, format}, a.highlights, b.highlights);
    test_means({Figure::shadows, format}, a.shadows, b.shadows);
    const bool is_rgb = format.model == ColorModel::rgb || format.model == ColorModel::rgba;
    for (uint32_t i = 0; i < std::min(a.balances.size(), b.balances.size()); ++i) {
      const Figure figure = !is_rgb  ? Figure::channel_balance
                            : i == 0 ? Figure::red_less_blue
                                     : Figure::green_less_others;
      test_means({figure, format, i}, a.balances[i], b.balances[i]);
    }
    const uint32_t colors = color_channels(format);
    for (uint32_t channel = is_rgb || colors == 1 ? colors : 0; channel < format.channels; ++channel) {
      test_means({Figure::channel_mean, format, channel}, a.means[channel], b.means[channel]);
    }
  }

  Drift conclude() {
    Drift drift{.is_too_small = std::min(a_.images.size(), b_.images.size()) < Drift::kFewestImages};
    drift.p = over_all(tests_, std::ranges::min(tests_, {}, &RankTest::p).p);
    drift.least_p = over_all(tests_, std::ranges::min(tests_, {}, &RankTest::least_p).least_p);
    for (Cause cause : causes_) {
      if (cause.p <= Drift::kCauseP) cause.p = over_all(tests_, cause.p);
      if (cause.p <= Drift::kCauseP) drift.causes.push_back(cause);
    }
    std::ranges::stable_sort(drift.causes, {},
                             [](const Cause& cause) { return std::pair(cause.figure, cause.p); });
    return drift;
  }

  const Survey& a_;
  const Survey& b_;
  std::vector<RankTest> tests_;
  std::vector<Cause> causes_;  // one for each test
};

}  // namespace

Drift drift_between(const Survey& a, const Survey& b) {
  return a.images.empty() || b.images.empty() ? Drift{.is_too_small = true} : DriftTests(a, b).run();
}

}  // namespace histo
