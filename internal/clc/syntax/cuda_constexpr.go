package syntax

// effect works out a call to a constexpr function, or an assignment inside one.
func (c *calculator) effect(e *Expr) (value int64, ok bool) {
	switch {
	case c.parser == nil || e.Type.Kind != Int:
		return 0, false
	case e.Op == Call:
		return c.call(e)
	}
	old, ok := c.locals[e.X.Var]
	if value = 1; ok && e.Op == Assign {
		value, ok = c.value(e.Y)
	}
	if !ok {
		return 0, false
	}
	if e.Binary != 0 {
		value = e.Binary.Apply(old, value, e.Type.Unsigned)
	}
	if c.locals[e.X.Var] = e.Type.Wrap(value); e.Postfix {
		return old, true
	}
	return e.Type.Wrap(value), true
}

func (c *calculator) call(e *Expr) (int64, bool) {
	args := make([]int64, len(e.Args))
	for i, arg := range e.Args {
		var ok bool
		if args[i], ok = c.value(arg); !ok {
			return 0, false
		}
	}
	if e.Func == nil {
		switch {
		case len(args) == 2 && e.Name == "min":
			return min(args[0], args[1]), true
		case len(args) == 2 && e.Name == "max":
			return max(args[0], args[1]), true
		}
		return 0, false
	}
	c.parser.enter()
	defer c.parser.leave()
	if c.parser.parseBody(e.Func); e.Func.Body == nil || len(e.Func.Params) != len(args) {
		return 0, false
	}
	outer := c.locals
	defer func() { c.locals = outer }()
	c.locals = map[*Var]int64{}
	for i, param := range e.Func.Params {
		c.locals[param] = args[i]
	}
	value, returned, ok := c.run(e.Func.Body)
	return value, returned && ok
}

// run executes a statement of a constexpr function.
func (c *calculator) run(s *Stmt) (value int64, returned, ok bool) {
	if c.steps--; s == nil || s.Kind == Empty {
		return 0, false, true
	}
	switch s.Kind {
	case Eval, Return:
		value, ok = c.value(s.X)
		return value, s.Kind == Return, ok
	case Declare:
		ok = true
		for i := 0; ok && i < len(s.Vars); i++ {
			c.locals[s.Vars[i]], ok = c.value(s.Vars[i].Init)
		}
	case Block:
		ok = true
		for i := 0; ok && !returned && i < len(s.List); i++ {
			value, returned, ok = c.run(s.List[i])
		}
	case If:
		if value, ok = c.value(s.X); ok && value != 0 {
			return c.run(s.Body)
		} else if ok {
			return c.run(s.Else)
		}
	case Loop:
		for _, _, ok = c.run(s.Init); ok && !returned; {
			if value, ok = c.value(s.X); !ok || value == 0 {
				break
			}
			if value, returned, ok = c.run(s.Body); ok && !returned && s.Post != nil {
				_, ok = c.value(s.Post)
			}
		}
	}
	return value, returned, ok
}
