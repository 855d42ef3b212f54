package sizenet

import (
	"github.com/tunedb/tunedb/internal/tree"
)

// Encode returns the network's stored form.
func (n *Network) Encode() []byte { return encode(n.fields) }

// DecodeNetwork reads what [Network.Encode] wrote.
func DecodeNetwork(data []byte) (*Network, error) {
	n := &Network{}
	if err := decode(data, n.fields); err != nil {
		return nil, err
	}
	return n, nil
}

func (n *Network) fields(c *coder) {
	list(c, &n.Inputs, func(in *Input) {
		c.text(&in.Name)
		c.float(&in.Mean, &in.Spread, &in.Low, &in.High)
		c.require(in.Spread > 0, "an input has no spread")
	})
	width := len(n.Inputs)
	list(c, &n.Kernel, func(l *Layer) {
		l.fields(c, width)
		width = l.Out
	})
	n.Grid.fields(c, NumGridInputs)
	n.Join.fields(c, Hidden)
	n.Table.fields(c, NumTerms)
	c.require(width == CodeLen && n.Grid.Out == Hidden && n.Join.Out == NumWeights && n.Table.Out == Rank, "a layer has the wrong width")
	list(c, &n.Errors, func(e *Errors) {
		word(c, &e.Dims)
		c.flag(&e.Unknown)
		c.floats(e.Toward[:])
		c.float(&e.Bias)
		for i := range e.Factors {
			c.floats(e.Factors[i][:])
		}
	})
	list(c, &n.Examples, func(example *[]float32) {
		c.floatSlice(example)
		c.require(len(*example) == len(n.Inputs), "an example has the wrong length")
	})
	c.float(&n.Reach)
}

func (l *Layer) fields(c *coder, in int) {
	c.floatSlice(&l.Values)
	if c.reading {
		l.In, l.Out = in, len(l.Values)/(in+1)
	}
	c.require(l.Out > 0 && len(l.Values) == (in+1)*l.Out, "a layer has the wrong shape")
}

// EncodeCorrections returns the stored form of corrections to this release's
// built-in model.
func EncodeCorrections(corrections []Correction) []byte {
	base := builtinChecksum()
	return encode(func(c *coder) { correctionFields(c, &base, &corrections) })
}

// DecodeCorrections reads what [EncodeCorrections] wrote, in this release or an
// earlier one. A correction says how a user's devices differ from those of the
// corpus, in terms of sizes and of named features, and so it holds over any fit of
// the networks. The checksum of those that it was fitted over is only informative.
func DecodeCorrections(data []byte) ([]Correction, error) {
	var base uint32
	var corrections []Correction
	if err := decode(data, func(c *coder) { correctionFields(c, &base, &corrections) }); err != nil {
		return nil, err
	}
	return corrections, nil
}

func correctionFields(c *coder, base *uint32, corrections *[]Correction) {
	word(c, base)
	list(c, corrections, func(r *Correction) {
		c.text(&r.Class)
		word(c, &r.Dims)
		c.float(&r.Fade)
		list(c, &r.Inputs, c.text)
		r.Table.fields(c, NumTerms)
		c.require(NumGridInputs+len(r.Inputs) <= MaxInputs && r.Table.Out <= MaxClusters, "it has too many inputs or clusters")
		list(c, &r.Trees, func(t *tree.Tree) {
			list(c, (*[]tree.Node)(t), func(node *tree.Node) {
				word(c, &node.Feature)
				c.float(&node.Threshold)
				word(c, &node.Left)
				word(c, &node.Right)
			})
			if err := t.Validate(NumGridInputs + len(r.Inputs)); err != nil {
				c.require(false, err.Error())
			}
		})
		list(c, &r.Leaves, c.floatSlice)
		if c.require(len(r.Leaves) == len(r.Trees), "its trees and leaves disagree") {
			for i := range r.Leaves {
				c.require(len(r.Leaves[i]) == r.Trees[i].Leaves()*r.Table.Out, "its trees and leaves disagree")
			}
		}
	})
}
