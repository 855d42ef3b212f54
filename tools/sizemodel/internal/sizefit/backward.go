package sizefit

import (
	"slices"

	"gonum.org/v1/gonum/blas/blas32"

	"github.com/tunedb/tunedb/internal/sizenet"
)

var blas = blas32.Implementation()

// learnKernel adds to the slopes those of one kernel's loss. It follows
// [sizenet.Network.Code] forwards, with noise and dropout, and then backwards.
func (f *fitting) learnKernel(k *Kernel, inputs []float32) {
	values := [][]float32{slices.Clone(inputs)}
	for i := range inputs {
		values[0][i] += f.Noise * float32(f.random.NormFloat64())
	}
	for i := range f.net.Kernel {
		next := make([]float32, f.net.Kernel[i].Out)
		f.net.Kernel[i].AddTo(next, values[i])
		if i < len(f.Widths) {
			for j := range next {
				if next[j] = max(next[j], 0) / (1 - f.Dropout); f.random.Float32() < f.Dropout {
					next[j] = 0
				}
			}
		}
		values = append(values, next)
	}
	slope := make([]float32, sizenet.CodeLen)
	for i := range k.Profiles {
		f.learnProfile(&k.Profiles[i], values[len(values)-1], slope)
	}
	for i := len(f.net.Kernel) - 1; i >= 0; i-- {
		slope = backward(&f.net.Kernel[i], &f.slopes.Kernel[i], values[i], slope, i > 0)
		blas.Sscal(len(slope), 1/(1-f.Dropout), slope, 1)
	}
}

// learnProfile does the same for [sizenet.Network.Weigh] and the dot products,
// and adds the slope by the kernel's code to codeSlope.
func (f *fitting) learnProfile(p *Profile, code, codeSlope []float32) {
	const hidden = sizenet.Hidden
	active := [hidden]float32(code)
	f.net.Grid.AddTo(active[:], p.inputs[:])
	sizenet.Rectify(active[:])
	var gained [hidden]float32
	for i := range gained {
		gained[i] = active[i] * (1 + code[hidden+i])
	}
	weights := sizenet.Weights(code[2*hidden:])
	f.net.Join.AddTo(weights[:], gained[:])

	shapes := make([]*shapeSlope, len(p.Points))
	predicted, slope := make([]float32, len(p.Points)), make([]float32, len(p.Points))
	for i := range p.Points {
		shapes[i] = f.shapeOf(p.Points[i].terms)
		predicted[i] = weights.Dot(&shapes[i].shape, &p.Points[i].waste)
	}
	lossSlope(slope, predicted, p.Points, &f.Options)

	var weightSlope sizenet.Weights
	for i, by := range slope {
		shape := shapes[i]
		for j := range sizenet.Rank {
			weightSlope[j] += by * shape.shape[j]
			shape.slope[j] += by * weights[j]
		}
		sizenet.AddScaled(weightSlope[sizenet.Rank:], by, p.Points[i].waste[:])
	}
	sizenet.AddScaled(codeSlope[2*hidden:], 1, weightSlope[:])
	hiddenSlope := backward(&f.net.Join, &f.slopes.Join, gained[:], weightSlope[:], true)
	for i := range hiddenSlope {
		codeSlope[hidden+i] += hiddenSlope[i] * active[i]
		hiddenSlope[i] *= 1 + code[hidden+i]
		codeSlope[i] += hiddenSlope[i]
	}
	backward(&f.net.Grid, &f.slopes.Grid, p.inputs[:], hiddenSlope, false)
}

// shapeOf works out each size's shape once in a step.
func (f *fitting) shapeOf(terms *[]sizenet.Term) *shapeSlope {
	shape := f.shapes[terms]
	if shape == nil {
		shape = &shapeSlope{shape: f.net.ShapeOf(*terms)}
		f.shapes[terms], f.shapesInStep = shape, append(f.shapesInStep, terms)
	}
	return shape
}

// learnTable ends a step: it passes the slopes by the shapes on to the table.
func (f *fitting) learnTable() {
	for _, terms := range f.shapesInStep {
		for _, term := range *terms {
			sizenet.AddScaled(f.slopes.Table.Row(term.Index), term.Value, f.shapes[terms].slope[:])
		}
	}
	clear(f.shapes)
	f.shapesInStep = f.shapesInStep[:0]
}

// backward adds to slopes those of a layer, given the slope by its output. If
// asked, it returns the slope by its rectified input.
func backward(l, slopes *sizenet.Layer, in, outSlope []float32, further bool) (inSlope []float32) {
	if further {
		inSlope = make([]float32, l.In)
	}
	for i, value := range in {
		if value == 0 {
			continue
		}
		blas.Saxpy(l.Out, value, outSlope, 1, slopes.Row(i), 1)
		if further {
			inSlope[i] = blas.Sdot(l.Out, l.Row(i), 1, outSlope, 1)
		}
	}
	blas.Saxpy(l.Out, 1, outSlope, 1, slopes.Row(l.In), 1)
	return inSlope
}
