package page

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/tunedb/tunedb/tools/internal/inspect"
)

func groupOf(warps [][]int) *inspect.Group {
	var g inspect.Group
	for warp, sites := range warps {
		for _, site := range sites {
			g.Requests = append(g.Requests, inspect.Request{Warp: warp, Site: site})
		}
	}
	return &g
}

func TestStepsFollowTheCode(t *testing.T) {
	for name, c := range map[string]struct {
		warps [][]int
		want  []int
	}{
		"the same path":        {[][]int{{0, 1, 0, 1, 2}, {0, 1, 0, 1, 2}}, []int{0, 1, 0, 1, 2}},
		"else before if":       {[][]int{{0, 2, 3}, {0, 1, 3}}, []int{0, 1, 2, 3}},
		"a longer loop":        {[][]int{{0, 1, 0, 2}, {0, 1, 0, 1, 0, 2}}, []int{0, 1, 0, 1, 0, 2}},
		"a shorter loop":       {[][]int{{0, 1, 0, 1, 0, 2}, {0, 1, 0, 2}}, []int{0, 1, 0, 1, 0, 2}},
		"a branch in the loop": {[][]int{{0, 1, 2, 0, 1, 0, 3}, {0, 1, 0, 1, 2, 0, 3}}, []int{0, 1, 2, 0, 1, 2, 0, 3}},
	} {
		var got []int
		for _, s := range stepsOf(groupOf(c.warps)) {
			got = append(got, s[0].Site)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestStepsKeepEachWarpsRun(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		warps := rapid.SliceOfN(rapid.SliceOf(rapid.IntRange(0, 5)), 1, 5).Draw(t, "warps")
		got := make([][]int, len(warps))
		for _, s := range stepsOf(groupOf(warps)) {
			for i, request := range s {
				if request.Site != s[0].Site || i > 0 && request.Warp <= s[i-1].Warp {
					t.Fatalf("a step mixes sites or repeats a warp")
				}
				got[request.Warp] = append(got[request.Warp], request.Site)
			}
		}
		if !slices.EqualFunc(got, warps, slices.Equal) {
			t.Fatalf("got %v", got)
		}
	})
}
