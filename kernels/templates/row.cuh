/* row.cuh: reductions along the axes that are closest in memory, and maps before, between and after them.
 * Split  A team of GB_TEAM threads (part of a warp, or a block) has one row. If GB_RESIDENT, the row is loaded
 *        once and stays in registers through every phase, and if GB_LOOP through every step. Otherwise each
 *        phase streams it. A streamed row with one phase may be shared by gridDim.y blocks, the last of which
 *        merges their states.
 * Bound  Memory bandwidth; latency when looping. */
#include "templates/merge.cuh"

struct Share {
    At at;
    gb_i64 chunks; /* 0 for a team past the last row */
    Row row[1], next_row;
    Chunk chunk[GB_UNROLL], next[GB_UNROLL];
};

template <bool ALL>
GB_INLINE void load_chunks(const Args &args, At at, gb_i64 first, gb_i64 chunks, Chunk (&to)[GB_UNROLL]) {
    GB_EACH(u, GB_UNROLL) if (first + u * GB_TEAM < chunks) {
        int left = locate_lanes<GB_OUTER_AXES, GB_AXES>(args, first + u * GB_TEAM, at);
        load_chunk<ALL>(args, at, left, to[u]);
    }
}

template <class P>
GB_INLINE void run_chunks(const Args &args, Share &my, gb_i64 first, typename P::State (&state)[1]) {
    GB_EACH(u, GB_UNROLL) if (first + u * GB_TEAM < my.chunks) {
        int left = locate_lanes<GB_OUTER_AXES, GB_AXES>(args, first + u * GB_TEAM, my.at);
        P::run(args, my.at, left, my.row, my.chunk[u], my.next[u], state);
    }
}

/* Consecutive uses take turns with two buffers, so one barrier each is enough. */
template <class P> GB_INLINE void merge_team(typename P::State &state, int turn) {
    constexpr int WARPS = (GB_TEAM + 31) / 32;
    merge_lanes<P, (WARPS > 1 ? 32 : GB_TEAM)>(state);
    if constexpr (WARPS > 1) {
        __shared__ typename P::State warps[2][WARPS];
        if (threadIdx.x % 32 == 0) warps[turn][threadIdx.x / 32] = state;
        __syncthreads();
        state = warps[turn][threadIdx.x % WARPS];
        merge_lanes<P, WARPS>(state);
    }
}

/* Returns false in a block that has handed its share of the row to another. */
template <int PHASE> GB_INLINE bool run_phases(const Args &args, Share &my, int turn) {
    using P = Phase<PHASE>;
    typename P::State state[1];
    P::start(state[0]);
    gb_i64 first = threadIdx.x % GB_TEAM;
    if constexpr (GB_RESIDENT) {
        run_chunks<P>(args, my, first, state);
    } else {
        for (first += blockIdx.y * GB_TEAM * GB_UNROLL; first < my.chunks;
             first += gridDim.y * GB_TEAM * GB_UNROLL) {
            load_chunks<true>(args, my.at, first, my.chunks, my.chunk);
            run_chunks<P>(args, my, first, state);
        }
    }
    if constexpr (P::REDUCES) {
        merge_team<P>(state[0], turn);
        if (!GB_RESIDENT && GB_PHASES == 1 && gridDim.y > 1) {
            auto *partials = (typename P::State *)args.launch.partials + blockIdx.x * gridDim.y;
            if (threadIdx.x == 0) partials[blockIdx.y] = state[0];
            if (!is_last_block(args)) return false;
            P::start(state[0]);
            for (int part = threadIdx.x; part < gridDim.y; part += GB_TEAM)
                P::merge(state[0], load_partial(partials + part));
            merge_team<P>(state[0], 1 - turn);
        }
    }
    if (my.chunks > 0) P::finish(args, my.at, my.row[0], state[0]);
    if constexpr (PHASE + 1 < GB_PHASES) run_phases<PHASE + 1>(args, my, turn);
    return true;
}

extern "C" __global__ void __launch_bounds__(GB_BLOCK) gb_kernel(const __grid_constant__ Args args) {
    gb_i64 row = (gb_i64)blockIdx.x * (GB_BLOCK / GB_TEAM) + threadIdx.x / GB_TEAM,
           member = threadIdx.x % GB_TEAM;
    bool live = GB_BLOCK == GB_TEAM || row < args.launch.rows; /* the others only take part in shuffles */
    Share my;
    my.at = origin(args);
    my.chunks = live ? args.launch.chunks : 0;
    locate<0, GB_OUTER_AXES>(args, row, my.at);
    if (live) load_row<true>(args, my.at, my.row[0]);
    if (GB_RESIDENT) load_chunks<true>(args, my.at, member, my.chunks, my.chunk);

    for (gb_i64 remaining = GB_LOOP ? args.launch.clock.count : 1; remaining > 0; remaining--) {
        At then = my.at;
        then.step++;
        if constexpr (GB_LOOP) {
            my.next_row = my.row[0];
            GB_EACH(u, GB_UNROLL) my.next[u] = my.chunk[u];
            if (live && remaining > 1)
                load_row<false>(args, then, my.next_row),
                    load_chunks<false>(args, then, member, my.chunks, my.next);
        }
        if (live) begin_row(args, my.at, my.row[0]);
        if (!run_phases<0>(args, my, remaining & 1)) return;
        __syncwarp();
        if (live) store_row(args, my.at, member == 0, my.row[0], my.next_row);
        if constexpr (GB_LOOP) {
            my.at.step++, my.row[0] = my.next_row;
            GB_EACH(u, GB_UNROLL) my.chunk[u] = my.next[u];
        }
    }
}
