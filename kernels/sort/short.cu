/* short.cu: sorts rows that fit in a block's shared memory, in one kernel.
 * Contract  See sort_short_rows in keys.cuh. An entry holds its column, so no two are equal, and the sort is
 *           stable.
 * Split     A thread sorts OWN entries in its registers. Runs are then merged in pairs until each row is one.
 *           In a merge, a thread finds where its share of the result begins in both runs, and merges that
 *           share alone. (CUB's sorts for a block need the length when they are compiled.)
 * Bound     Shared memory: about four accesses for each entry in each round. */
#include "sort/keys.cuh"

namespace {

constexpr int OWN = 7; /* odd, so that neighbouring threads' shares start in different banks */

/* For elements of up to 4 bytes. */
struct Word {
    gb_u64 bits;
    __device__ static Word of(gb_u64 key, gb_u32 column) { return {key << 32 | column}; }
    __device__ int column() const { return (gb_u32)bits; }
    __device__ bool operator<(Word other) const { return bits < other.bits; }
};

struct alignas(16) Pair {
    gb_u64 key;
    gb_u32 place;
    __device__ static Pair of(gb_u64 key, gb_u32 column) { return {key, column}; }
    __device__ int column() const { return place; }
    __device__ bool operator<(Pair other) const {
        return key < other.key || (key == other.key && place < other.place);
    }
};

template <class Entry> __device__ Entry last_entry() { return Entry::of(~0ULL, ~0U); }

/* By exchanges of neighbours: first the even pairs, then the odd ones, and so on. */
template <class Entry> __device__ void sort_own(Entry (&own)[OWN]) {
#pragma unroll
    for (int round = 0; round < OWN; round++)
#pragma unroll
        for (int i = round % 2; i + 1 < OWN; i += 2) {
            Entry a = own[i];
            Entry b = own[i + 1];
            own[i] = b < a ? b : a;
            own[i + 1] = b < a ? a : b;
        }
}

/* Takes the entries from place `first` on of what merging the row's runs in pairs gives. */
template <class Entry>
__device__ void merge_own(const Entry *row, int length, int first, int run, int start, Entry (&own)[OWN]) {
    int middle = min(start + run, length);
    int end = min(middle + run, length);
    int before = first - start; /* entries of the pair, of which `low` will be from its first run */
    int low = max(before - (end - middle), 0);
    for (int high = min(before, middle - start); low < high;) {
        int tried = (low + high) / 2;
        if (row[start + tried] < row[middle + before - 1 - tried])
            low = tried + 1;
        else
            high = tried;
    }
    int i = start + low;
    int j = middle + before - low;
    Entry a = i < middle ? row[i] : last_entry<Entry>();
    Entry b = j < end ? row[j] : last_entry<Entry>();
#pragma unroll
    for (int k = 0; k < OWN; k++) {
        bool takes_b = b < a;
        own[k] = takes_b ? b : a;
        int place = takes_b ? ++j : ++i;
        Entry next = place < (takes_b ? end : middle) ? row[place] : last_entry<Entry>();
        a = takes_b ? a : next;
        b = takes_b ? next : b;
    }
}

/* A team of threads has each row, and a block as many teams as fit. */
template <gb_dtype DTYPE, class Entry>
__global__ void __launch_bounds__(1024) sort_in_block(Result result, int64_t rows, int n, Picks picks) {
    extern __shared__ uint4 memory[];
    int team = (n + OWN - 1) / OWN;
    int member = threadIdx.x % team;
    int64_t number = (int64_t)blockIdx.x * (blockDim.x / team) + threadIdx.x / team;
    bool live = threadIdx.x / team < blockDim.x / team && number < rows;
    Entry *row = (Entry *)memory + (threadIdx.x - member) * OWN;
    Entry own[OWN];
#pragma unroll
    for (int k = 0; k < OWN; k++) {
        int column = member + k * team;
        own[k] = live && column < n ? Entry::of(result.x.key<DTYPE>(number * n + column), column)
                                    : last_entry<Entry>();
    }
    sort_own(own);
    for (int threads_of_run = 1;; threads_of_run *= 2) {
#pragma unroll
        for (int k = 0; k < OWN; k++) row[member * OWN + k] = own[k];
        __syncthreads();
        if (threads_of_run >= team) break;
        int start = (member & -2 * threads_of_run) * OWN;
        if (live) merge_own(row, team * OWN, member * OWN, threads_of_run * OWN, start, own);
        __syncthreads();
    }
    if (!live) return;
    for (int64_t j = member; j < picks.count; j += team) {
        int64_t place = number * picks.count + j;
        result.write(place, number * n, row[picks.ranks ? picks.ranks[place] - 1 : j].column());
    }
}

} // namespace

gb_status sort_short_rows(gb_device *device, Result result, int64_t rows, int64_t n, Picks picks) {
    int team = gb_ceil_div(n, OWN);
    int threads = gb_round_up(gb_max(BLOCK / team, 1) * team, 32);
    return with_key_type(result.x.dtype, [&](auto dtype) {
        constexpr gb_dtype DTYPE = decltype(dtype)::value;
        using Entry = std::conditional_t<sizeof(KeyOf<DTYPE>) == 8, Pair, Word>;
        return launch(device, sort_in_block<DTYPE, Entry>, gb_ceil_div(rows, threads / team), threads,
                      threads * OWN * sizeof(Entry), result, rows, (int)n, picks);
    });
}
