// |q - x|^2 = |q|^2 + |x|^2 - 2 q . x, in float32. docs/exactness.md bounds its error.
#include "neighbors/shortlist.hpp"
#include "neighbors/unprepared.hpp"

namespace fastdigits {
namespace {

// Consecutive points, less a centre, as floats padded with zeros.
class CentredPoints {
 public:
  CentredPoints(const Points& points, std::span<const double> centre, size_t width, size_t capacity)
      : points_(points),
        centre_(centre),
        width_(width),
        values_(capacity * width, 0),
        squares_(capacity) {}

  void load(size_t first, size_t count) {
    for (size_t i = 0; i < count; ++i) {
      float* point = &values_[i * width_];
      const double square =
          points_.with_point(first + i, [&]<class T>(const T* values, double scale) {
            return points_.space().kernels->template rows<T>().centre(values, scale, centre_.data(),
                                                                      centre_.size(), point);
          });
      // A row of zeros has no place among the unit rows, and a product with a huge one overflows.
      const bool is_blank = points_.space().is_cosine() && points_.norm(first + i).squared == 0;
      squares_[i] = square < 0x1p120 && !is_blank ? static_cast<float>(square) : NAN;
    }
  }

  const float* values() const { return values_.data(); }
  const float* squares() const { return squares_.data(); }  // NaN where nothing is known

 private:
  const Points& points_;
  std::span<const double> centre_;
  size_t width_;
  Buffer<float> values_;
  Buffer<float> squares_;
};

class ProductScreen {
 public:
  explicit ProductScreen(const UnpreparedJob& job)
      : job_(job),
        space_(job.references.space()),
        kernels_(space_.kernels->dense<float>()),
        width_(round_up(job.references.features(), kernels_.lanes)),
        block_rows_(std::clamp<size_t>(10'000 / width_, 3, 64) * 4),
        error_(0x1.4p-23F * static_cast<float>(width_ / kernels_.lanes + 32)),
        centre_(robust_centre(job.references)),
        queries_(job.queries, centre_, width_, job.query_count),
        block_(job.references, centre_, width_, block_rows_),
        products_(job.query_count * block_rows_),
        measuring_{{job.queries, job.references}, space_, 1, false, {}} {
    queries_.load(job.first_query, job.query_count);
    shortlists_.reserve(job.query_count);
    for (size_t i = 0; i < job.query_count; ++i)
      shortlists_.emplace_back(job.first_query + i, job.k, measuring_);
  }

  std::vector<NeighborList> run(Share share) {
    const size_t size = job_.references.size();
    const size_t most_measured = share.count > 1 ? SIZE_MAX : size / 8 + 4 * job_.k + 64;
    const auto is_given_up = [&](const Shortlist& list) { return list.measured() > most_measured; };
    for (size_t first = share.index * block_rows_;
         first < size && !std::ranges::all_of(shortlists_, is_given_up);
         first += share.count * block_rows_) {
      const size_t count = std::min(block_rows_, size - first);
      pacer_.add_work(shortlists_.size() * count * width_ / 8);
      block_.load(first, count);
      kernels_.multiply_rows({queries_.values(), shortlists_.size(), block_.values(), count, width_,
                              products_.data(), block_rows_});
      for (size_t query = 0; query < shortlists_.size(); ++query) {
        if (!is_given_up(shortlists_[query])) sift(query, first, count);
      }
    }
    std::vector<NeighborList> found;
    found.reserve(shortlists_.size());
    for (Shortlist& list : shortlists_)
      found.push_back(is_given_up(list) ? NeighborList() : list.finish());
    return found;
  }

 private:
  void sift(size_t query, size_t first_row, size_t count) {
    Shortlist& shortlist = shortlists_[query];
    const float* products = &products_[query * block_rows_];
    const float* squares = block_.squares();
    const float own_square = queries_.squares()[query];
    const double floor = space_.is_cosine() ? 1e-13 : 0x1p-100;
    double limit = shortlist.reach() * shortlist.reach() + floor;
    for (size_t i = 0; i < count; ++i) {
      const float both = own_square + squares[i];
      const double least = both * (1 - error_) - 2 * products[i];
      if (least > limit) continue;
      const double most = least + 2 * error_ * both + floor;
      shortlist.add(static_cast<uint32_t>(first_row + i),
                    least > floor ? std::sqrt(least - floor) : 0,
                    std::isnan(most) ? unbounded : std::sqrt(most));
      limit = shortlist.reach() * shortlist.reach() + floor;
    }
  }

  const UnpreparedJob& job_;
  Space space_;
  const DenseKernels<float>& kernels_;
  size_t width_;
  size_t block_rows_;  // whole tiles, which stay in the second-level cache
  float error_;        // as a fraction of the two squared norms
  std::vector<double> centre_;
  CentredPoints queries_;
  CentredPoints block_;
  Buffer<float> products_;
  Measuring measuring_;
  std::vector<Shortlist> shortlists_;
  Pacer pacer_;
};

}  // namespace

std::vector<NeighborList> screen_by_products(const UnpreparedJob& job, Share share) {
  return ProductScreen(job).run(share);
}

}  // namespace fastdigits
