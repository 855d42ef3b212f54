package devicecost

import (
	"math"
	"testing"
)

func TestCurve(t *testing.T) {
	c := Curve{Line: Line{Fixed: 10, Each: 1}}
	expect := func(amount, want float64, basis Basis) {
		t.Helper()
		if got, b := c.At(amount); math.Abs(got/want-1) > 0.05 || b != basis {
			t.Errorf("at %v it is %v on basis %d, want %v on %d", amount, got, b, want, basis)
		}
	}
	expect(90, 100, Predicted)

	c.Set(0.1, 1e6, 1) // cold
	expect(0.1, 20.2, Similar)
	c.Set(0.1, 50, Trusted)
	expect(0.1, 50, Measured)
	expect(1e6, 1e6, Similar) // a latency says nothing of the rate

	c.Set(1e4, 3e4, Trusted)
	expect(5e3, 1.5e4, Similar)
	expect(1e6, 3e6, Similar)
}

func TestACurveIsBounded(t *testing.T) {
	c := Curve{Line: Line{Fixed: 1, Each: 1}}
	for i := range 10 * maxPoints {
		amount := float64(1 + i*7919%1000)
		c.Set(amount, 2*amount, Trusted)
	}
	if got, _ := c.At(500.5); len(c.points) > maxPoints || got != 1001 {
		t.Errorf("%d points give %v", len(c.points), got)
	}
}
