package cpp

import "strings"

// An evaluator computes the condition of an #if.
type evaluator struct {
	p      *preprocessor
	at     Pos
	tokens []Token
	opaque bool // it holds an operator of the driver's, such as __has_feature(x)
}

type integer struct {
	bits     int64
	unsigned bool
	unknown  bool // drivers may differ on it
}

// checked marks what depends on the width of the arithmetic, which is 64 bits
// in some drivers and 128 in others. The product of two values within the bound fits either.
func (x integer) checked() integer {
	const bound = 1 << 31
	x.unknown = x.unknown || x.bits > bound || x.bits < -bound || x.unsigned && x.bits < 0
	return x
}

func (e *evaluator) accept(text string) bool {
	ok := len(e.tokens) > 0 && e.tokens[0].Is(text)
	if ok {
		e.tokens = e.tokens[1:]
	}
	return ok
}

func (e *evaluator) expect(text string) {
	if !e.accept(text) {
		Fail(e.at, "the condition lacks a %q", text)
	}
}

func (e *evaluator) ternary() integer {
	e.p.enter(e.at)
	defer e.p.leave()
	test := e.binary(1)
	if !e.accept("?") {
		return test
	}
	yes := e.ternary()
	e.expect(":")
	no := e.ternary()
	result := integer{yes.bits, yes.unsigned || no.unsigned, test.unknown || yes.unknown || no.unknown}
	if test.bits == 0 {
		result.bits = no.bits
	}
	return result.checked()
}

func (e *evaluator) binary(lowest int) integer {
	x := e.unary()
	for len(e.tokens) > 0 {
		op := BinaryOp(e.tokens[0].Text)
		if op.Precedence() < lowest {
			break
		}
		e.tokens = e.tokens[1:]
		x = apply(op, x, e.binary(op.Precedence()+1))
	}
	return x
}

func apply(op Op, x, y integer) integer {
	shift := op == Shl || op == Shr
	unsigned := x.unsigned || y.unsigned && !shift
	unknown := x.unknown || y.unknown
	decides := func(z integer) bool { return !z.unknown && (z.bits != 0) == (op == OrOr) }
	switch {
	case op == AndAnd || op == OrOr:
		unknown = unknown && !decides(x) && !decides(y)
	case shift && (y.bits < 0 || y.bits > 31), unsigned && min(x.bits, y.bits) < 0 && !op.IsTest():
		unknown = true
	}
	return integer{op.Apply(x.bits, y.bits, unsigned), unsigned && !op.IsTest(), unknown}.checked()
}

func (e *evaluator) unary() integer {
	e.p.enter(e.at)
	defer e.p.leave()
	if len(e.tokens) == 0 {
		Fail(e.at, "the condition is incomplete")
	}
	t := e.tokens[0]
	e.tokens = e.tokens[1:]
	switch t.Text {
	case "(":
		x := e.ternary()
		e.expect(")")
		return x
	case "+":
		return e.unary()
	case "-":
		x := e.unary()
		return integer{-x.bits, x.unsigned, x.unknown}.checked()
	case "~":
		x := e.unary()
		return integer{^x.bits, x.unsigned, x.unknown}.checked()
	case "!":
		x := e.unary()
		return integer{bits: Eq.Apply(x.bits, 0, false), unknown: x.unknown}
	}
	bits, suffix, ok := t.Integer()
	if !ok && t.Kind != Ident {
		Fail(e.at, "the condition holds %.40q, which is not an integer", t.Text)
	}
	if e.accept("(") { // a driver's own operator counts as absent, unless every driver is being read
		e.opaque = true
		for len(e.tokens) > 0 && !e.accept(")") {
			e.tokens = e.tokens[1:]
		}
	}
	unknown := t.Kind == Ident || t.mark == varying || t.Kind == Char && len(t.Text) != len("'a'")
	return integer{bits, strings.Contains(suffix, "u") || bits < 0 && t.Kind == Number, unknown}.checked()
}
