package table

import "github.com/cespare/xxhash/v2"

// A Cursor walks a table in order. It steps over damaged blocks, and Err
// reports the first.
type Cursor struct {
	table *Table
	path  []position // from the root to the current entry
	err   error
}

type position struct {
	block *block
	index int
}

// Seek returns a cursor at the first key that is not below key.
func (t *Table) Seek(key []byte) *Cursor {
	c := &Cursor{table: t, path: make([]position, 1, int(t.root.level)+1)}
	c.path[0] = position{t.root, t.root.search(key)}
	c.descend(key)
	return c
}

// descend moves from the end of the path to the next entry of a leaf.
func (c *Cursor) descend(key []byte) {
	for len(c.path) > 0 {
		at := &c.path[len(c.path)-1]
		if at.index == len(at.block.spans) {
			if c.path = c.path[:len(c.path)-1]; len(c.path) > 0 {
				c.path[len(c.path)-1].index++
			}
			continue
		}
		if at.block.level == 0 {
			return
		}
		child, err := c.table.child(at.block, at.index)
		if err == nil {
			c.path = append(c.path, position{child, child.search(key)})
			continue
		}
		if at.index++; c.err == nil {
			c.err = err
		}
	}
}

// Valid reports whether the cursor is at an entry.
func (c *Cursor) Valid() bool { return len(c.path) > 0 }

// Next moves to the next entry.
func (c *Cursor) Next() {
	c.path[len(c.path)-1].index++
	c.descend(nil)
}

// Key returns the current key.
func (c *Cursor) Key() []byte {
	at := c.path[len(c.path)-1]
	return at.block.key(at.index)
}

// Value returns the current value.
func (c *Cursor) Value() []byte {
	at := c.path[len(c.path)-1]
	return at.block.value(at.index)
}

// Version identifies the table. Tables never change, so neither does the value
// of a key for as long as this stays the same.
func (c *Cursor) Version() uint64 { return xxhash.Sum64String(c.table.name) }

// Err returns the first damage that the cursor stepped over.
func (c *Cursor) Err() error { return c.err }
