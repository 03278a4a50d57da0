/* mask.cu: the indices of a mask's true elements, and the elements that they pick.
 * Contract  See src/routines/select/routines.def.
 * Split     As in compact.cuh, with the mask as one row.
 * Bound     Memory bandwidth: the mask is read, and the result written, once. */
#include "select/compact.cuh"

namespace {

struct Mask {
    static constexpr int CLASSES = 1;
    const gb_u8 *flags;
    __device__ int class_of(int64_t row, int64_t i) const { return flags[i] ? 0 : -1; }
};

/* `Position` holds any flat position. Dividing 32 bits is several times quicker than dividing 64. */
template <class Position> struct Indices : Mask {
    gb_shape shape;
    gb_i64 *out;

    __device__ void take(int64_t row, int64_t i, int64_t number, int64_t chosen) const {
        gb_i64 *index = out + number * shape.ndim;
        Position rest = i;
#pragma unroll
        for (int axis = GB_MAX_AXES - 1; axis > 0; axis--) {
            if (axis >= shape.ndim) continue;
            Position size = shape.size[axis];
            index[axis] = rest % size + 1;
            rest /= size;
        }
        index[0] = rest + 1;
    }
};

template <class T> struct Elements : Mask {
    const T *x;
    T *out;
    __device__ void take(int64_t row, int64_t i, int64_t number, int64_t chosen) const {
        out[number] = __ldg(x + i);
    }
};

template <class Position>
gb_status nonzero(gb_device *device, const gb_tensor *mask, const gb_tensor *indices) {
    Indices<Position> picker = {{data_of<gb_u8>(mask)}, mask->shape, data_of<gb_i64>(indices)};
    return compact(device, 1, gb_numel(&mask->shape), picker);
}

template <class T>
gb_status compress(gb_device *device, const gb_tensor *mask, const gb_tensor *x, const gb_tensor *picked) {
    Elements<T> picker = {{data_of<gb_u8>(mask)}, data_of<T>(x), data_of<T>(picked)};
    return compact(device, 1, gb_numel(&mask->shape), picker);
}

} // namespace

gb_status gb_gpu_nonzero(gb_device *device, const gb_tensor *mask, const gb_tensor *indices) {
    auto sized = gb_numel(&mask->shape) < UINT32_MAX ? nonzero<gb_u32> : nonzero<gb_u64>;
    return sized(device, mask, indices);
}

gb_status gb_gpu_compress(gb_device *device, const gb_tensor *mask, const gb_tensor *x,
                          const gb_tensor *picked) {
    int bytes = gb_dtype_size(x->dtype);
    auto sized = bytes == 8 ? compress<gb_u64> : bytes == 4 ? compress<gb_u32> : compress<gb_u8>;
    return sized(device, mask, x, picked);
}
