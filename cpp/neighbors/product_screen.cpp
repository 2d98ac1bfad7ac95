// |q - x|^2 = |q|^2 + |x|^2 - 2 q . x, in float32. docs/exactness.md bounds its error.
#include "neighbors/shortlist.hpp"
#include "neighbors/unprepared.hpp"

namespace fastdigits {
namespace {

// Long products are summed in parts, which keeps their rounding errors small.
constexpr size_t part_features = 512;

// As a fraction of the two squared norms.
float relative_error(size_t features) {
  const size_t additions = std::min(features, part_features) + features / part_features;
  return 2.5F * 0x1p-24F * static_cast<float>(additions + 32);
}

// Each lane holds a query, so that one reference is compared with the reaches of many at once.
class ProductScreen {
 public:
  ProductScreen(const UnpreparedJob& job, Share share, std::span<const double> centre)
      : job_(job),
        share_(share),
        space_(job.references.space()),
        features_(job.references.features()),
        columns_(round_up(job.query_count, space_.kernels->dense<float>().lanes)),
        stride_(round_up(columns_, 16) | 16),
        block_rows_(std::clamp<size_t>(8000 / features_, 2, 8) * 6),
        error_(relative_error(features_)),
        floor_(space_.is_cosine() ? 1e-13 : 0x1p-100),
        centre_(centre),
        queries_(features_ * stride_, 0),
        block_(block_rows_ * features_),
        products_(block_rows_ * columns_),
        parts_(block_rows_ * columns_),
        block_squares_(block_rows_),
        limits_(columns_, -INFINITY),
        near_(columns_ + 4),
        measuring_{{job.queries, job.references}, space_, 1, false, {}} {
    shortlists_.reserve(job.query_count);
    for (size_t query = 0; query < job.query_count; ++query) {
      query_squares_.push_back(write_centred(job.queries, job.first_query + query, block_.data()));
      for (size_t i = 0; i < features_; ++i) queries_[i * stride_ + query] = block_[i];
      shortlists_.emplace_back(job.first_query + query, job.k, measuring_);
      limits_[query] = INFINITY;
    }
  }

  std::vector<NeighborList> run() {
    const size_t size = job_.references.size();
    for (size_t first = share_.index * block_rows_; first < size && given_up_ < shortlists_.size();
         first += share_.count * block_rows_) {
      const size_t count = std::min(block_rows_, size - first);
      multiply(first, count);
      for (size_t i = 0; i < count; ++i)
        sift(static_cast<uint32_t>(first + i), block_squares_[i], &products_[i * columns_]);
    }
    std::vector<NeighborList> found;
    found.reserve(shortlists_.size());
    for (Shortlist& list : shortlists_) {
      found.push_back(is_given_up(list) ? NeighborList() : list.finish());
      pacer_.add_work(256 * job_.k);
    }
    return found;
  }

 private:
  // Returns the squared norm, or NaN for a row that has no bounds.
  float write_centred(const Points& points, size_t row, float* out) {
    pacer_.add_work(features_ * (4 + columns_ / 8));
    const double square = points.with_point(row, [&]<class T>(const T* values, double scale) {
      return space_.kernels->rows<T>().centre(values, scale, centre_.data(), features_, out);
    });
    // A row of zeros has no place among the unit rows, and a product with a huge one overflows.
    const bool is_blank = space_.is_cosine() && points.norm(row).squared == 0;
    return square < 0x1p120 && !is_blank ? static_cast<float>(square) : NAN;
  }

  void multiply(size_t first_row, size_t count) {
    for (size_t i = 0; i < count; ++i)
      block_squares_[i] = write_centred(job_.references, first_row + i, &block_[i * features_]);
    for (size_t first = 0; first < features_; first += part_features) {
      space_.kernels->dense<float>().multiply({.rows = count,
                                               .columns = columns_,
                                               .depth = std::min(part_features, features_ - first),
                                               .left = &block_[first],
                                               .left_stride = features_,
                                               .right = &queries_[first * stride_],
                                               .right_stride = stride_,
                                               .out = (first == 0 ? products_ : parts_).data(),
                                               .out_stride = columns_});
      for (size_t i = 0; first > 0 && i < count * columns_; ++i) products_[i] += parts_[i];
    }
  }

  void sift(uint32_t row, float square, const float* products) {
    const size_t count = space_.kernels->list_near(products, limits_.data(), columns_,
                                                   square * (1 - error_), near_.data());
    for (const uint32_t query : std::span(near_).first(count)) {
      if (query >= shortlists_.size() || is_given_up(shortlists_[query])) continue;
      Shortlist& shortlist = shortlists_[query];
      const double both = static_cast<double>(square) + query_squares_[query];
      const double estimate = both - 2.0 * products[query];
      const double error = error_ * both + floor_;
      shortlist.add(row, estimate > error ? std::sqrt(estimate - error) : 0,
                    std::isnan(estimate) ? unbounded : std::sqrt(estimate + error));
      const double limit = shortlist.reach() * shortlist.reach() * (1 + 1e-6) + floor_ -
                           query_squares_[query] * (1 - error_);
      limits_[query] = is_given_up(shortlist) ? -INFINITY : static_cast<float>(limit);
      given_up_ += static_cast<size_t>(is_given_up(shortlist));
    }
  }

  bool is_given_up(const Shortlist& list) const {
    return share_.count == 1 && list.measured() > job_.references.size() / 8 + 4 * job_.k + 64;
  }

  const UnpreparedJob& job_;
  Share share_;
  Space space_;
  size_t features_;
  size_t columns_;
  size_t stride_;      // an odd number of cache lines, which spreads the features over the sets
  size_t block_rows_;  // whole tiles, which stay in the second-level cache
  float error_;
  double floor_;  // the error that does not grow with the norms
  std::span<const double> centre_;
  Buffer<float> queries_;  // one column for each
  Buffer<float> block_;
  Buffer<float> products_;
  Buffer<float> parts_;
  std::vector<float> query_squares_;
  std::vector<float> block_squares_;
  std::vector<float> limits_;  // on |x|^2 - 2 q . x, for each query
  std::vector<uint32_t> near_;
  Measuring measuring_;
  std::vector<Shortlist> shortlists_;
  size_t given_up_ = 0;
  Pacer pacer_;
};

}  // namespace

std::vector<NeighborList> screen_by_products(const UnpreparedJob& job, Share share,
                                             std::span<const double> centre) {
  return ProductScreen(job, share, centre).run();
}

}  // namespace fastdigits
