// Scan. With PASSES 2, each tile's carry comes from a scan of the tiles' totals.
// With PASSES 1, a group gets it by looking back at the groups before it.

#if PASSES == 1
// A tile's state and value share one word, so that no fence is needed.
#ifndef WINDOW
#define WINDOW (LOCAL_X < 32 ? LOCAL_X : 32)
#endif
#define TOTAL_KNOWN 1
#define PREFIX_KNOWN 2

typedef union { uint bits; X value; } skel_bits;

INLINE ulong skel_word(ulong state, X value) {
    skel_bits both;
    both.bits = 0;
    both.value = value;
    return state << 32 | both.bits;
}

// Publishes the tile's total and then its inclusive prefix, and leaves its
// exclusive prefix in carry.
INLINE void skel_look_back(volatile __global ulong *words, int tile, X total, X identity, X start,
                           __local ulong *seen, __local X *carry, __local int *done EXTRA_PARAMS) {
    const int lid = get_local_id(0);
    if (lid == 0)
        words[tile] = skel_word(TOTAL_KNOWN, total);
    X before = identity;
    int end = tile;
    do {
        if (lid < WINDOW) {
            ulong word = skel_word(PREFIX_KNOWN, start);
            if (lid < end)
                do word = words[end - 1 - lid]; while (word == 0);
            seen[lid] = word;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lid == 0) {
            int found = 0;
            EACH(i, WINDOW) {
                skel_bits both;
                both.bits = (uint)seen[i];
                before = found ? before : OP(both.value, before);
                found |= seen[i] >> 32 == PREFIX_KNOWN;
            }
            if (found)
                words[tile] = skel_word(PREFIX_KNOWN, OP(before, total));
            *carry = before;
            *done = found;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        end -= WINDOW;
    } while (!*done);
}
#endif

// Stores one vector's prefixes, and returns its total. Joining the prefix last
// keeps small floats from being rounded away one by one against a large sum.
INLINE X skel_scan_lanes(__global X *out, size_t i, ulong n, const X *lanes, X prefix, int exclusive EXTRA_PARAMS) {
    X result[VECTOR], total = lanes[0];
    result[0] = exclusive ? prefix : OP(prefix, total);
    EACH(v, VECTOR - 1) {
        const X next = OP(total, lanes[v + 1]);
        result[v + 1] = OP(prefix, exclusive ? total : next);
        total = next;
    }
    if (i + VECTOR <= n) {
        STORE(X, VECTOR, out + i, result)
    } else {
        EACH(v, VECTOR)
            if (i + v < n)
                out[i + v] = result[v];
    }
    return total;
}

// start is the combination of everything before in. For two passes, shared holds the
// carries, unless there is one tile. For one pass, it holds a word for each tile
// and one more, all zero.
__kernel void skel_scan(__global X *out, __global const X *in, ulong n, X identity, X start, int exclusive,
                        __global ulong *shared EXTRA_PARAMS) {
    __local X vectors[PAD(LOCAL_X * KEPT)], runs[PAD(LOCAL_X)], rakes[PAD(RAKES)];
    X kept[KEPT][VECTOR];
    const int lid = get_local_id(0);
#if PASSES == 1
    // Tiles go to groups in the order in which those start, so that a group
    // waits only for groups that are running.
    __local int ticket, done;
    __local ulong seen[WINDOW];
    __local X found;
    if (lid == 0)
        ticket = atomic_inc((volatile __global int *)shared);
    barrier(CLK_LOCAL_MEM_FENCE);
    const int tile = ticket;
    const size_t base = (size_t)tile * TILE;
    const X total = skel_reduce_tile(in, base, n, identity, kept, vectors, runs, rakes EXTRA_ARGS);
    skel_look_back(shared + 1, tile, total, identity, start, seen, &found, &done EXTRA_ARGS);
    const X carry = found;
#else
    // The first pass read the last tiles last, so those may still be in the cache.
    const size_t tile = get_num_groups(0) - 1 - get_group_id(0);
    const size_t base = tile * TILE;
    const X carry = n > TILE ? ((__global const X *)shared)[tile] : start;
#if STAGED || LOCAL_X > 1
    skel_reduce_tile(in, base, n, identity, kept, vectors, runs, rakes EXTRA_ARGS);
    barrier(CLK_LOCAL_MEM_FENCE);
#else
    runs[0] = rakes[0] = identity;
#endif
#endif

#if STAGED
    EACH(k, ITEMS) {
        const int vector = k * LOCAL_X + lid, run = vector / ITEMS;
        const X prefix = OP(OP(carry, rakes[PAD(run / RAKE)]), OP(runs[PAD(run)], vectors[PAD(vector)]));
        skel_scan_lanes(out, base + vector * VECTOR, n, kept[k], prefix, exclusive EXTRA_ARGS);
    }
#else
    const size_t first = base + lid * ITEMS * VECTOR;
    const X prefix = OP(OP(carry, rakes[PAD(lid / RAKE)]), runs[PAD(lid)]);
    X run = identity;
    for (size_t i = first; i < first + ITEMS * VECTOR && i < n; i += VECTOR) {
        skel_load(kept[0], in, i, n, identity);
        run = OP(run, skel_scan_lanes(out, i, n, kept[0], OP(prefix, run), exclusive EXTRA_ARGS));
    }
#endif
}
