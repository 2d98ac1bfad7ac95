// The table through which algorithms reach the hot loops, without knowing the instruction set.
//
// Each family is declared in kernels/<family>.hpp and written once in kernels/loops/<family>.hpp.
// kernels/loops/table.cpp is compiled once for each header in kernels/isa/.
#pragma once

#include <string_view>
#include <type_traits>
#include <vector>

#include "kernels/byte_product.hpp"
#include "kernels/dense.hpp"
#include "kernels/gradients.hpp"
#include "kernels/mixture.hpp"
#include "kernels/ntuple.hpp"
#include "kernels/panel_distances.hpp"
#include "kernels/rows.hpp"
#include "kernels/scan.hpp"

namespace fastdigits {

struct Kernels {
  const char* name;
  DenseKernels<float> dense_float;
  DenseKernels<double> dense_double;
  ByteProductKernels byte_product;
  GradientKernels gradients;
  NTupleKernels ntuple;
  MixtureKernels mixture;
  RowKernels<uint8_t> byte_rows;
  RowKernels<float> float_rows;
  RowKernels<double> double_rows;
  PanelDistanceKernels panel_distances;
  ScanKernels scan_l2;
  ScanKernels scan_l1;
  ListNear list_near;

  template <class T>
  const DenseKernels<T>& dense() const {
    if constexpr (std::is_same_v<T, float>) {
      return dense_float;
    } else {
      return dense_double;
    }
  }

  template <class T>
  const RowKernels<T>& rows() const {
    return for_element<T>(byte_rows, float_rows, double_rows);
  }
};

// The tables that this CPU can run, slowest first.
std::vector<const Kernels*> available_kernels();

// The fastest table, unless another was selected. Fetch it once for a job: packed data suits only
// the table that packed it.
const Kernels& active_kernels();

// Throws std::invalid_argument if this CPU cannot run the named instruction set.
void select_kernels(std::string_view name);

}  // namespace fastdigits
