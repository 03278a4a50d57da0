/* column.cuh: maps, then reductions along axes that are far apart in memory, as in column sums.
 * Split  A thread's four lanes are four rows of the plan, and a team of GB_TEAM threads shares
 *        their length. gridDim.y blocks may share it further; the last of them merges their states.
 * Bound  Memory bandwidth. */
#include "templates/merge.cuh"

using P = Phase<0>;
constexpr int TEAMS = GB_BLOCK / GB_TEAM;

/* Leaves the result with each team's first member. */
GB_INLINE void merge_team(P::State (&states)[4], int member) {
    if constexpr (GB_TEAM > 1) {
        constexpr int AT_ONCE = sizeof(P::State) <= 16 ? 4 : 1; /* lanes, as shared memory allows */
        __shared__ P::State shared[AT_ONCE][GB_BLOCK];
        GB_EACH(round, 4 / AT_ONCE) {
#pragma unroll 1
            for (int half = GB_TEAM / 2; half > 0; half /= 2) {
                if (member >= half && member < 2 * half)
                    GB_EACH(j, AT_ONCE) shared[j][threadIdx.x] = states[round + j];
                __syncthreads();
                if (member < half)
                    GB_EACH(j, AT_ONCE) P::merge(states[round + j], shared[j][threadIdx.x + half * TEAMS]);
            }
            __syncthreads();
        }
    }
}

GB_INLINE At lane_of(At at, int lane) {
    at.i[GB_LANE_AXIS] += lane * at.spacing;
    return at;
}

extern "C" __global__ void __launch_bounds__(GB_BLOCK) gb_kernel(const __grid_constant__ Args args) {
    gb_i64 index = (gb_i64)blockIdx.x * TEAMS + threadIdx.x % TEAMS;
    int member = threadIdx.x / TEAMS;
    bool live = index < args.launch.chunks;
    At at = origin(args);
    int left = locate_lanes<0, GB_OUTER_AXES>(args, index, at);
    Row rows[4] = {};
    P::State states[4];
    GB_EACH(j, 4) {
        P::start(states[j]);
        if (live && j < left) load_row<true>(args, lane_of(at, j), rows[j]), begin_row(args, at, rows[j]);
    }

    gb_i64 length = live ? args.launch.row_length : 0;
    for (gb_i64 first = blockIdx.y * GB_TEAM * GB_UNROLL + member; first < length;
         first += gridDim.y * GB_TEAM * GB_UNROLL) {
        Chunk chunks[GB_UNROLL];
        GB_EACH(u, GB_UNROLL) if (first + u * GB_TEAM < length) {
            locate<GB_OUTER_AXES, GB_AXES>(args, first + u * GB_TEAM, at);
            load_chunk<true>(args, at, left, chunks[u]);
        }
        GB_EACH(u, GB_UNROLL) if (first + u * GB_TEAM < length) {
            locate<GB_OUTER_AXES, GB_AXES>(args, first + u * GB_TEAM, at);
            P::run(args, at, left, rows, chunks[u], chunks[u], states);
        }
    }
    merge_team(states, member);

    if (gridDim.y > 1) {
        P::State *partials =
            (P::State *)args.launch.partials + (gb_i64)blockIdx.x * gridDim.y * 4 * TEAMS + threadIdx.x % TEAMS;
        if (member == 0) GB_EACH(j, 4) partials[(blockIdx.y * 4 + j) * TEAMS] = states[j];
        if (!is_last_block(args)) return;
        GB_EACH(j, 4) P::start(states[j]);
#pragma unroll(sizeof(P::State) > 16 ? 1 : 4)
        for (int part = member; part < gridDim.y; part += GB_TEAM)
            GB_EACH(j, 4) P::merge(states[j], load_partial(partials + (part * 4 + j) * TEAMS));
        merge_team(states, member);
    }
    GB_EACH(j, 4) if (live && member == 0 && j < left) {
        P::finish(args, at, rows[j], states[j]);
        store_row(args, lane_of(at, j), true, rows[j], rows[j]);
    }
}
