package syntax

import (
	"math"
	"strconv"
	"strings"

	"github.com/tunedb/tunedb/internal/clc/cpp"
)

func (p *parser) primary() *Expr {
	first := p.at
	if p.accept("(") {
		defer p.setInAngles(false)()
		var e *Expr
		if p.tok.Is("{") {
			e = p.statementExpression()
		} else {
			e = p.expression()
		}
		p.expect(")")
		e.Span = Span{first, p.last}
		return e
	}
	if p.cuda && (p.tok.Kind == cpp.Ident || p.tok.Is("::") || p.tok.Is("[")) {
		return p.cudaPrimary()
	}
	e := &Expr{Span: Span{First: first}, Token: first}
	switch p.tok.Kind {
	case cpp.Number, cpp.Char:
		p.number(e)
	case cpp.String:
		for p.tok.Kind == cpp.String {
			p.next()
		}
		e.Op, e.Type = Undeclared, PointerTo(CharType.with(qualifiers{space: Constant}))
	case cpp.Ident:
		p.identifier(e)
	default:
		p.unexpected("an expression")
	}
	return p.finish(e)
}

func (p *parser) statementExpression() *Expr {
	if p.function == nil {
		p.unexpected("a constant")
	}
	e := &Expr{Op: Statements, Token: p.at, Type: VoidType, Body: p.block()}
	if n := len(e.Body.List); n > 0 && e.Body.List[n-1].Kind == Eval {
		e.Type = e.Body.List[n-1].X.Type.decayed()
	}
	return e
}

func (p *parser) number(e *Expr) {
	t := p.next()
	if bits, suffix, ok := t.Integer(); ok {
		unsigned, decimal := strings.Contains(suffix, "u"), t.Text[0] != '0'
		switch e.Op, e.Int = IntLit, bits; {
		case t.Kind == cpp.Char:
			e.Type = IntType
		case strings.Contains(suffix, "l") || uint64(bits) > math.MaxUint32 || bits > math.MaxInt32 && decimal && !unsigned:
			e.Type = integer(8, unsigned || bits < 0)
		default:
			e.Type = integer(4, unsigned || bits > math.MaxInt32)
		}
		return
	}
	digits := strings.TrimRight(t.Text, "fFhHlL")
	value, err := strconv.ParseFloat(digits, 64)
	if err != nil && !math.IsInf(value, 0) {
		cpp.Fail(t.Pos, "%.40q is not a number", t.Text)
	}
	switch e.Op, e.Float, e.Type = FloatLit, value, DoubleType; strings.ToLower(t.Text[len(digits):]) {
	case "f":
		e.Type = FloatType
	case "h":
		e.Type = HalfType
	}
}

func (p *parser) identifier(e *Expr) {
	e.Name = p.next().Text
	s := p.scope.find(e.Name)
	if s == (symbol{}) {
		s.constant = builtinConstant(e.Name)
	}
	switch {
	case p.accept("("):
		e.Op, e.Args = Call, p.arguments()
		if e.Func = resolve(s.function, e.Args); e.Func != nil {
			e.Type = e.Func.Result.decayed()
		} else {
			e.Type = builtinResult(e.Name, e.Args)
		}
	case s.variable != nil:
		e.Op, e.Var, e.Type = VarRef, s.variable, s.variable.Type
	case s.constant != nil:
		e.Op, e.Type, e.Int, e.Float = s.constant.Op, s.constant.Type, s.constant.Int, s.constant.Float
	default:
		e.Op, e.Type = Undeclared, UnknownType
	}
}

// resolve picks the overload that most arguments match exactly.
func resolve(f *Function, args []*Expr) *Function {
	if f == nil {
		return nil
	}
	most := -1
	for _, g := range f.Overloads {
		if len(g.Params) != len(args) {
			continue
		}
		matches := 0
		for i, arg := range args {
			if sameType(g.Params[i].Type, arg.Type) {
				matches++
			}
		}
		if matches > most {
			f, most = g, matches
		}
	}
	return f
}
