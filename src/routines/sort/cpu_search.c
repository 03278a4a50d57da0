/* cpu_search.c: where values belong among sorted ones. */
#include "base/util.h"
#include "cpu/cpu.h"
#include "shared/order.h"

static bool is_ascending(const int64_t *values, int64_t count) {
    for (int64_t i = 1; i < count; i++)
        if (values[i] < values[i - 1]) return false;
    return true;
}

/* Needles in order need only one walk through the haystack. */
static void search_in_order(const int64_t *haystack, int64_t n, const int64_t *needles, int64_t count,
                            bool right, int64_t *out) {
    int64_t passed = 0;
    for (int64_t i = 0; i < count; i++) {
        while (passed < n && (right ? haystack[passed] <= needles[i] : haystack[passed] < needles[i])) passed++;
        out[i] = passed + 1;
    }
}

enum {
    TOGETHER = 16,         /* needles that are searched for in step, so that their waits for memory overlap */
    STEPS_PER_SEARCH = 64, /* of that walk, which take as long as one search */
};

/* Searches for up to TOGETHER needles from `first` on, with no branch that depends on a value. */
static inline __attribute__((always_inline)) void search_together(const void *haystack, int64_t n,
                                                                  const void *needles, gb_dtype dtype,
                                                                  int64_t first, int64_t count, bool right,
                                                                  int64_t *out) {
    uint64_t keys[TOGETHER];
    int64_t low[TOGETHER], left[TOGETHER]; /* the elements that are still in question */
    for (int64_t i = 0; i < count; i++) {
        keys[i] = gb_sort_key(needles, dtype, first + i);
        low[i] = 0;
        left[i] = n;
    }
    for (int64_t most_left = n; most_left > 0; most_left /= 2) {
        for (int64_t i = 0; i < count; i++) {
            int64_t half = left[i] >> 1;
            uint64_t other = gb_sort_key(haystack, dtype, gb_min(low[i] + half, n - 1));
            int64_t goes_up = (left[i] > 0) & ((other < keys[i]) | (right & (other == keys[i])));
            low[i] += goes_up * (half + 1);
            left[i] = (left[i] - goes_up) >> 1;
        }
    }
    for (int64_t i = 0; i < count; i++) out[first + i] = low[i] + 1;
}

/* Searches one haystack of n. */
static void search_all(const void *haystack, int64_t n, const void *needles, int64_t count, gb_dtype dtype,
                       bool right, int64_t *out) {
    int threads = gb_cpu_threads(count, 16 * count);
    bool worth_a_walk = dtype == GB_I64 && n * threads <= STEPS_PER_SEARCH * count;
    if (worth_a_walk && is_ascending(needles, count) && is_ascending(haystack, n)) {
        search_in_order(haystack, n, needles, count, right, out);
        return;
    }
#pragma omp parallel for num_threads(threads)
    for (int64_t first = 0; first < count; first += TOGETHER) {
        int64_t some = gb_min(TOGETHER, count - first);
        switch (dtype) { /* a constant type takes the choice out of the loops */
        case GB_F32: search_together(haystack, n, needles, GB_F32, first, some, right, out); break;
        case GB_F64: search_together(haystack, n, needles, GB_F64, first, some, right, out); break;
        case GB_I64: search_together(haystack, n, needles, GB_I64, first, some, right, out); break;
        default: search_together(haystack, n, needles, dtype, first, some, right, out);
        }
    }
}

gb_status gb_cpu_searchsorted(gb_device *device, const gb_tensor *sorted, const gb_tensor *values,
                              const gb_tensor *positions, bool right) {
    int64_t rows = sorted->shape.ndim == 1 ? 1 : sorted->shape.size[0];
    int64_t n = gb_size_from_end(sorted, 1);
    int64_t count = gb_numel(&values->shape) / rows;
    int bytes = gb_dtype_size(sorted->dtype);
    const char *haystacks = gb_data(sorted);
    const char *needles = gb_data(values);
    int64_t *out = gb_data(positions);
    if (rows == 1) {
        search_all(haystacks, n, needles, count, sorted->dtype, right, out);
        return GB_OK;
    }
#pragma omp parallel for num_threads(gb_cpu_threads(rows, 16 * rows * count))
    for (int64_t row = 0; row < rows; row++)
        search_all(haystacks + row * n * bytes, n, needles + row * count * bytes, count, sorted->dtype, right,
                   out + row * count);
    return GB_OK;
}
