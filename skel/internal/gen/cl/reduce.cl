// What Reduce and Scan share. A group reduces one tile, and each work-item one run
// of ITEMS vectors in it. Operands never change places, so the operator need
// not commute.
#define TILE (LOCAL_X * ITEMS * VECTOR)
#define RAKE (LOCAL_X < 16 ? LOCAL_X : 16)
#define RAKES (LOCAL_X / RAKE)
// PAD spreads strides of up to 32 words over the banks of local memory.
#define PAD(i) ((i) + (i) / 32)
#define OP(a, b) skel_call(a, b EXTRA_ARGS)
#define STAGED (STAGING == STAGING_LOCAL)
#define KEPT (STAGED ? ITEMS : 1)

INLINE X skel_call(X x, X y EXTRA_PARAMS);

INLINE void skel_load(X *lanes, __global const X *in, size_t i, ulong n, X identity) {
    if (i + VECTOR <= n) {
        LOAD(X, VECTOR, lanes, in + i)
    } else {
        EACH(v, VECTOR)
            lanes[v] = i + v < n ? in[i + v] : identity;
    }
}

// A tree, so that a CPU can work on several pairs at once.
INLINE X skel_reduce_lanes(const X *lanes EXTRA_PARAMS) {
    X node[2 * VECTOR];
    EACH(v, VECTOR)
        node[VECTOR + v] = lanes[v];
#pragma unroll
    for (int v = VECTOR - 1; v > 0; v--)
        node[v] = OP(node[2 * v], node[2 * v + 1]);
    return node[1];
}

// Replaces count values by their exclusive prefixes, and returns their total.
INLINE X skel_prefixes(__local X *values, int first, int count, X identity EXTRA_PARAMS) {
    X total = identity;
    for (int i = 0; i < count; i++) {
        const X value = values[PAD(first + i)];
        values[PAD(first + i)] = total;
        total = OP(total, value);
    }
    return total;
}

// Reduces the tile that starts at base, and returns its total to work-item 0. It
// leaves three levels of exclusive prefixes: of vectors in a run (if staged),
// of runs in a rake, and of rakes in the tile. Staging lets neighbours read
// neighbouring vectors, which stay in kept.
INLINE X skel_reduce_tile(__global const X *in, size_t base, ulong n, X identity, X kept[KEPT][VECTOR],
                        __local X *vectors, __local X *runs, __local X *rakes EXTRA_PARAMS) {
    const int lid = get_local_id(0);
    X total = identity;
#if STAGED
    if (base + TILE <= n) {
        EACH(k, ITEMS)
            LOAD(X, VECTOR, kept[k], in + base + (k * LOCAL_X + lid) * VECTOR)
    } else {
        EACH(k, ITEMS)
            skel_load(kept[k], in, base + (k * LOCAL_X + lid) * VECTOR, n, identity);
    }
    EACH(k, ITEMS)
        vectors[PAD(k * LOCAL_X + lid)] = skel_reduce_lanes(kept[k] EXTRA_ARGS);
    barrier(CLK_LOCAL_MEM_FENCE);
    total = skel_prefixes(vectors, lid * ITEMS, ITEMS, identity EXTRA_ARGS);
#else
    const size_t first = base + lid * ITEMS * VECTOR;
    if (base + TILE <= n) {
        for (int k = 0; k < ITEMS; k++) {
            LOAD(X, VECTOR, kept[0], in + first + k * VECTOR)
            total = OP(total, skel_reduce_lanes(kept[0] EXTRA_ARGS));
        }
    } else {
        for (size_t i = first; i < first + ITEMS * VECTOR && i < n; i++)
            total = OP(total, in[i]);
    }
#endif
    runs[PAD(lid)] = total;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lid < RAKES)
        rakes[PAD(lid)] = skel_prefixes(runs, lid * RAKE, RAKE, identity EXTRA_ARGS);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lid == 0)
        total = skel_prefixes(rakes, 0, RAKES, identity EXTRA_ARGS);
    return total;
}

// Writes the total of each tile.
__kernel void skel_reduce(__global X *totals, __global const X *in, ulong n, X identity EXTRA_PARAMS) {
    __local X vectors[PAD(LOCAL_X * KEPT)], runs[PAD(LOCAL_X)], rakes[PAD(RAKES)];
    X kept[KEPT][VECTOR];
    const X total = skel_reduce_tile(in, get_group_id(0) * TILE, n, identity, kept, vectors, runs, rakes EXTRA_ARGS);
    if (get_local_id(0) == 0)
        totals[get_group_id(0)] = total;
}
