package layer

import (
	"strconv"
	"strings"
	"testing"
)

func TestFurtherPlansAreSummedApartFromFurtherSizes(t *testing.T) {
	entry := Entry{Kernel: "blur", Device: "gpu", Launches: 2, of: &kernel{site: &site{siteKey: siteKey{program: &program{}}}}}
	var gains Gains
	for i := range maxPerKernel + 4 {
		gains.Tuned = append(gains.Tuned, Gain{Entry: entry, Dataset: strconv.Itoa(100 + i), optimized: i != maxPerKernel+1})
	}
	var text strings.Builder
	if err := gains.WriteText(&text); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{
		"tunedb: optimized blur over other sizes on gpu, 6 launches\n",
		"tunedb: tuned blur over other sizes on gpu, 2 launches, 0 resized\n",
	} {
		if !strings.Contains(text.String(), want) {
			t.Errorf("no line %q in:\n%s", want, &text)
		}
	}
}
