package engine

import (
	"bytes"
	"math/rand/v2"
	"testing"
)

func TestCopyBytesIsACopy(t *testing.T) {
	from := make([]byte, 9*copyPiece)
	_, _ = rand.NewChaCha8([32]byte{}).Read(from)
	lengths := []int{0, 1, 3 * copyPiece, 3*copyPiece + 1, 4 * copyPiece, 7*copyPiece - 1, len(from)}
	for _, room := range lengths {
		for _, n := range lengths {
			got, want := make([]byte, len(from)), make([]byte, len(from))
			CopyBytes(got[:room], from[:n])
			if copy(want[:room], from[:n]); !bytes.Equal(got, want) {
				t.Errorf("%d bytes into room for %d differ from a plain copy", n, room)
			}
		}
	}
}
