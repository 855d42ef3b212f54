package rewrite

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// A generator writes kernels whose work-items do not talk, out of all that
// coarsening has to get right. Each work-item owns four elements of out.
type generator struct {
	*rand.Rand
	names int
}

const generatedHelpers = `
typedef struct { uint a; uint b[2]; } pair;
__constant uint table[4] = {3, 1, 4, 1};
uint column(void);
uint unused(void) { return get_local_id(0); }
uint place(uint scale) { return (column() + 64 * get_global_id(1)) * scale; }
uint column(void) { return get_global_id(0); }
void bump(uint *p, uint by) { *p += by; }
void put(__global uint *p, uint v) { p[3] ^= v; }
#define MIX(a, b) ((a) * 31u + (b))
`

func (g *generator) pick(options ...string) string { return options[g.IntN(len(options))] }

func (g *generator) name() string {
	g.names++
	return fmt.Sprint("v_", g.names) // the separator of copies must avoid these
}

// expression uses the given variables, and half of the time only what is the same for all work-items.
func (g *generator) expression(vars []string, depth int) string {
	if depth == 0 {
		switch g.IntN(7) {
		case 0, 1, 2:
			return g.pick(vars...)
		case 3:
			return g.pick("n", "m", "7u", "table[m & 3]", "in[n & 63]", "(uint)get_global_size(0)", "(uint)get_global_size(m % 4)", "(uint)sizeof(a)")
		case 4:
			return g.pick("x", "y", "(uint)get_global_id(1)", "(uint)get_global_id(m % 2)", "place(3)", "(uint)get_global_offset(0)")
		case 5:
			return g.pick("in[x & 63]", "out[4 * at + 1]", "scratch[a & 1]", "s.b[1]", "v.y")
		}
		return g.pick("u", "w")
	}
	a, b := g.expression(vars, depth-1), g.expression(vars, g.IntN(depth))
	return fmt.Sprintf(g.pick("MIX(%s, %s)", "(%s ^ %s)", "(%s - -%s)", "min((uint)%s, (uint)%s)", "in[(%s + %s) & 63]"), a, b)
}

func (g *generator) condition(vars []string) string {
	switch g.IntN(4) {
	case 0:
		return g.pick("n > 2", "m == 0", "u % 2", "w < 100")
	case 1:
		return g.pick("x < 11", "y > 2", "x + y == 9", "x % 5 != 0", "x > 1000")
	}
	return g.expression(vars, 1) + " % 3 == 0"
}

func (g *generator) block(vars []string, depth int, inLoop bool) string {
	var text strings.Builder
	for range 1 + g.IntN(3) {
		if g.IntN(6) == 0 {
			first, second := g.name(), g.name()
			fmt.Fprintf(&text, "uint %s = %s, %s = %s;\n", first, g.expression(vars, 1), second, g.expression(vars, 0))
			vars = append(vars[:len(vars):len(vars)], first, second)
		}
		text.WriteString(g.statement(vars, depth, inLoop) + "\n")
	}
	return "{\n" + text.String() + "}"
}

func (g *generator) statement(vars []string, depth int, inLoop bool) string {
	value := g.expression(vars, g.IntN(3))
	if depth == 0 || g.IntN(3) == 0 {
		if g.IntN(4) == 0 {
			jump := "return;"
			if inLoop {
				jump = g.pick("break;", "continue;", "continue;", jump)
			}
			return fmt.Sprintf("if (%s) %s", g.condition(vars), g.pick(jump, "{ out[4 * at + 2] += a; "+jump+" }"))
		}
		return fmt.Sprintf(g.pick("a = MIX(a, %s);", "a += %s, u++;", "b ^= %s;", "out[4 * at] += %s;", "out[4 * at + 1] = %s;", "bump(&b, %s);",
			"scratch[u & 1] += %s;", "s.b[1] -= %s;", "v.y += %s;", "put(out + 4 * at, %s);", "w += in[u & 63]; a += %s;", "u = u * 3 + m; b += %s;"), value)
	}
	i := g.name()
	bound, inner := g.pick("n", "3", "x % 3", "m + 1"), append(vars[:len(vars):len(vars)], i)
	switch g.IntN(8) {
	case 0, 1:
		return fmt.Sprintf("if (%s) %s", g.condition(vars), g.block(vars, depth-1, inLoop))
	case 2:
		return fmt.Sprintf("if (%s) %s else %s", g.condition(vars), g.block(vars, depth-1, inLoop), g.pick(g.block(vars, depth-1, inLoop), "a++;"))
	case 3:
		return fmt.Sprintf("{ uint %s = 0; do %s while (++%[1]s < %[3]s); }", i, g.block(inner, depth-1, true), bound)
	case 4:
		return fmt.Sprintf("switch (%s %% 3) { case 0: a++; break; case 1: %s default: b++; }", value, g.block(vars, depth-1, inLoop))
	case 5:
		return fmt.Sprintf("{ uint %s = 0; while (%[1]s++ < %s) %s }", i, bound, g.block(inner, depth-1, true))
	}
	return fmt.Sprintf("%sfor (uint %s = 0; %[2]s < %s; %[2]s++, b += x) %[4]s", g.pick("", "", "\n#pragma unroll 2\n"), i, bound, g.block(inner, depth-1, true))
}

func (g *generator) kernel() string {
	body := g.block([]string{"a", "b", "u"}, 2, false) + g.statement([]string{"a", "w"}, 2, false) +
		"\nout[4 * at] ^= MIX(MIX(a, b), MIX(u, w)) + scratch[0] + scratch[1] + s.b[1] + v.y;"
	guarded := fmt.Sprintf(g.pick("%s", "if (x >= 21 || y == 5) return;\n%s", "if (x < 22) { if (y > 0) { %s } }", "if (x != 3) { %s } else out[4 * at] = 5;"), body)
	return generatedHelpers + `
__kernel void generated(__global const uint *in, __global uint *out, const uint n, uint m) {
	uint x = ` + g.pick("get_global_id(0) - get_global_offset(0)", "get_group_id(0) * get_local_size(0) + get_local_id(0)") + `, u = n, w = 1;
	const uint y = get_global_id(1) - get_global_offset(1), at = y * get_global_size(0) + x;
	uint a = x, b = m, scratch[2] = {0, 1};
	pair s = {1, {2, 3}};
	uint2 v = (uint2)(4, 5);
	` + guarded + "\n}\n"
}

// pitfalls is a kernel with one branch for each way in which copies must part, which n picks.
const pitfalls = generatedHelpers + `
__kernel void generated(__global const uint *in, __global uint *out, const uint n, uint m) {
	const uint x = get_global_id(0) - get_global_offset(0), y = get_global_id(1) - get_global_offset(1), odd = (x + y) & 1;
	out += 4 * (y * get_global_size(0) + x);
	if (n == 0) { out[0] += 1; if (odd) return; out[1] += 2; }
	else if (n == 1) { put(out, 5); if (odd) for (int k = 0; k < 2; k++) out[0] += k; }
	else if (n == 2) { for (int k = 0; k < 4; k++) { out[k] += 1; if (k == odd) break; } }
	else if (n == 3) { for (int k = 0; k < 4; k++) { if (k == odd) continue; out[k] += 1; if (k == 2) break; } }
	else if (n == 4) { for (int k = 0; k < 4; k++) { if (k == 1 + odd) return; out[k] += 1; } out[3] = 0; }
	else if (n == 5) { uint same = 1; out[0]++; if (odd) same = 2; out[1] = same; }
	else if (n == 6) { uint kept = m, *p = &kept; *p += x; bump(&kept, y); out[0] = kept; }
	else if (n == 7) { m += x; if (odd) return; out[0] = m; }
	else if (n == 8) { if (m) out[0]++; else out[1]++; if (odd) { out[2]++; return; } out[3]++; }
	else { uint count = 0; if (odd && count++) return; for (int k = 0; k < 2; k++) out[k] += count; }
}`

// sums is a kernel whose loops update elements in place. Only in the first three may a variable hold them.
const sums = generatedHelpers + `
__kernel void generated(__global const uint *in, __global uint *out, const uint n, uint m) {
	const uint x = get_global_id(0) - get_global_offset(0), y = get_global_id(1) - get_global_offset(1);
	uint at = 4 * (y * get_global_size(0) + x), moved = at;
	if (n == 0) { for (uint k = 0; k < 3; k++) out[at] += in[k] * x; }
	else if (n == 1) { for (uint k = 0; k < 3; k++) { (out[at]) = MIX(out[at], k); if (x & 1) out[at]++; for (int i = 0; i < 2; i++) out[at] ^= i * y; } }
	else if (n == 2) { for (uint k = 1; k < m; k++) out[at + 0x10000000] += 1; }
	else if (n == 3) { for (uint k = 0; k < 3; k++) { out[at] += k + 1; out[at + 1] += out[at + 1 - m]; } }
	else if (n == 4) { for (uint k = 0; k < 3; k++, at++) out[at] += k + 1; }
	else if (n == 5) { for (uint k = 0; k < 3; k++) { out[moved] += k + 1; bump(&moved, 1); } }
	else if (n == 6) { const uint first = at; for (uint k = 0; k < 3; k++) { out[at] += 1; { uint at = first + 1; out[at] *= 3; } } }
	else if (n == 7) { for (uint k = 0; k < 3; k++) { out[at] += 1; if (k == m) return; } }
	else if (n == 8) { uint k = 0; while (k++ < 3) out[at] += k; }
	else { for (uint k = 0; k < 3; k++) if (m > 5) out[at + 0x10000000] += 1; }
}`

// pitfallCount is the number of branches in each of those kernels.
const pitfallCount = 10
