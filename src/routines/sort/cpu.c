/* cpu.c: stable sorting of rows, and searching in sorted ones. */
#include <omp.h>

#include "cpu/cpu.h"
#include "shared/order.h"

typedef struct {
    uint64_t key;
    int64_t position;
} item;

enum { FEW_ITEMS = 48 };

static item *insertion_sort(item *items, int64_t n) {
    for (int64_t i = 1; i < n; i++) {
        item moving = items[i];
        int64_t j = i;
        for (; j > 0 && items[j - 1].key > moving.key; j--) items[j] = items[j - 1];
        items[j] = moving;
    }
    return items;
}

/* Returns whichever of the two arrays holds the result. Bytes that all keys share are skipped. */
static item *radix_sort(item *items, item *spare, int64_t n) {
    uint64_t differing = 0;
    for (int64_t i = 1; i < n; i++) differing |= items[i].key ^ items[0].key;
    for (int shift = 0; shift < 64; shift += 8) {
        if ((differing >> shift & 0xff) == 0) continue;
        int64_t next[257] = {0};
        for (int64_t i = 0; i < n; i++) next[(items[i].key >> shift & 0xff) + 1]++;
        for (int digit = 1; digit < 256; digit++) next[digit] += next[digit - 1];
        for (int64_t i = 0; i < n; i++) spare[next[items[i].key >> shift & 0xff]++] = items[i];
        item *sorted = spare;
        spare = items, items = sorted;
    }
    return items;
}

gb_status gb_cpu_argsort(gb_device *device, const gb_tensor *x, const gb_tensor *order, bool descending) {
    int64_t rows = x->shape.size[0], n = x->shape.size[1], *positions = gb_data(order);
    int threads = gb_cpu_threads(rows, rows * n);
    int64_t bytes = 2 * n * threads * (int64_t)sizeof(item);
    item *memory;
    GB_TRY(gb_allocate(device, bytes, (void **)&memory));
    const void *data = gb_data(x);
#pragma omp parallel for num_threads(threads)
    for (int64_t row = 0; row < rows; row++) {
        item *items = memory + 2 * n * omp_get_thread_num();
        for (int64_t i = 0; i < n; i++) {
            uint64_t key = gb_sort_key(data, x->dtype, row * n + i);
            items[i] = (item){descending ? ~key : key, i + 1};
        }
        items = n <= FEW_ITEMS ? insertion_sort(items, n) : radix_sort(items, items + n, n);
        for (int64_t i = 0; i < n; i++) positions[row * n + i] = items[i].position;
    }
    gb_deallocate(device, memory, bytes);
    return GB_OK;
}

gb_status gb_cpu_searchsorted(gb_device *device, const gb_tensor *sorted, const gb_tensor *values,
                              const gb_tensor *positions, bool right) {
    int64_t count = gb_numel(&values->shape), n = gb_numel(&sorted->shape), *out = gb_data(positions);
    const void *haystack = gb_data(sorted), *needles = gb_data(values);
#pragma omp parallel for num_threads(gb_cpu_threads(count, 16 * count))
    for (int64_t i = 0; i < count; i++)
        out[i] = gb_insertion_point(haystack, sorted->dtype, n, gb_sort_key(needles, sorted->dtype, i), right);
    return GB_OK;
}
