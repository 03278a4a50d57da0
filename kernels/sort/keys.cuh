/* keys.cuh: what the sorting kernels share. */
#pragma once

#include "launch.cuh"
#include "shared/order.h"

/* A tensor's elements as numbers that ascend in the order that is wanted. */
struct Keys {
    const void *data;
    gb_dtype dtype;
    int bits;
    gb_u64 flip;

    Keys(const gb_tensor *x, bool descending)
        : data(gb_data(x)), dtype(x->dtype), bits(8 * gb_dtype_size(dtype)),
          flip(descending ? ~0ULL >> (64 - bits) : 0) {}

    __device__ gb_u64 operator[](int64_t i) const { return gb_sort_key(data, dtype, i) ^ flip; }

    /* The same with no choice of type, so that the loads of several can overlap. */
    template <gb_dtype DTYPE> __device__ gb_u64 key(int64_t i) const {
        return gb_sort_key(data, DTYPE, i) ^ flip;
    }

    /* Copies element i, bit for bit, to a place in a tensor of the same type. */
    __device__ void copy(int64_t i, void *to, int64_t place) const {
        if (bits == 64)
            ((gb_u64 *)to)[place] = ((const gb_u64 *)data)[i];
        else if (bits == 32)
            ((gb_u32 *)to)[place] = ((const gb_u32 *)data)[i];
        else
            ((gb_u8 *)to)[place] = ((const gb_u8 *)data)[i];
    }
};

template <gb_dtype DTYPE> using KeyOf = std::conditional_t<DTYPE == GB_F64 || DTYPE == GB_I64, gb_u64, gb_u32>;

/* Calls a generic lambda with a type of element as a std::integral_constant. A bool is given as a uint8. */
template <class F> gb_status with_key_type(gb_dtype dtype, F f) {
    switch (dtype) {
    case GB_F32: return f(std::integral_constant<gb_dtype, GB_F32>());
    case GB_F64: return f(std::integral_constant<gb_dtype, GB_F64>());
    case GB_I32: return f(std::integral_constant<gb_dtype, GB_I32>());
    case GB_I64: return f(std::integral_constant<gb_dtype, GB_I64>());
    default: return f(std::integral_constant<gb_dtype, GB_U8>());
    }
}

/* Where a sort's result goes: either positions or values. */
struct Result {
    Keys x;
    gb_i64 *order;
    void *values;

    /* Element `column` of the row that begins at `start` has that `place` in the whole result. */
    __device__ void write(int64_t place, int64_t start, int64_t column) const {
        if (order)
            order[place] = column + 1;
        else
            x.copy(start + column, values, place);
    }

    /* Writes a value from its key, which spares a scattered read. Returns false if the key does not tell its
     * bits. */
    __device__ bool write_by_key(int64_t place, gb_u64 key) const {
        key ^= x.flip;
        bool is_float = x.dtype == GB_F32 || x.dtype == GB_F64;
        if (order || (is_float && (key == gb_zero_key(x.dtype) || key == gb_nan_key(x.dtype)))) return false;
        gb_set_by_key(values, x.dtype, place, key);
        return true;
    }
};

/* What is wanted of each sorted row: its first `count` elements, or those at [rows, count] ranks, from 1. */
struct Picks {
    int64_t count;
    const gb_i64 *ranks;
};

constexpr int LONGEST_SHORT_ROW = 6000; /* of 8-byte elements, it fills the shared memory of the least chip */

/* short.cu. The result is [rows, picks.count]. */
gb_status sort_short_rows(gb_device *device, Result result, int64_t rows, int64_t n, Picks picks);

/* sort.cu. The stable order, from 1, of each row of [rows, n]. */
gb_status order_rows(gb_device *device, Keys x, int64_t rows, int64_t n, gb_i64 *order);

/* sort.cu. Stably sorts numbers by `bits` bits, from bit `low` up. The two pointers may change places. */
template <class Key>
gb_status sort_keys(gb_device *device, Key *&keys, Key *&spare, int64_t count, int low, int bits);
