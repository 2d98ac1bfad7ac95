#include "neighbors/vote.hpp"

#include <stdexcept>
#include <vector>

#include "base/parallel.hpp"

namespace fastdigits {
namespace {

// Only the classes that a query meets are touched, so many classes cost nothing extra.
class Tally {
 public:
  explicit Tally(const Ballots& ballots) : ballots_(ballots), classes_(ballots.class_count) {}

  void count(size_t query, std::span<const int64_t> ks, int64_t* winners) {
    size_t leader = 0;
    for (size_t rank = 0, next = 0; next < ks.size() && rank < ballots_.classes.columns; ++rank) {
      const auto voted = static_cast<size_t>(ballots_.classes.row(query)[rank]);
      if (voted >= classes_.size()) throw std::invalid_argument("a class number is out of range");
      Entry& entry = classes_[voted];
      if (entry.query != query) entry = {query, ballots_.ties_to_nearest ? rank : voted, 0};
      entry.votes += ballots_.weights.row(query)[rank];
      // Votes only grow, so the class just voted for is the only one that can take the lead.
      if (rank == 0 || entry.beats(classes_[leader])) leader = voted;
      for (; next < ks.size() && static_cast<size_t>(ks[next]) == rank + 1; ++next) {
        winners[next] = static_cast<int64_t>(leader);
      }
    }
  }

 private:
  struct Entry {
    size_t query = SIZE_MAX;
    size_t precedence = 0;
    double votes = 0;

    bool beats(const Entry& other) const {
      return votes > other.votes || (votes == other.votes && precedence < other.precedence);
    }
  };

  const Ballots& ballots_;
  std::vector<Entry> classes_;
};

}  // namespace

void count_votes(const Ballots& ballots, std::span<const int64_t> ks, MatrixView<int64_t> winners) {
  PerWorker<Tally> tallies([&] { return Tally(ballots); });
  parallel_for(winners.rows, divide_up(16384, ballots.classes.columns), [&](Block block) {
    for (size_t query = block.first; query < block.end(); ++query) {
      tallies[block].count(query, ks, winners.row(query));
    }
  });
}

}  // namespace fastdigits
