package syntax

import "github.com/tunedb/tunedb/internal/clc/cpp"

func (p *parser) block() *Stmt {
	s := &Stmt{Kind: Block, Span: Span{First: p.at}}
	p.expect("{")
	p.openScope()
	for !p.accept("}") {
		if p.cuda {
			s.List = append(s.List, p.statementOrNote())
		} else {
			s.List = append(s.List, p.statement())
		}
	}
	p.closeScope()
	s.Last = p.last
	return s
}

func (p *parser) statement() *Stmt {
	p.enter()
	defer p.leave()
	if p.cuda {
		p.skipHints()
	} else {
		p.attributes(&attributes{})
	}
	if p.tok.Is("{") {
		return p.block()
	}
	s := &Stmt{Span: Span{First: p.at}}
	switch {
	case p.keywordStatement(s), p.accept(";"):
	case p.tok.Kind == cpp.Ident && p.peek().Is(":"):
		s.Kind, s.Name = Label, p.next().Text
		p.labelled(s)
	case p.beginsType(p.at) || p.tok.Kind == cpp.Ident && p.peek().Kind == cpp.Ident && !isOperatorWord(p.tok.Text) ||
		p.tok.Is("_Static_assert") || p.cuda && p.beginsOtherDeclaration():
		return p.declaration()
	default:
		s.Kind, s.X = Eval, p.expression()
		p.expect(";")
	}
	s.Last = p.last
	return s
}

// keywordStatement reads into s a statement that begins with a keyword.
func (p *parser) keywordStatement(s *Stmt) bool {
	switch {
	case p.accept("if"):
		p.ifChain(s)
	case p.accept("while"):
		s.Kind, s.X, s.Body = Loop, p.parenthesized(), p.statement()
	case p.accept("for"):
		p.forLoop(s)
	case p.accept("do"):
		s.Kind, s.Body = DoLoop, p.statement()
		p.expect("while")
		s.X = p.parenthesized()
		p.expect(";")
	case p.accept("switch"):
		outer := p.swtch
		p.swtch = s
		s.Kind, s.X = Switch, p.parenthesized()
		s.Body = p.statement()
		p.swtch = outer
	case p.tok.Is("case") || p.tok.Is("default"):
		if p.swtch == nil {
			cpp.Fail(p.tok.Pos, "%s outside a switch", p.tok.Text)
		}
		if s.Kind = Case; p.next().Is("case") {
			s.X = p.conditional()
		}
		p.swtch.List = append(p.swtch.List, s)
		p.labelled(s)
	case p.accept("goto"):
		s.Kind, s.Name = Goto, p.name()
		p.expect(";")
	case p.accept("break"):
		s.Kind = Break
		p.expect(";")
	case p.accept("continue"):
		s.Kind = Continue
		p.expect(";")
	case p.accept("return"):
		if s.Kind = Return; p.cuda {
			s.X = p.returned()
		} else if !p.tok.Is(";") {
			s.X = p.expression()
		}
		p.expect(";")
	case p.accept("asm") || p.accept("__asm") || p.accept("__asm__"):
		s.Kind = Asm
		p.qualifiers(&qualifiers{}, &attributes{})
		p.skipParentheses()
		p.expect(";")
	default:
		return false
	}
	return true
}

// ifChain reads an if statement. A chain of "else if" may be longer than other
// nesting may be deep.
func (p *parser) ifChain(s *Stmt) {
	chain := []*Stmt{s}
	for {
		if p.cuda && p.accept("constexpr") {
			p.constantIf(s)
			break
		}
		s.Kind, s.X, s.Body = If, p.parenthesized(), p.statement()
		if !p.accept("else") {
			break
		}
		if !p.tok.Is("if") || len(chain) == maxHeight {
			s.Else = p.statement()
			break
		}
		s.Else = &Stmt{Span: Span{First: p.at}}
		s = s.Else
		chain = append(chain, s)
		p.next()
	}
	for _, link := range chain {
		link.Last = p.last
	}
}

// labelled reads what follows a label. In a run of labels each but the last
// gets an empty body, so that the run does not nest.
func (p *parser) labelled(s *Stmt) {
	p.expect(":")
	inBlock := p.tokens[max(s.First-1, 0)].Text != ")" // else the label is the whole body of a statement
	if !p.tok.Is("}") && (!inBlock || !p.tok.Is("case") && !p.tok.Is("default")) {
		s.Body = p.statement()
	}
}

func (p *parser) forLoop(s *Stmt) {
	p.openScope()
	p.expect("(")
	s.Kind, s.Init = Loop, p.statement()
	if !p.tok.Is(";") {
		s.X = p.expression()
	}
	p.expect(";")
	if !p.tok.Is(")") {
		s.Post = p.expression()
	}
	p.expect(")")
	s.Body = p.statement()
	p.closeScope()
}

func (p *parser) parenthesized() *Expr {
	p.expect("(")
	e := p.expression()
	p.expect(")")
	return e
}
