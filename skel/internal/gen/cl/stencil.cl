// Stencil and MapOverlap. A work-item computes ITEMS rows of VECTOR columns. Its
// neighbours come from global memory, from the group's tile in local memory, or
// from its own tile in registers.
//
// Where the width is no multiple of VECTOR, a tile in registers may lean: each of
// its rows starts SKEW columns east of the row above, at an aligned address.
#ifndef SKEW
#define SKEW 0
#endif
#define LEAN (SKEW < 0 ? -SKEW : SKEW)
#define LEFT (WEST + LEAN * (SKEW > 0 ? SOUTH : NORTH))
#define RIGHT (EAST + LEAN * (SKEW > 0 ? NORTH : SOUTH))
// How far a work-item's lowest row lies west or east of its highest.
#define DRIFT_WEST (SKEW < 0 ? LEAN * (ITEMS - 1) : 0)
#define DRIFT_EAST (SKEW > 0 ? LEAN * (ITEMS - 1) : 0)

typedef struct {
    __global const X *in, *initial;
    X fill;
    int columns, rows;
} skel_grid;

// Reads any position, inside the grid or not.
INLINE X skel_read(skel_grid grid, int x, int y) {
    const int near_x = clamp(x, 0, grid.columns - 1), near_y = clamp(y, 0, grid.rows - 1);
    const size_t i = (size_t)near_y * grid.columns + near_x;
#if EDGE == EDGE_CONSTANT
    const X value = grid.in[i];
    return near_x == x && near_y == y ? value : grid.fill;
#elif EDGE == EDGE_NEAREST
    return grid.in[i];
#else
    return near_x == x && near_y == y ? grid.in[i] : grid.initial[i];
#endif
}

#if STAGING == STAGING_LOCAL
#define SPACE __local
#define PITCH (WEST + LOCAL_X * VECTOR + EAST)
#define HEIGHT (NORTH + LOCAL_Y * ITEMS + SOUTH)
#elif STAGING == STAGING_PRIVATE
#define SPACE __private
#define PITCH (LEFT + VECTOR + RIGHT)
#define HEIGHT (NORTH + ITEMS + SOUTH)
#endif

typedef struct {
    int column, row;
    __global int *fault;
#if STAGING == STAGING_NONE
    skel_grid grid;
    int x, y, interior;
#else
    SPACE const X *centre;
#endif
} Window;

// The compiler drops the check wherever it knows the offsets.
INLINE X skel_at(Window window, int dx, int dy) {
    if (dx < -WEST || dx > EAST || dy < -NORTH || dy > SOUTH) {
        vstore3((int3)(1, dx, dy), 0, window.fault);
        dx = dy = 0;
    }
#if STAGING == STAGING_NONE
    if (window.interior)
        return (window.grid.in + (size_t)window.y * window.grid.columns + window.x)[(long)dy * window.grid.columns + dx];
    return skel_read(window.grid, window.x + dx, window.y + dy);
#else
    return window.centre[dy * (PITCH - SKEW) + dx];
#endif
}

INLINE OUT skel_call(Window x EXTRA_PARAMS);

__kernel void NAME(__global OUT *restrict out, __global const X *restrict in, __global const X *restrict initial,
                   X fill, int columns, int rows, int first_column, int first_row, __global int *restrict fault EXTRA_PARAMS) {
    const int y = get_global_id(1) * ITEMS;
#if SKEW
    // Starting west of the grid, at a multiple of ALIGN elements, covers column 0 in every row.
    const int x = (int)get_global_id(0) * VECTOR - DRIFT_EAST - (int)(((uint)y * columns - DRIFT_EAST) % ALIGN);
    const int aligned = 1;
#else
    const int x = get_global_id(0) * VECTOR;
    const int aligned = rows == 1 || columns % VECTOR == 0;
#endif
    const int west = x - DRIFT_WEST, east = x + VECTOR + DRIFT_EAST;
    const int interior = west >= LEFT + LEAN * (NORTH + SOUTH) && east + RIGHT + LEAN * (NORTH + SOUTH) <= columns &&
                         y >= NORTH && y + ITEMS + SOUTH <= rows;
    const size_t stride = columns + SKEW;
    const skel_grid grid = {in, initial, fill, columns, rows};
    Window window;
    window.fault = fault;

#if STAGING == STAGING_LOCAL
    __local X tile[HEIGHT * PITCH];
    const int own_x = get_local_id(0) * VECTOR, own_y = get_local_id(1) * ITEMS;
    for (int i = get_local_id(1) * LOCAL_X + get_local_id(0); i < HEIGHT * PITCH; i += LOCAL_X * LOCAL_Y)
        tile[i] = skel_read(grid, x - own_x - WEST + i % PITCH, y - own_y - NORTH + i / PITCH);
    barrier(CLK_LOCAL_MEM_FENCE);
    __local const X *own = tile + own_y * PITCH + own_x;
#endif
    if (west >= columns || east <= 0 || y >= rows)
        return;

#if STAGING == STAGING_PRIVATE
    // The compiler drops the loads that the function does not use.
    X own[HEIGHT * PITCH];
    if (interior) {
        __global const X *corner = in + (size_t)(y - NORTH) * columns + (x - NORTH * SKEW - LEFT);
        if (aligned) {
            EACH(r, HEIGHT)
                LOAD(X, VECTOR, own + r * PITCH + LEFT, corner + r * stride + LEFT)
        } else {
            EACH(i, HEIGHT * VECTOR)
                own[i / VECTOR * PITCH + LEFT + i % VECTOR] = corner[i / VECTOR * stride + LEFT + i % VECTOR];
        }
        EACH(i, HEIGHT * PITCH)
            if (i % PITCH < LEFT || i % PITCH >= LEFT + VECTOR)
                own[i] = corner[i / PITCH * stride + i % PITCH];
    } else {
        EACH(i, HEIGHT * PITCH)
            own[i] = skel_read(grid, x + (i / PITCH - NORTH) * SKEW - LEFT + i % PITCH, y - NORTH + i / PITCH);
    }
#endif

    OUT result[ITEMS][VECTOR];
#if STAGING == STAGING_NONE
    window.grid = grid;
    window.interior = interior;
    if (!interior) {
#pragma unroll 1
        for (int i = 0; i < ITEMS * VECTOR; i++) {
            window.x = x + i % VECTOR, window.column = first_column + window.x;
            window.y = y + i / VECTOR, window.row = first_row + window.y;
            if (window.x < columns && window.y < rows)
                out[(size_t)window.y * columns + window.x] = skel_call(window EXTRA_ARGS);
        }
        return;
    }
#endif
    EACH(i, ITEMS * VECTOR) {
        const int r = i / VECTOR, v = i % VECTOR;
        // Results past the grid are dropped, but the function may index by position.
        window.column = first_column + clamp(x + r * SKEW + v, 0, columns - 1);
        window.row = first_row + min(y + r, rows - 1);
#if STAGING == STAGING_NONE
        window.x = x + v, window.y = y + r;
#else
        window.centre = own + (NORTH + r) * PITCH + LEFT + v;
#endif
        result[r][v] = skel_call(window EXTRA_ARGS);
    }

    __global OUT *to = out + (size_t)y * columns + x;
    if (aligned && west >= 0 && east <= columns && y + ITEMS <= rows) {
        EACH(r, ITEMS)
            STORE(OUT, VECTOR, to + r * stride, result[r])
    } else {
        EACH(i, ITEMS * VECTOR) {
            const int r = i / VECTOR, v = i % VECTOR;
            if ((uint)(x + r * SKEW + v) < (uint)columns && y + r < rows)
                to[r * stride + v] = result[r][v];
        }
    }
}
