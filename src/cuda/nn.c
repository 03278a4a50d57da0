/* nn.c: convolution, by cudnn.c or by the kernels in kernels/nn/. */
#include "cuda/nn.h"

#include "base/util.h"

gb_status gb_gpu_conv2d(gb_device *device, const gb_convolution *c, gb_conv_way way, const gb_tensor *first,
                        const gb_tensor *second, const gb_tensor *result) {
    static const gb_unfolder unfolder = {gb_gpu_unfold, gb_gpu_fold, 256 * GB_MIB};
    const gb_tensor *tensors[GB_CONV_TENSORS];
    gb_order_by_role(c, first, second, result, tensors);
    if (way == GB_BY_CUDNN) return gb_gpu_cudnn_convolve(device, c, tensors);
    if (way == GB_BY_SUMS) return gb_gpu_convolve_directly(device, c, tensors);
    return gb_convolve_unfolded(device, &unfolder, c, tensors);
}
