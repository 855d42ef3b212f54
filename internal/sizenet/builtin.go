package sizenet

import (
	_ "embed" // for the networks
	"sync"
)

//go:generate go run -C ../../tools/sizemodel . fit --out ../../internal/sizenet ../../testdata/corpus

var (
	//go:embed nvidia.bin
	nvidia []byte
	//go:embed pocl.bin
	pocl []byte
	//go:embed cpu-intel.bin
	intelCPU []byte

	builtin = map[string]func() *Network{NVIDIA: lazily(nvidia), PoCL: lazily(pocl), IntelCPU: lazily(intelCPU)}
)

// lazily decodes a network when it is first needed. A test holds that each decodes.
func lazily(data []byte) func() *Network {
	return sync.OnceValue(func() *Network {
		n, _ := DecodeNetwork(data)
		return n
	})
}

// Builtin returns the network for a class of device, or nil if there is none.
func Builtin(class string) *Network {
	if network := builtin[class]; network != nil {
		return network()
	}
	return nil
}

func builtinChecksum() uint32 { return checksumOf(nvidia) ^ checksumOf(pocl) ^ checksumOf(intelCPU) }
