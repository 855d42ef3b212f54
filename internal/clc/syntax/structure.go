package syntax

import "github.com/tunedb/tunedb/internal/clc/cpp"

// maxFields bounds a structure's members, counting those of unnamed members.
const maxFields = 4096

// structure reads what follows "struct" or "union".
func (p *parser) structure(keyword string) *Type {
	var a attributes
	if p.attributes(&a); p.cuda {
		return p.class(keyword, a)
	}
	t := &Type{Kind: Struct, Structure: &Structure{Name: keyword}}
	if p.tok.Kind == cpp.Ident {
		tag := keyword + " " + p.next().Text
		if known := p.scope.find(tag).typedef; known != nil && (!p.tok.Is("{") || known.Structure.byName == nil) {
			t = known
		} else {
			t.Structure.Name = tag
			p.declare(tag, symbol{typedef: t})
		}
	}
	if !p.accept("{") {
		return t
	}
	t.Structure.byName = map[string]int{}
	var members []declarator
	for !p.accept("}") {
		s := p.specifiers()
		for more := true; more; more = p.accept(",") {
			d := p.declarator(s.typ)
			d.aligned = max(d.aligned, s.aligned)
			if p.accept(":") {
				p.constant()
			}
			inner := d.typ
			for inner.Kind == Array {
				inner = inner.Elem
			}
			if inner.Kind == Struct && inner.Structure.align == 0 {
				cpp.Fail(p.tok.Pos, "member %.40q has an incomplete type", d.name)
			}
			members = append(members, d)
		}
		if !p.tok.Is("}") {
			p.expect(";")
		}
	}
	p.attributes(&a)
	p.layOut(t.Structure, members, a, keyword == "union")
	return t
}

func (p *parser) layOut(r *Structure, members []declarator, a attributes, union bool) {
	roundUp := func(n, step int64) int64 { return (n + step - 1) / step * step }
	add := func(f Field) {
		if len(r.Fields) == maxFields {
			cpp.Fail(p.tok.Pos, "a structure has more than %d members", maxFields)
		}
		r.byName[f.Name] = len(r.Fields)
		r.Fields = append(r.Fields, f)
	}
	r.align = max(a.aligned, 1)
	for _, m := range members {
		align := max(m.typ.align(), m.aligned)
		if a.packed || m.packed {
			align = max(1, m.aligned)
		}
		var offset int64
		if !union {
			offset = roundUp(r.size, align)
		}
		r.size, r.align = min(max(r.size, offset+m.typ.Size()), maxSize), max(r.align, align)
		if m.name != "" || m.typ.Kind != Struct {
			add(Field{m.name, m.typ, offset})
			continue
		}
		for _, f := range m.typ.Structure.Fields { // the members of an unnamed member are the structure's own
			add(Field{f.Name, f.Type, offset + f.Offset})
		}
	}
	r.size = roundUp(r.size, r.align)
}
