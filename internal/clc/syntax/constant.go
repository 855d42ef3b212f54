package syntax

import "github.com/tunedb/tunedb/internal/clc/cpp"

// constant reads an integer constant expression.
func (p *parser) constant() int64 {
	at := p.tok.Pos
	value, ok := p.constantValue(p.conditional())
	if !ok {
		cpp.Fail(at, "expected a constant; is a -D option missing?")
	}
	return value
}

// constantValue is [Expr.Constant] that also follows CUDA's constexpr functions.
func (p *parser) constantValue(e *Expr) (value int64, ok bool) {
	c := calculator{steps: maxConstantSteps}
	if p.cuda {
		c.parser = p
	}
	value, ok = c.value(e)
	p.spend(maxConstantSteps - c.steps)
	return value, ok
}

// Constant returns the value of an integer expression that needs no running.
func (e *Expr) Constant() (value int64, ok bool) {
	c := calculator{steps: maxConstantSteps}
	return c.value(e)
}

// maxConstantSteps ends constants that are defined by one another, or by themselves.
const maxConstantSteps = 4 * maxHeight

// A calculator works out constant expressions.
type calculator struct {
	steps  int
	parser *parser        // nil where calls are not constant
	locals map[*Var]int64 // of the constexpr function being called
}

func (c *calculator) value(e *Expr) (value int64, ok bool) {
	if c.steps--; e == nil || c.steps < 0 {
		return 0, false
	}
	switch e.Op {
	case IntLit:
		return e.Int, true
	case VarRef:
		if value, ok = c.locals[e.Var]; !ok && e.Type.Kind == Int && (e.Type.Const || e.Type.Space == Constant) {
			return c.value(e.Var.Init)
		}
		return value, ok
	case Call, Assign, Step:
		return c.effect(e)
	case Comma:
		if _, ok = c.value(e.X); ok {
			return c.value(e.Y)
		}
		return 0, false
	case Cast:
		if e.X.Op == FloatLit {
			return int64(e.X.Float), e.Type.Kind == Int
		}
	case Neg, Not, Complement, Binary, Choice:
	default:
		return 0, false
	}
	x, ok := c.value(e.X)
	if !ok || e.Type.Kind != Int {
		return 0, false
	}
	switch e.Op {
	case Neg:
		x = -x
	case Not:
		x = cpp.Eq.Apply(x, 0, false)
	case Complement:
		x = ^x
	case Choice:
		if x != 0 {
			return c.value(e.Y)
		}
		return c.value(e.Z)
	case Binary:
		var y int64
		y, ok = c.value(e.Y)
		x = e.Binary.Apply(x, y, Common(e.X.Type, e.Y.Type).Unsigned)
	}
	return e.Type.Wrap(x), ok
}
