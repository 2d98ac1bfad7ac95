// Compiled once for each instruction set. The table is the only symbol that each copy exports.
#include "kernels/kernels.hpp"
#include "kernels/loops/byte_product.hpp"
#include "kernels/loops/dense.hpp"
#include "kernels/loops/gradients.hpp"
#include "kernels/loops/mixture.hpp"
#include "kernels/loops/ntuple.hpp"
#include "kernels/loops/panel_distances.hpp"
#include "kernels/loops/rows.hpp"
#include "kernels/loops/scan.hpp"

namespace fastdigits {

extern constinit const Kernels FASTDIGITS_ISA_TABLE{
    .name = isa_name,
    .dense_float = dense_kernels<float>,
    .dense_double = dense_kernels<double>,
    .byte_product = byte_product_kernels,
    .gradients = gradient_kernels,
    .ntuple = ntuple_kernels,
    .mixture = mixture_kernels,
    .byte_rows = row_kernels<uint8_t>,
    .float_rows = row_kernels<float>,
    .double_rows = row_kernels<double>,
    .panel_distances = panel_distance_kernels,
    .scan_l2 = l2_scan_kernels,
    .scan_l1 = l1_scan_kernels,
    .list_near = list_near,
};

}  // namespace fastdigits
