/* merge.cuh: moves and merges reduction states between threads and blocks, always in the same order. */

template <class State> struct Words {
    static constexpr int COUNT = sizeof(State) / 8;
    gb_i64 word[COUNT];
};

/* Applies `f` to each word's index and value. */
template <class State, class F> GB_INLINE State map_words(State state, F f) {
    Words<State> words;
    memcpy(&words, &state, sizeof state);
    GB_EACH(w, Words<State>::COUNT) words.word[w] = f(w, words.word[w]);
    memcpy(&state, &words, sizeof state);
    return state;
}

/* Another block wrote it, so it must not come from this multiprocessor's cache. */
template <class State> GB_INLINE State load_partial(const State *from) {
    return map_words(State{}, [&](int w, gb_i64) { return __ldcg((const gb_i64 *)from + w); });
}

/* Moments have a long merge, so every lane moves to the joint mean at once, after which they simply add. */
template <int VARIABLES, int WIDTH> GB_INLINE void merge_moments(double *s) {
    auto total = [](double x) {
#pragma unroll
        for (int distance = WIDTH / 2; distance > 0; distance /= 2) x += __shfl_xor_sync(~0U, x, distance);
        return x;
    };
    double count = s[GB_N], share = gb_share(s[GB_N] = total(count)), shifts[2], sums[2];
    GB_EACH(v, VARIABLES) {
        double *x = s + v * GB_Y, first = __shfl_sync(~0U, x[GB_PIVOT], 0, WIDTH);
        double own = count == 0 ? first : x[GB_PIVOT];
        x[GB_PIVOT] = first + total(x[GB_SUM] + count * (own - first)) * share;
        shifts[v] = own - x[GB_PIVOT], sums[v] = x[GB_SUM];
        x[GB_SQUARES] = total(x[GB_SQUARES] + shifts[v] * (2 * sums[v] + count * shifts[v]));
        x[GB_SUM] = total(sums[v] + count * shifts[v]);
    }
    if constexpr (VARIABLES == 2)
        s[GB_PRODUCTS] =
            total(s[GB_PRODUCTS] + (shifts[0] * (sums[1] + count * shifts[1]) + shifts[1] * sums[0]));
}

/* Every thread gets the merge of its group of WIDTH lanes. */
template <class P, int WIDTH> GB_INLINE void merge_lanes(typename P::State &state) {
    if constexpr (P::MOMENTS > 0 && WIDTH > 2) return merge_moments<P::MOMENTS, WIDTH>((double *)&state);
#pragma unroll(sizeof state > 16 ? 1 : 5)
    for (int distance = WIDTH / 2; distance > 0; distance /= 2)
        P::merge(state,
                 map_words(state, [&](int, gb_i64 x) { return __shfl_down_sync(~0U, x, distance, WIDTH); }));
    if (WIDTH > 1) state = map_words(state, [](int, gb_i64 x) { return __shfl_sync(~0U, x, 0, WIDTH); });
}

/* Whether this block is the last to finish of those with its blockIdx.x. If so, it sees what they all wrote. */
GB_INLINE bool is_last_block(const Args &args) {
    __threadfence();
    __syncthreads();
    bool last = __syncthreads_or(threadIdx.x == 0 &&
                                 atomicInc(args.launch.tickets + blockIdx.x, gridDim.y - 1) == gridDim.y - 1);
    if (last) __threadfence();
    return last;
}
