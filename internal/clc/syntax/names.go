package syntax

// IsBuiltinType reports whether OpenCL C has a type of that name.
func IsBuiltinType(name string) bool { return builtinType(name) != nil }

// GaveUp reports whether the parser met so many errors that it left the rest of the source unread.
func (p *Program) GaveUp() bool { return len(p.Errors) >= maxErrors }
