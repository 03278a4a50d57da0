/* access.cuh: what generated code is written with. A thread handles a chunk of four lanes along one axis, of
 * which the first `left` are inside the tensor.
 *
 * The lanes are usually neighbours, which one instruction stores. Where a result is not aligned for that, they
 * are spread out, so that GB_ABREAST threads store neighbours together. With 3 abreast, an axis of 19 is dealt
 * to five chunks as
 *
 *   0 1 2 0 1 2 0 1 2 0 1 2   3 4 3 4 3 4 3
 *
 * src/cuda/codegen.c defines the GB_ constants, includes this file, defines the parts below, and then includes
 * a template, which decides what each thread does with them.
 *
 *   Row, Chunk       the values of one row, and the loaded lanes of one chunk
 *   load_row<ALL>, load_chunk<ALL>   fill them; without ALL, only what changes from step to step
 *   begin_row        stage 0
 *   Phase<P>         State, start, merge, run (a chunk) and finish (stage P + 1)
 *   store_row        writes the row's results
 *
 * run and store_row also leave what they overwrite in `next`, so that a loop need not load it again. */
#include "shared/launch.h"
#include "shared/math.h"

#define GB_MEMBER static __device__ __forceinline__
#define GB_EACH(i, count) _Pragma("unroll") for (int i = 0; i < (count); i++)

struct Args {
    gb_launch launch;
    gb_i64 size[GB_AXES];
    struct {
        void *data;
        gb_i64 advance, stride[GB_AXES];
    } operand[GB_OPERANDS];
    union {
        gb_i64 i64;
        double f64;
        float f32;
        int i32;
        gb_u8 u8;
    } scalar[GB_SCALARS + 1];
};

struct At {
    gb_i64 i[GB_AXES];
    gb_i64 step;
    int spacing; /* of the lanes */
};

template <int P> struct Phase;

GB_INLINE At origin(const Args &args) {
    At at = {};
    if (GB_STEPPED) at.step = *args.launch.clock.base + args.launch.clock.offset;
    return at;
}

GB_INLINE gb_i64 shift_in(const Args &args, int operand) { return *(const gb_i64 *)args.operand[operand].data; }

/* Moves to the first lane of a chunk, which is counted along GB_LANE_AXIS. Returns `left`. */
GB_INLINE int place_lanes(const Args &args, gb_u64 chunk, At &at) {
    int place = chunk % GB_ABREAST;
    gb_i64 first = 4 * (chunk - place);
    int length = min(args.size[GB_LANE_AXIS] - first, 4LL * GB_ABREAST);
    at.i[GB_LANE_AXIS] = first + place;
    at.spacing = GB_ABREAST == 1 ? 1 : (length + 3) / 4;
    if (!GB_RAGGED) return 4;
    if (GB_ABREAST == 1) return length;
    int left = 1;
    GB_EACH(j, 3) left += place + (j + 1) * at.spacing < length;
    return left;
}

/* Sets the axes FIRST to END - 1 from an index that counts AXIS in runs of WIDTH. That axis gets its run. */
template <int FIRST, int END, int AXIS = END - 1, int WIDTH = 1>
GB_INLINE void locate(const Args &args, gb_u64 index, At &at) {
#pragma unroll
    for (int axis = END - 1; axis > FIRST; axis--) {
        gb_u64 size = axis == AXIS ? (args.size[axis] + WIDTH - 1) / WIDTH : args.size[axis];
        gb_u64 rest = index / size;
        at.i[axis] = index - rest * size;
        index = rest;
    }
    if constexpr (FIRST < END) at.i[FIRST] = index;
}

/* The same for an index that counts chunks. Returns `left`. */
template <int FIRST, int END> GB_INLINE int locate_lanes(const Args &args, gb_u64 index, At &at) {
    locate<FIRST, END, GB_LANE_AXIS, 4>(args, index, at);
    return place_lanes(args, at.i[GB_LANE_AXIS], at);
}

template <class T> struct alignas(sizeof(T) < 4 ? 4 : 16) Four { T lane[4]; };

template <class T, class Stride>
GB_INLINE void load_strided(T (&to)[4], const T *from, Stride stride, int left) {
    GB_EACH(j, 4) to[j] = j == 0 || j < left ? from[j * stride] : 0;
}

template <class T> GB_INLINE void load_vector(T (&to)[4], const T *from, int left) {
    if constexpr (GB_RAGGED)
        if (left < 4) return load_strided(to, from, 1, left);
    Four<T> four = *(const Four<T> *)from;
    GB_EACH(j, 4) to[j] = four.lane[j];
}

template <class T, class Stride>
GB_INLINE void store_strided(T *to, const T (&from)[4], Stride stride, int left) {
    GB_EACH(j, 4) if (j < left) to[j * stride] = from[j];
}

/* Written in C++, the wide store is split up to share instructions with the narrow ones. */
template <class T> GB_INLINE void store_vector(T *to, const T (&from)[4], int left) {
    if constexpr (GB_RAGGED)
        if (left < 4) return store_strided(to, from, 1, left);
    unsigned words[sizeof(T)];
    memcpy(words, from, sizeof words);
    if constexpr (sizeof(T) == 1)
        asm volatile("st.global.b32 [%0], %1;" ::"l"(to), "r"(words[0]) : "memory");
    else
        GB_EACH(i, sizeof(T) / 4)
    asm volatile("st.global.v4.b32 [%0], {%1, %2, %3, %4};" ::"l"((uint4 *)to + i), "r"(words[4 * i]),
                 "r"(words[4 * i + 1]), "r"(words[4 * i + 2]), "r"(words[4 * i + 3])
                 : "memory");
}

/* `op` is the instruction's: 1 allows negative indices, and 2 is GB_WRAPPING of src/fusion/plan.h. */
template <class T>
GB_INLINE T gather(const T *table, gb_i64 offset, gb_i64 index, gb_i64 size, gb_i64 stride, int op,
                   gb_fault *fault) {
    if (op == 2) return table[offset + (index < size ? index : index - size) * stride];
    gb_i64 position = gb_resolve_index(index, size, op, fault);
    return position < 0 ? 0 : table[offset + position * stride];
}
