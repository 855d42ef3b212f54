package instrument

import (
	"fmt"
	"math/bits"
	"slices"
	"strings"

	"github.com/tunedb/tunedb/internal/clc/syntax"
)

// An access is a read or write of shared memory that is about to be wrapped.
type access struct {
	kind     Kind
	whole    *syntax.Expr // for the site's line and text
	path     *syntax.Expr // the object or pointer
	space    syntax.Space
	buffers  bufferSet
	skip     int64 // bytes from the pointer to the access
	bytes    int64
	hasHoles bool
}

// check returns the text that goes before and after a pointer, to give the
// pointer that is safe to use. It returns false if the access is not followed.
func (r *rewriter) check(a access, pointerType string) (before, after string, ok bool) {
	possible := r.targets.spaces[a.space]
	switch {
	case a.space == syntax.Private || possible == 0 || a.buffers == foreign:
		return "", "", false
	case a.skip+a.bytes > maxAccessBytes:
		r.gap(a.whole.Token, "an access of more than %d bytes", maxAccessBytes)
		return "", "", false
	case a.buffers&possible != 0:
		possible &= a.buffers
	}
	origin := "0"
	if bits.OnesCount64(uint64(possible)) > 1 {
		origin = originOf(a.path)
	}
	if a.space != syntax.Local {
		possible |= a.buffers & foreign
	}
	r.widest = max(r.widest, a.skip+a.bytes)
	if a.kind != Load && !r.inRegion(a.whole.Token) {
		r.hideWrites(possible)
	}
	site := r.addSite(Site{Kind: a.kind, Space: a.space.String(), Bytes: int(a.bytes), HasHoles: a.hasHoles}, a.whole.Token, a.whole.Span)
	before = fmt.Sprintf("((__typeof__(%s))_tdb_%s(%s, _TDB_%s, %#xUL, %s, ",
		pointerType, a.space, r.probe(site, a.whole.Token), strings.ToUpper(string(a.kind)), uint64(possible), origin)
	return before, fmt.Sprintf(", %d, %d))", a.skip, a.bytes), true
}

// originOf returns the pointer variable from which an address is reckoned, as an
// integer, or "0". It tells buffers apart where a helper serves several.
func originOf(e *syntax.Expr) string {
	changes := false
	syntax.Visitor{Expr: func(x *syntax.Expr) { changes = changes || x.Op == syntax.Step || x.Op == syntax.Assign }}.WalkExpr(e)
	for ; e != nil && e.Op != syntax.Choice && e.Op != syntax.Comma && !changes; e = e.X {
		if e.Type.Kind != syntax.Pointer || e.Op == syntax.AddressOf || e.Op == syntax.Cast || e.Op == syntax.Binary {
			continue
		}
		if e.Op == syntax.VarRef {
			return "(size_t)" + e.Var.Name
		}
		break
	}
	return "0"
}

func bytePointer(space syntax.Space) string { return "(__" + space.String() + " char *)" }

// object instruments a use of a variable, element or member, and reports
// whether that made a site.
func (r *rewriter) object(e *syntax.Expr, kind Kind) bool {
	if r.address(e); e.Type.Kind == syntax.Array || e.Type.Space == syntax.Private {
		return false
	}
	if e.Type.Kind == syntax.Unknown {
		r.gap(e.Token, "an access of the unknown type %s", e.Type)
		return false
	}
	// A vector's component has no address, so the vector's is taken.
	target := e
	for target.Op == syntax.Swizzle || target.Op == syntax.Index && target.X.Type.Kind == syntax.Vector {
		target = target.X
	}
	a := access{kind: kind, whole: e, path: target, space: e.Type.Space, buffers: r.targets.around(target), bytes: target.Type.Size()}
	a.hasHoles = e.Type.Kind == syntax.Struct || e.Type.Size() != a.bytes || e.Type.Width() == 3
	if e.Op == syntax.Swizzle && e.X == target {
		size := target.Type.Elem.Size()
		a.skip = int64(slices.Min(e.Lanes)) * size
		a.bytes = int64(slices.Max(e.Lanes)+1)*size - a.skip
	}
	if target.Op == syntax.Deref && r.tokens[target.Token].Is("->") {
		return r.pointer(a, target.X)
	}
	before, after, ok := r.check(a, "&("+r.bare(target.Span)+")")
	if ok {
		r.wrap(target.Span, "(*"+before+bytePointer(a.space)+"&(", ")"+after+")")
	}
	return ok
}

// pointer instruments an access through the pointer p.
func (r *rewriter) pointer(a access, p *syntax.Expr) bool {
	before, after, ok := r.check(a, "("+r.bare(p.Span)+") + 0")
	if ok {
		r.wrap(p.Span, before+bytePointer(a.space)+"(", ")"+after)
	}
	return ok
}

// through describes an access by a built-in function to what p points at.
func (r *rewriter) through(call, p *syntax.Expr, kind Kind) (a access, ok bool) {
	if !p.Type.Indirect() || p.Type.Elem.Kind == syntax.Unknown {
		r.gap(call.Token, "the accesses of %s", call.Name)
		return a, false
	}
	return access{kind: kind, whole: call, path: p, space: p.Type.Elem.Space, buffers: r.targets.of(p), bytes: p.Type.Elem.Size()}, true
}

func (r *rewriter) atomicAccess(call *syntax.Expr) {
	if a, ok := r.through(call, call.Args[0], Atomic); ok {
		r.pointer(a, call.Args[0])
	}
}

// vectorAccess turns vload4(offset, p) into vload4(0, checked(offset*16 + p)).
func (r *rewriter) vectorAccess(call *syntax.Expr, kind Kind, offset, p *syntax.Expr) {
	a, ok := r.through(call, p, kind)
	if !ok {
		return
	}
	width, pitch := syntax.VectorAccess(call.Name)
	pitch, a.bytes = pitch*a.bytes, width*a.bytes
	if before, after, ok := r.check(a, "("+r.bare(p.Span)+") + 0"); ok {
		r.wrap(offset.Span, "0, "+before+"(size_t)(", fmt.Sprintf(") * %d", pitch))
		r.instead[r.find(",", p.First-1, -1)] = "+"
		r.wrap(p.Span, bytePointer(a.space)+"(", ")"+after)
	}
}
