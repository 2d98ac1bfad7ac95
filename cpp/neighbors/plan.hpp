// Chooses a filter's sketch, which changes the time that a search takes and never its result.
#pragma once

#include "neighbors/route.hpp"
#include "neighbors/sketch.hpp"

namespace fastdigits {

struct Plan {
  SketchPointer guide;
  SketchPointer sketch;
};

Plan make_plan(ByteMatrix references, Space space, const Workload& workload);

}  // namespace fastdigits
