package sizenet

// The network's shape. Changing any of it changes the stored format.
const (
	// Rank is how many numbers describe the shape of a size.
	Rank = 24
	// Hidden is the width of the layer that joins kernel and grid.
	Hidden = 64
	// NumWeights is the length of [Weights].
	NumWeights = Rank + NumWaste
	// CodeLen is the length of what the kernel layers give: a bias and a gain for
	// each hidden unit, and the weights that hold on every grid.
	CodeLen = 2*Hidden + NumWeights
)

// Weights say what each number of a size's shape, and then each kind of waste,
// adds to the log of the time of one kernel on one grid.
type Weights [NumWeights]float32

// A Shape is a size's terms, through a network's table.
type Shape [Rank]float32

// A Layer is a matrix with one row for each input, and a last row of biases.
type Layer struct {
	In, Out int
	Values  []float32
}

// Row returns the values that input i is multiplied by; row In is the biases.
func (l *Layer) Row(i int) []float32 { return l.Values[i*l.Out:][:l.Out] }

// AddTo adds the layer's output to out.
func (l *Layer) AddTo(out, in []float32) {
	// Four rows at a time quarter the loads and stores, and rectified inputs are often zero.
	var rows [4][]float32
	var by [4]float32
	rows[0], by[0] = l.Row(l.In), 1
	n := 1
	for i, value := range in[:l.In] {
		if value == 0 {
			continue
		}
		rows[n], by[n] = l.Row(i), value
		if n++; n == len(rows) {
			a, b, c, d := rows[0][:len(out)], rows[1][:len(out)], rows[2][:len(out)], rows[3][:len(out)]
			p, q, r, s := by[0], by[1], by[2], by[3]
			for j := range out {
				out[j] += (p*a[j] + q*b[j]) + (r*c[j] + s*d[j])
			}
			n = 0
		}
	}
	for i := range n {
		AddScaled(out, by[i], rows[i])
	}
}

// AddScaled adds by times values to out.
func AddScaled(out []float32, by float32, values []float32) {
	for j, value := range values[:len(out)] {
		out[j] += by * value
	}
}

// Rectify sets negative values to zero.
func Rectify(values []float32) {
	for i, value := range values {
		values[i] = max(value, 0)
	}
}

// A Network predicts for one class of device.
type Network struct {
	Inputs []Input
	Kernel []Layer // from the inputs to a code, rectified between layers
	Grid   Layer   // from the grid's inputs to the hidden units
	Join   Layer   // from the hidden units to weights
	Table  Layer   // from a size's terms to its shape; its biases are unused
	Errors []Errors
	// Examples are the places of some kernels of the corpus, and every other lies within Reach of one.
	Examples [][]float32
	Reach    float32
}

// Scale returns the network's inputs from what [Describe] gave.
func (n *Network) Scale(inputs map[string]float64) []float32 {
	scaled := make([]float32, len(n.Inputs))
	for i := range n.Inputs {
		scaled[i] = n.Inputs[i].Scaled(inputs[n.Inputs[i].Name])
	}
	return scaled
}

// Code returns all that the network needs of a kernel, from what [Describe] gave.
func (n *Network) Code(inputs map[string]float64) []float32 {
	values := n.Scale(inputs)
	for i := range n.Kernel {
		if i > 0 {
			Rectify(values)
		}
		next := make([]float32, n.Kernel[i].Out)
		n.Kernel[i].AddTo(next, values)
		values = next
	}
	return values
}

// Weigh returns the weights of a kernel on a grid.
func (n *Network) Weigh(code []float32, grid *[NumGridInputs]float32) Weights {
	hidden := [Hidden]float32(code)
	n.Grid.AddTo(hidden[:], grid[:])
	for i, gain := range code[Hidden : 2*Hidden] {
		hidden[i] = max(hidden[i], 0) * (1 + gain)
	}
	weights := Weights(code[2*Hidden:])
	n.Join.AddTo(weights[:], hidden[:])
	return weights
}

// ShapeOf returns the shape of a size with the given terms.
func (n *Network) ShapeOf(terms []Term) (shape Shape) {
	for _, term := range terms {
		AddScaled(shape[:], term.Value, n.Table.Row(term.Index))
	}
	return shape
}

// Dot returns the log of a size's time, up to a constant.
func (w *Weights) Dot(shape *Shape, waste *Waste) float32 {
	var a, b, c, d float32
	for i := 0; i <= Rank-4; i += 4 {
		a, b, c, d = a+w[i]*shape[i], b+w[i+1]*shape[i+1], c+w[i+2]*shape[i+2], d+w[i+3]*shape[i+3]
	}
	return (a + w[Rank]*waste[0]) + (b + w[Rank+1]*waste[1]) + (c + w[Rank+2]*waste[2]) + (d + w[Rank+3]*waste[3]) + w[Rank+4]*waste[4]
}
