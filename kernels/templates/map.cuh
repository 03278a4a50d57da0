/* map.cuh: a plan without reductions.
 * Split  A thread has one chunk, or GB_UNROLL chunks of narrow elements. If GB_LOOP, it takes its chunk through
 *        every step, with its state in registers.
 * Bound  Memory bandwidth. */
GB_INLINE void run_once(const Args &args, gb_i64 first) {
    At at[GB_UNROLL];
    int left[GB_UNROLL];
    Chunk chunks[GB_UNROLL];
    Row row[1];
    auto is_live = [&](int u) { return u == 0 || first + u * GB_BLOCK < args.launch.chunks; };
    GB_EACH(u, GB_UNROLL) {
        at[u] = origin(args);
        left[u] = locate_lanes<0, GB_AXES>(args, first + u * GB_BLOCK, at[u]);
    }
    load_row<true>(args, at[0], row[0]);
    bool are_whole = GB_UNROLL > 1 && is_live(GB_UNROLL - 1);
    GB_EACH(u, GB_UNROLL) are_whole &= left[u] == 4;
    if (are_whole) { /* with no branch between them, the loads overlap */
        GB_EACH(u, GB_UNROLL) load_chunk<true>(args, at[u], 4, chunks[u]);
    } else {
        GB_EACH(u, GB_UNROLL) if (is_live(u)) load_chunk<true>(args, at[u], left[u], chunks[u]);
    }

    Phase<0>::State state[1];
    begin_row(args, at[0], row[0]);
    GB_EACH(u, GB_UNROLL) if (is_live(u)) Phase<0>::run(args, at[u], left[u], row, chunks[u], chunks[u], state);
    store_row(args, at[0], first == 0, row[0], row[0]);
}

GB_INLINE void run_steps(const Args &args, gb_i64 index) {
    At at = origin(args);
    int left = locate_lanes<0, GB_AXES>(args, index, at);
    Row row[1];
    Chunk chunk;
    load_row<true>(args, at, row[0]);
    load_chunk<true>(args, at, left, chunk);

    for (gb_i64 remaining = args.launch.clock.count; remaining > 0; remaining--) {
        At then = at;
        Row next_row = row[0];
        Chunk next = chunk;
        then.step++;
        if (remaining > 1) load_row<false>(args, then, next_row), load_chunk<false>(args, then, left, next);
        Phase<0>::State state[1];
        begin_row(args, at, row[0]);
        Phase<0>::run(args, at, left, row, chunk, next, state);
        store_row(args, at, index == 0, row[0], next_row);
        at = then, row[0] = next_row, chunk = next;
    }
}

extern "C" __global__ void __launch_bounds__(GB_BLOCK) gb_kernel(const __grid_constant__ Args args) {
    gb_i64 first = (gb_i64)blockIdx.x * GB_BLOCK * GB_UNROLL + threadIdx.x;
    if (first >= args.launch.chunks) return;
    if constexpr (GB_LOOP)
        run_steps(args, first);
    else
        run_once(args, first);
}
