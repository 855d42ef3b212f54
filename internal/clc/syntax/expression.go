package syntax

import (
	"strings"

	"github.com/tunedb/tunedb/internal/clc/cpp"
)

// finish ends an expression of the source at the last token read.
func (p *parser) finish(e *Expr) *Expr {
	if p.seal(e); p.cuda {
		return p.lower(e)
	}
	return e
}

// seal sets the end and the height of e.
func (p *parser) seal(e *Expr) *Expr {
	e.Last = p.last
	for _, operands := range [][]*Expr{{e.X, e.Y, e.Z}, e.Args} {
		for _, x := range operands {
			if x != nil {
				e.height = max(e.height, x.height+1)
			}
		}
	}
	if e.height > maxHeight {
		cpp.Fail(p.tok.Pos, "an expression nests more than %d deep", maxHeight)
	}
	return e
}

// after begins an expression whose first operand is x, at the operator just read.
func (p *parser) after(op Op, x *Expr) *Expr {
	return &Expr{Op: op, X: x, Span: Span{First: x.First}, Token: p.last}
}

func (p *parser) expression() *Expr {
	x := p.assignment()
	for p.accept(",") {
		e := p.after(Comma, x)
		e.Y = p.assignment()
		e.Type = e.Y.Type.decayed()
		x = p.finish(e)
	}
	return x
}

func (p *parser) assignment() *Expr {
	x := p.conditional()
	operator, ok := strings.CutSuffix(p.tok.Text, "=")
	if !ok || p.tok.Kind != cpp.Punct || p.inAngles {
		return x
	}
	p.enter()
	defer p.leave()
	p.next()
	e := p.after(Assign, x)
	if e.Binary, e.Type = cpp.BinaryOp(operator), x.Type.decayed(); p.cuda && p.tok.Is("{") {
		e.Y = p.constructed(e.Type)
	} else {
		e.Y = p.assignment()
	}
	return p.finish(e)
}

func (p *parser) conditional() *Expr {
	x := p.binary(1)
	if !p.accept("?") {
		return x
	}
	p.enter()
	defer p.leave()
	e := p.after(Choice, x)
	e.Y = p.expression()
	p.expect(":")
	if p.cuda {
		e.Z = p.assignment()
	} else {
		e.Z = p.conditional()
	}
	e.Type = Common(e.Y.Type, e.Z.Type)
	if e.Type.Kind == Unknown {
		e.Type = e.Y.Type.decayed()
	} else if x.Type.Kind == Vector && e.Type.Kind != Vector {
		e.Type = VectorOf(e.Type, x.Type.Len)
	}
	return p.finish(e)
}

func (p *parser) binary(lowest int) *Expr {
	x := p.unary()
	for p.tok.Kind == cpp.Punct {
		op := cpp.BinaryOp(p.tok.Text)
		if op.Precedence() < lowest || p.inAngles && (op == cpp.Gt || op == cpp.Shr) {
			break
		}
		p.next()
		e := p.after(Binary, x)
		e.Binary, e.Y = op, p.binary(op.Precedence()+1)
		e.Type = binaryResult(op, x.Type, e.Y.Type)
		x = p.finish(e)
	}
	return x
}

func binaryResult(op cpp.Op, x, y *Type) *Type {
	switch {
	case op.IsTest():
		return truthOf(Common(x, y))
	case x.Indirect() && y.Indirect():
		return LongType
	case op == cpp.Shl || op == cpp.Shr:
		return Common(x, IntType)
	}
	return Common(x, y)
}

func isOperatorWord(text string) bool {
	switch text {
	case "sizeof", "vec_step", "__alignof__", "__alignof", "_Alignof":
		return true
	}
	return false
}

func (p *parser) unary() *Expr {
	p.enter()
	defer p.leave()
	switch p.tok.Text {
	case "+", "-", "~", "!", "*", "&", "++", "--":
		return p.prefix()
	case "(":
		if p.beginsTypeOperand(p.ahead()) {
			return p.cast()
		}
	}
	if !isOperatorWord(p.tok.Text) {
		return p.postfix(p.primary())
	}
	e := &Expr{Op: IntLit, Type: UlongType, Span: Span{First: p.at}, Token: p.at}
	switch word, t := p.next().Text, p.typeOperand(); word {
	case "sizeof":
		e.Int = t.Size()
	case "vec_step":
		e.Int, e.Type = t.Size()/max(t.Scalar().Size(), 1), IntType
	default:
		e.Int = t.align()
	}
	return p.finish(e)
}

func (p *parser) prefix() *Expr {
	e := &Expr{Span: Span{First: p.at}, Token: p.at}
	operator := p.next().Text
	e.X = p.unary()
	switch e.Type = Common(e.X.Type, IntType); operator {
	case "+":
		e.Op = Cast
	case "-":
		e.Op = Neg
	case "~":
		e.Op = Complement
	case "!":
		e.Op, e.Type = Not, truthOf(e.X.Type)
	case "*":
		e.Op, e.Type = Deref, pointee(e.X.Type)
	case "&":
		e.Op, e.Type = AddressOf, PointerTo(e.X.Type)
	default:
		e.Op, e.Binary, e.Type = Step, cpp.BinaryOp(operator[:1]), e.X.Type.decayed()
	}
	return p.finish(e)
}

func pointee(t *Type) *Type {
	if t.Indirect() {
		return t.Elem
	}
	return UnknownType
}

// cast reads a cast, a vector literal or a compound literal.
func (p *parser) cast() *Expr {
	e := &Expr{Op: Cast, Span: Span{First: p.at}, Token: p.at}
	p.next()
	t := p.typeName()
	p.expect(")")
	switch e.Type = t.decayed(); {
	case p.cuda && !p.tok.Is("{"):
		return p.castTo(t, p.unary())
	case p.tok.Is("{"):
		literal := p.initializer(t)
		literal.First = e.First
		return p.postfix(literal)
	case t.Kind == Vector && p.tok.Is("(") && !p.beginsType(p.ahead()):
		p.next()
		e.Op, e.Args = Compose, p.arguments()
		return p.postfix(p.finish(e))
	}
	e.X = p.unary()
	return p.finish(e)
}

func (p *parser) arguments() []*Expr { return p.argumentsUntil(")") }

func (p *parser) argumentsUntil(end string) (args []*Expr) {
	defer p.setInAngles(false)()
	for more := !p.tok.Is(end); more; more = p.accept(",") {
		args = append(args, p.assignment())
	}
	p.expect(end)
	return args
}

func (p *parser) postfix(x *Expr) *Expr {
	for {
		var e *Expr
		switch {
		case p.accept("["):
			e = p.after(Index, x)
			e.Y = p.expression()
			p.expect("]")
			if e.Y.Type.Indirect() {
				e.X, e.Y = e.Y, e.X
			}
			if e.Type = pointee(e.X.Type); e.X.Type.Kind == Vector {
				e.Type = e.X.Type.Elem.with(e.X.Type.qualifiers())
			}
		case p.accept("->"):
			deref := p.after(Deref, x)
			deref.Type = pointee(x.Type)
			x = p.member(p.finish(deref))
			continue
		case p.accept("."):
			x = p.member(x)
			continue
		case p.cuda && x.Type.Kind == Struct && p.accept("("):
			x = p.callMethod(x, "operator(", nil)
			continue
		case p.accept("++") || p.accept("--"):
			e = p.after(Step, x)
			e.Binary, e.Postfix, e.Type = cpp.BinaryOp(p.tokens[p.last].Text[:1]), true, x.Type.decayed()
		default:
			return x
		}
		x = p.finish(e)
	}
}

// member reads what follows "." or "->".
func (p *parser) member(x *Expr) *Expr {
	if p.cuda {
		return p.cudaMember(x)
	}
	return p.field(p.after(Member, x), p.name())
}

// field completes e as a field of a structure, or as components of a vector.
func (p *parser) field(e *Expr, name string) *Expr {
	e.Name, e.Type = name, UnknownType
	switch t := e.X.Type; t.Kind {
	case Vector:
		if e.Op, e.Lanes = Swizzle, swizzle(e.Name, t.Len); e.Lanes == nil {
			cpp.Fail(p.tok.Pos, "%s has no component %.40q", t, e.Name)
		}
		e.Type = VectorOf(t.Elem, int64(len(e.Lanes))).with(t.qualifiers())
	case Struct:
		i, ok := t.Structure.byName[e.Name]
		if !ok {
			cpp.Fail(p.tok.Pos, "%.40s has no member %.40q", t, e.Name)
		}
		e.Int, e.Type = t.Structure.Fields[i].Offset, t.Structure.Fields[i].Type.with(t.qualifiers())
	}
	return p.seal(e)
}

// swizzle returns the components that name selects from n, or nil.
func swizzle(name string, n int64) (lanes []uint8) {
	half := uint8(n+1) / 2
	run := func(first, step uint8) []uint8 {
		for i := range half {
			lanes = append(lanes, first+i*step)
		}
		return lanes
	}
	alphabet := "xyzw"
	switch {
	case name == "lo":
		return run(0, 1)
	case name == "hi":
		return run(half, 1)
	case name == "even":
		return run(0, 2)
	case name == "odd":
		return run(1, 2)
	case name[0] == 's' || name[0] == 'S':
		name, alphabet = strings.ToLower(name[1:]), "0123456789abcdef"
	case strings.Trim(name, "rgba") == "":
		alphabet = "rgba"
	}
	for i := range len(name) {
		lane := strings.IndexByte(alphabet, name[i])
		if lane < 0 || int64(lane) >= n || i >= 16 {
			return nil
		}
		lanes = append(lanes, uint8(lane))
	}
	return lanes
}
