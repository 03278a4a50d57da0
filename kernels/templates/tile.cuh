/* tile.cuh: a plan without reductions that transposes an input, as a transposing copy does.
 * Split  A block has 64 x 64 elements of the last two axes, and a thread 4 x 4. A warp has 32 x 16, or 16 x 32
 *        if the lanes are spread out. Reads and writes then both use whole sectors, and the first-level cache
 *        does the work of a tile in shared memory.
 * Bound  Memory bandwidth. */
extern "C" __global__ void __launch_bounds__(GB_BLOCK) gb_kernel(const __grid_constant__ Args args) {
    constexpr int DOWN = GB_AXES - 2, ACROSS = GB_AXES - 1;
    constexpr int THREADS_ACROSS = GB_ABREAST > 1 ? GB_ABREAST : 4; /* of a warp */
    constexpr int THREADS_DOWN = 32 / THREADS_ACROSS, WARPS_ACROSS = 16 / THREADS_ACROSS;
    unsigned tiles_across = (args.size[ACROSS] + 63) / 64, lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    At at = origin(args);
    locate<0, DOWN + 1, DOWN, 64>(args, blockIdx.x / tiles_across, at);
    at.i[DOWN] = 64 * at.i[DOWN] + 4 * (warp / WARPS_ACROSS * THREADS_DOWN + lane / THREADS_ACROSS);
    gb_i64 chunk = (gb_i64)(blockIdx.x % tiles_across) * 16;
    chunk += warp % WARPS_ACROSS * THREADS_ACROSS + lane % THREADS_ACROSS;
    if (4 * chunk >= args.size[ACROSS]) return;
    int left = place_lanes(args, chunk, at);

    Row row[1];
    load_row<true>(args, at, row[0]);
    begin_row(args, at, row[0]);
    At places[4];
    Chunk chunks[4];
    Phase<0>::State state[1];
    GB_EACH(u, 4) places[u] = at, places[u].i[DOWN] += u;
    GB_EACH(u, 4) if (places[u].i[DOWN] < args.size[DOWN]) load_chunk<true>(args, places[u], left, chunks[u]);
    GB_EACH(u, 4)
    if (places[u].i[DOWN] < args.size[DOWN])
        Phase<0>::run(args, places[u], left, row, chunks[u], chunks[u], state);
    store_row(args, at, blockIdx.x == 0 && threadIdx.x == 0, row[0], row[0]);
}
