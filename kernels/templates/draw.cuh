/* draw.cuh: random draws by position. Lanes that share a block of the generator share its computation, since
 * the compiler merges identical calls. */
#include "shared/random.h"

GB_INLINE gb_u32 word_of(const gb_block &block, int word) {
    return word & 2 ? (word & 1 ? block.word[3] : block.word[2]) : (word & 1 ? block.word[1] : block.word[0]);
}

template <class T, bool NORMAL> GB_INLINE T draw(gb_u64 seed, gb_u64 call, gb_u64 block, int word) {
    gb_block high = gb_philox(seed, block, call);
    if constexpr (sizeof(T) == 4) {
        return NORMAL ? gb_normal_f32(word_of(high, word & 2), word_of(high, word | 1), word & 1)
                      : gb_uniform_f32(word_of(high, word));
    } else {
        gb_block low = gb_philox(seed, block, call | GB_LOW_HALVES);
        auto bits = [&](int which) { return gb_join(word_of(high, which), word_of(low, which)); };
        if constexpr (!GB_T_IS_FLOAT)
            return bits(word);
        else
            return NORMAL ? gb_normal_f64(bits(word & 2), bits(word | 1), word & 1)
                          : gb_uniform_f64(bits(word));
    }
}
