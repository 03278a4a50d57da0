/* map.cuh: a plan without reductions.
 * Split  A thread has one chunk. If GB_LOOP, it takes that chunk through every step, with its state in
 *        registers.
 * Bound  Memory bandwidth. */
extern "C" __global__ void __launch_bounds__(GB_BLOCK) gb_kernel(const __grid_constant__ Args args) {
    gb_i64 index = (gb_i64)blockIdx.x * GB_BLOCK + threadIdx.x;
    if (index >= args.launch.chunks) return;
    At at = origin(args);
    int left = locate<0, GB_AXES, 4>(args, index, at);
    Row row[1];
    Chunk chunk;
    load_row<true>(args, at, row[0]);
    load_chunk<true>(args, at, left, chunk);

    for (gb_i64 remaining = GB_LOOP ? args.launch.clock.count : 1; remaining > 0; remaining--) {
        At then = at;
        Row next_row = row[0];
        Chunk next = chunk;
        then.step++;
        if (GB_LOOP && remaining > 1)
            load_row<false>(args, then, next_row), load_chunk<false>(args, then, left, next);
        Phase<0>::State state[1];
        begin_row(args, at, row[0]);
        Phase<0>::run(args, at, left, row, chunk, next, state);
        store_row(args, at, index == 0, row[0], next_row);
        at = then, row[0] = next_row, chunk = next;
    }
}
