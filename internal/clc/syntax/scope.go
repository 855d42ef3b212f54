package syntax

import "slices"

// maxImports bounds the namespaces and base classes that one scope takes names from.
const maxImports = 64

// A symbol is what a name stands for. In OpenCL C it is one of the first four.
type symbol struct {
	variable *Var
	function *Function
	typedef  *Type
	constant *Expr

	field     bool       // of the object whose method is being parsed
	members   *scope     // of a namespace or an enumeration
	template  *template  // of a class, an alias or a variable
	overloads *overloads // functions and their templates
}

// A scope holds the names of a block, a class, a namespace or the file.
type scope struct {
	outer   *scope
	names   map[string]symbol // in OpenCL C, tags have the prefix "struct "
	imports []*scope
	class   *class // whose members these are
	binds   bool   // the names are the parameters of a template
}

func (s *scope) declare(name string, meaning symbol) {
	if s.names == nil {
		s.names = map[string]symbol{}
	}
	s.names[name] = meaning
}

// member looks a name up in s and what it imports, and not around it.
func (s *scope) member(name string) symbol {
	meaning, found := s.names[name]
	for i := 0; !found && i < len(s.imports); i++ {
		meaning, found = s.imports[i].names[name]
	}
	return meaning
}

// find looks a name up from the inside outwards.
func (s *scope) find(name string) symbol {
	for ; s != nil; s = s.outer {
		if meaning := s.member(name); meaning != (symbol{}) {
			return meaning
		}
	}
	return symbol{}
}

// importAll makes the names of another scope visible.
func (s *scope) importAll(other *scope) {
	for _, from := range append([]*scope{other}, other.imports...) {
		if len(s.imports) < maxImports && !slices.Contains(s.imports, from) {
			s.imports = append(s.imports, from)
		}
	}
}

func (p *parser) openScope() { p.scope = &scope{outer: p.scope} }

func (p *parser) closeScope() { p.scope = p.scope.outer }

func (p *parser) declare(name string, meaning symbol) { p.scope.declare(name, meaning) }
