// AllPairs as a zip and a reduce. A work-item keeps ITEMS rows of VECTOR columns
// in registers, so that each value it reads is used many times. Positions past
// the last row or column repeat earlier ones, and their results are dropped.

INLINE OUT skel_call(X x, Y y EXTRA_PARAMS);
INLINE OUT skel_combine(OUT x, OUT y);

INLINE void skel_accumulate(OUT result[ITEMS][VECTOR], const X *x, const Y *y EXTRA_PARAMS) {
    EACH(i, ITEMS * VECTOR) {
        const int r = i / VECTOR, v = i % VECTOR;
        result[r][v] = skel_combine(result[r][v], skel_call(x[r], y[v] EXTRA_ARGS));
    }
}

#if STAGING == STAGING_LOCAL
// A group stages tiles of DEPTH columns of x and DEPTH rows of y. Each work-item
// fetches its share of them in quads of four adjacent elements, and owns rows and
// columns in quads too, so ITEMS and VECTOR are multiples of four.
#define GROUP (LOCAL_X * LOCAL_Y)
#define HIGH (LOCAL_Y * ITEMS)
#define BROAD (LOCAL_X * VECTOR)
#define X_PITCH (HIGH + 4) // so that a quad's rows are staged in different banks
#define X_QUADS (HIGH * DEPTH / 4)
#define Y_QUADS (BROAD * DEPTH / 4)
#define X_SHARE ((X_QUADS + GROUP - 1) / GROUP)
#define Y_SHARE ((Y_QUADS + GROUP - 1) / GROUP)
#define X_ROW(s) ((s * GROUP + lid) % X_QUADS / (DEPTH / 4))
#define X_K(s) ((s * GROUP + lid) % (DEPTH / 4) * 4)
#define Y_K(s) ((s * GROUP + lid) % Y_QUADS / (BROAD / 4))
#define Y_COLUMN(s) ((s * GROUP + lid) % (BROAD / 4) * 4)
#define ROW(r) (((r) / 4 * LOCAL_Y + own_y) * 4 + (r) % 4)
#define COLUMN(v) (((v) / 4 * LOCAL_X + own_x) * 4 + (v) % 4)

#define FETCH_ANY(base) { \
    EACH(s, X_SHARE) EACH(j, 4) \
        next_x[s][j] = xs[(size_t)min(top + (int)X_ROW(s), rows - 1) * depth + min(base + (int)X_K(s) + j, depth - 1)]; \
    EACH(s, Y_SHARE) EACH(j, 4) \
        next_y[s][j] = ys[(size_t)min(base + (int)Y_K(s), depth - 1) * columns + min(left + (int)Y_COLUMN(s) + j, columns - 1)]; }
#define STAGE(tile) { \
    EACH(s, X_SHARE) EACH(j, 4) \
        if (X_QUADS % GROUP == 0 || s * GROUP + lid < X_QUADS) x_tiles[tile][X_K(s) + j][X_ROW(s)] = next_x[s][j]; \
    EACH(s, Y_SHARE) EACH(j, 4) \
        if (Y_QUADS % GROUP == 0 || s * GROUP + lid < Y_QUADS) y_tiles[tile][Y_K(s)][Y_COLUMN(s) + j] = next_y[s][j]; }
#define READ(into, k) { \
    EACH(q, ITEMS / 4) LOAD_IN(__local, X, 4, x[into] + 4 * q, own_xs + now * DEPTH * X_PITCH + (k) * X_PITCH + q * 4 * LOCAL_Y) \
    EACH(q, VECTOR / 4) LOAD_IN(__local, Y, 4, y[into] + 4 * q, own_ys + now * DEPTH * BROAD + (k) * BROAD + q * 4 * LOCAL_X) }
#define STEP(k) { READ(0, k) skel_accumulate(result, x[0], y[0] EXTRA_ARGS); }
#else
#define ROW(r) (r)
#define COLUMN(v) (v)
#endif

__kernel void NAME(__global OUT *restrict out, __global const X *restrict xs, __global const Y *restrict ys,
                   int rows, int columns, int depth, OUT identity EXTRA_PARAMS) {
    OUT result[ITEMS][VECTOR];
    EACH(i, ITEMS * VECTOR)
        result[i / VECTOR][i % VECTOR] = identity;

#if STAGING == STAGING_LOCAL
    __local X x_tiles[2][DEPTH][X_PITCH] __attribute__((aligned(32)));
    __local Y y_tiles[2][DEPTH][BROAD] __attribute__((aligned(32)));
    const uint lid = (get_local_id(1) * LOCAL_X + get_local_id(0)) % GROUP;
    // A warp of 8 by 4 work-items reads fewer distinct operands than one of 16 by 2.
#define WARP_X 8
#if LOCAL_X % WARP_X == 0 && LOCAL_Y % (32 / WARP_X) == 0
    const uint own_x = lid / 32 % (LOCAL_X / WARP_X) * WARP_X + lid % WARP_X;
    const uint own_y = lid / 32 / (LOCAL_X / WARP_X) * (32 / WARP_X) + lid % 32 / WARP_X;
#else
    const uint own_x = lid % LOCAL_X, own_y = lid / LOCAL_X;
#endif
    const int left = get_group_id(0) * BROAD, top = get_group_id(1) * HIGH;
    __local const X *own_xs = &x_tiles[0][0][ROW(0)];
    __local const Y *own_ys = &y_tiles[0][0][COLUMN(0)];
    X x[2][ITEMS], next_x[X_SHARE][4];
    Y y[2][VECTOR], next_y[Y_SHARE][4];
    int base = 0, now = 0;
    if (depth > 0) {
        FETCH_ANY(0)
        STAGE(0)
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    // Each round fetches the next tiles, works on the present ones while those
    // loads are in flight, and then stages them beside those. This loop takes the
    // rounds in which the next tiles are whole and their quads aligned.
    __global const X *from_x[X_SHARE];
    __global const Y *from_y[Y_SHARE];
    EACH(s, X_SHARE)
        from_x[s] = xs + (size_t)min(top + (int)X_ROW(s), rows - 1) * depth + X_K(s);
    EACH(s, Y_SHARE)
        from_y[s] = ys + (size_t)Y_K(s) * columns + min(left + (int)Y_COLUMN(s), columns - 4);
    const int last = depth % 4 == 0 && columns % 4 == 0 ? depth - 2 * DEPTH : -1;
    READ(0, 0)
#pragma unroll 1
    for (; base <= last; base += DEPTH) {
        EACH(s, X_SHARE)
            LOAD(X, 4, next_x[s], from_x[s] += DEPTH)
        EACH(s, Y_SHARE)
            LOAD(Y, 4, next_y[s], from_y[s] += (size_t)DEPTH * columns)
        // Each step reads the next one's operands first, across the barrier too.
        EACH(k, DEPTH - 1) {
            READ((k + 1) % 2, k + 1)
            skel_accumulate(result, x[k % 2], y[k % 2] EXTRA_ARGS);
        }
        now = 1 - now;
        STAGE(now)
        barrier(CLK_LOCAL_MEM_FENCE);
        READ(0, 0)
        skel_accumulate(result, x[1], y[1] EXTRA_ARGS);
    }
#pragma unroll 1
    for (; base + DEPTH < depth; base += DEPTH) {
        FETCH_ANY(base + DEPTH)
        EACH(k, DEPTH)
            STEP(k)
        now = 1 - now;
        STAGE(now)
        barrier(CLK_LOCAL_MEM_FENCE);
    }
#pragma unroll 1
    for (int k = 0; k < depth - base; k++)
        STEP(k)
#else
    X x[ITEMS];
    Y y[VECTOR];
    const int left = get_global_id(0) * VECTOR, top = get_global_id(1) * ITEMS;
    if (left >= columns || top >= rows)
        return;
#define EACH_K(read_y) \
        for (int k = 0; k < depth; k++) { \
            __global const Y *from = ys + (size_t)k * columns; \
            EACH(r, ITEMS) x[r] = xs[(size_t)min(top + r, rows - 1) * depth + k]; \
            read_y \
            skel_accumulate(result, x, y EXTRA_ARGS); }
    if (columns % VECTOR == 0)
        EACH_K(LOAD(Y, VECTOR, y, from + left))
    else if (left + VECTOR <= columns)
        EACH_K(EACH(v, VECTOR) y[v] = (from + left)[v];)
    else
        EACH_K(EACH(v, VECTOR) y[v] = from[min(left + v, columns - 1)];)
#endif

#pragma unroll
    for (int i = 0; i < ITEMS * VECTOR; i += SPAN) {
        const int row = top + ROW(i / VECTOR);
        if (row < rows)
            skel_store_row(out + (size_t)row * columns, left + COLUMN(i % VECTOR), columns, result[i / VECTOR] + i % VECTOR);
    }
}
