package syntax

// initializer reads the value of an object of type t. A list in braces becomes
// one flat [Compose], whose arguments are cast to the types of their places.
func (p *parser) initializer(t *Type) *Expr {
	if !p.tok.Is("{") {
		return p.assignment()
	}
	list := &Expr{Op: Compose, Type: t, Token: p.at, Span: Span{First: p.at}, Offsets: []int64{}}
	if n := p.braced(list, t, 0); t.Kind == Array && t.Len == 0 {
		list.Type = arrayOf(t.Elem, n)
	}
	return p.finish(list)
}

// part returns the type and offset of the i-th part of t, or nil past the last.
func part(t *Type, i int64) (*Type, int64) {
	switch {
	case t.Kind == Struct && i < int64(len(t.Structure.Fields)):
		return t.Structure.Fields[i].Type, t.Structure.Fields[i].Offset
	case (t.Kind == Array || t.Kind == Vector) && (i < t.Len || t.Len == 0):
		return t.Elem, i * t.Elem.Size()
	case i == 0 && t.Kind != Struct:
		return t, 0
	}
	return nil, 0
}

// braced reads a list for the object of type t at offset, and returns the
// number of parts that it reaches.
func (p *parser) braced(list *Expr, t *Type, offset int64) (parts int64) {
	p.enter()
	defer p.leave()
	p.expect("{")
	for i := int64(0); !p.accept("}"); i++ {
		inner, at := part(t, i)
		for outer, base, first := t, int64(0), true; p.tok.Is(".") || p.tok.Is("["); first = false {
			index := p.designator(outer)
			if first {
				i = index
			}
			inner, at = part(outer, index)
			if inner == nil {
				p.unexpected("a member of the object")
			}
			outer, at = inner, base+at
			base = at
		}
		p.accept("=")
		if inner == nil {
			inner = UnknownType
		}
		p.fill(list, inner, offset+at, nil)
		parts = max(parts, i+1)
		if !p.tok.Is("}") {
			p.expect(",")
		}
	}
	return parts
}

func (p *parser) designator(t *Type) int64 {
	if p.accept("[") {
		index := p.constant()
		p.expect("]")
		return min(max(index, 0), 1<<20)
	}
	p.expect(".")
	if name := p.name(); t.Kind == Struct {
		return int64(t.Structure.byName[name])
	}
	return 0
}

// fill reads the values for one object, whose braces may have been left out.
// Its first value may have been read already.
func (p *parser) fill(list *Expr, t *Type, offset int64, first *Expr) {
	p.enter()
	defer p.leave()
	if first == nil && p.tok.Is("{") {
		p.braced(list, t, offset)
		return
	}
	if first == nil {
		first = p.assignment()
	}
	inner, _ := part(t, 0)
	if t.Kind != Struct && t.Kind != Array || t.Kind == first.Type.Kind || inner == nil {
		cast := &Expr{Op: Cast, Span: first.Span, Token: first.Token, X: first, Type: t.decayed(), height: first.height + 1}
		list.Args, list.Offsets = append(list.Args, cast), append(list.Offsets, offset)
		return
	}
	p.fill(list, inner, offset, first)
	for i := int64(1); p.tok.Is(","); i++ {
		inner, at := part(t, i)
		if next := p.peek(); inner == nil || next.Is("}") || next.Is(".") || next.Is("[") {
			return
		}
		p.next()
		p.fill(list, inner, offset+at, nil)
	}
}
