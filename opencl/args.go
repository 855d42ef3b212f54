package opencl

import (
	"fmt"
	"reflect"
	"runtime"
	"unsafe"
)

const (
	argAddressSpace  = 0x1196
	argTypeName      = 0x1198
	argTypeQualifier = 0x1199
	argName          = 0x119A

	argTypeConst = 1 << 0
)

// Local is an argument that asks for that many bytes of __local memory in each group.
type Local int

// SetArgs sets all of the kernel's arguments; see [Kernel.SetArg].
func (k *Kernel) SetArgs(values ...any) error {
	if len(values) != k.numArgs {
		return fmt.Errorf("kernel %s takes %d arguments, not %d: %w", k.name, k.numArgs, len(values), InvalidKernelArgs)
	}
	for i, value := range values {
		if err := k.SetArg(i, value); err != nil {
			return err
		}
	}
	return nil
}

// SetArg sets one argument to a [Memory], a [*Sampler], a [Local], nil for a null
// pointer, a number of a fixed size, an array or a struct of those, or the raw bytes of
// a value. A Go int is refused, since it has no fixed size.
//
// Putting a number into an interface may allocate; [SetScalar] never does.
func (k *Kernel) SetArg(index int, value any) error {
	switch v := value.(type) {
	case Memory:
		return SetScalar(k, index, v.Handle())
	case *Sampler:
		return SetScalar(k, index, v.handle)
	case Local:
		return k.SetLocal(index, int(v))
	case nil:
		return SetScalar(k, index, uintptr(0))
	case int32:
		return SetScalar(k, index, v)
	case uint32:
		return SetScalar(k, index, v)
	case float32:
		return SetScalar(k, index, v)
	case []byte:
		return k.setBytes(index, v)
	}
	v := reflect.ValueOf(value)
	if v.Kind() == reflect.Int || v.Kind() == reflect.Uint || !isPlain(v.Type()) {
		return fmt.Errorf("argument %d of kernel %s: a Go %T has no OpenCL type; use a buffer or a sized number such as int32", index, k.name, value)
	}
	addressable := reflect.New(v.Type())
	addressable.Elem().Set(v)
	return k.setBytes(index, unsafe.Slice((*byte)(addressable.UnsafePointer()), v.Type().Size()))
}

// SetScalar sets an argument to a value that holds no pointers, without allocating.
func SetScalar[T any](k *Kernel, index int, value T) error {
	return k.setBytes(index, unsafe.Slice((*byte)(unsafe.Pointer(&value)), unsafe.Sizeof(value)))
}

// SetLocal gives a __local argument that many bytes in each group.
func (k *Kernel) SetLocal(index, bytes int) error {
	f := newFrame()
	defer f.free()
	err := f.call(clSetKernelArg, k.handle, uintptr(index), uintptr(max(bytes, 0)), 0)
	if err == nil && uint(index) < uint(len(k.values)) {
		k.values[index] = argValue{bytes: k.values[index].bytes[:0], localBytes: bytes}
	}
	return k.argError(index, err)
}

func (k *Kernel) setBytes(index int, value []byte) error {
	f := newFrame()
	defer f.free()
	room := unsafe.Slice((*byte)(unsafe.Pointer(&f.value)), unsafe.Sizeof(f.value))
	if len(value) > len(room) {
		room = onHeap(make([]byte, len(value)))
	}
	defer runtime.KeepAlive(room)
	err := f.call(clSetKernelArg, k.handle, uintptr(index), uintptr(copy(room, value)), address(&room[0]))
	if err == nil && uint(index) < uint(len(k.values)) {
		k.values[index] = argValue{bytes: append(k.values[index].bytes[:0], value...)}
	}
	return k.argError(index, err)
}

// An argValue is what an argument was set to: bytes, or an amount of local memory.
type argValue struct {
	bytes      []byte
	localBytes int
}

// numberBytes is the size of the largest number, and of a handle.
const numberBytes = 8

// newArgValues has room for a number in each, so that setting one never allocates.
func newArgValues(count int) []argValue {
	values, room := make([]argValue, count), make([]byte, count*numberBytes)
	for i := range values {
		values[i].bytes = room[i*numberBytes:][:0:numberBytes]
	}
	return values
}

// CopyArgs gives the kernel's first arguments the values that another's were
// last set to. All of those must have been set through that Kernel.
func (k *Kernel) CopyArgs(from *Kernel) error {
	for i, value := range from.values {
		var err error
		switch {
		case len(value.bytes) > 0:
			err = k.setBytes(i, value.bytes)
		case value.localBytes > 0:
			err = k.SetLocal(i, value.localBytes)
		default:
			err = from.argError(i, InvalidKernelArgs)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// ArgBytes returns what an argument was last set to through this Kernel. It is
// empty for one that was not set, or is larger than eight bytes. Setting the
// argument again changes it.
func (k *Kernel) ArgBytes(index int) []byte {
	if uint(index) >= uint(len(k.values)) || len(k.values[index].bytes) > numberBytes {
		return nil
	}
	return k.values[index].bytes
}

func (k *Kernel) argError(index int, err error) error {
	if err != nil {
		return fmt.Errorf("argument %d of kernel %s: %w", index, k.name, err)
	}
	return nil
}

// isPlain reports whether values of a type are nothing but numbers.
func isPlain(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Array:
		return isPlain(t.Elem())
	case reflect.Struct:
		for field := range t.Fields() {
			if !isPlain(field.Type) {
				return false
			}
		}
		return true
	}
	return t.Kind() >= reflect.Bool && t.Kind() <= reflect.Complex128
}

// An ArgInfo describes one of a kernel's parameters.
type ArgInfo struct {
	Name  string
	Type  string // as declared, such as "float*" or "real_t"
	Space string // "global", "local", "constant" or "private"
	Const bool   // what it points to is const
}

var addressSpaces = map[uint32]string{0x119B: "global", 0x119C: "local", 0x119D: "constant", 0x119E: "private"}

// NumArgs returns the number of the kernel's parameters.
func (k *Kernel) NumArgs() int { return k.numArgs }

// Args describes the kernel's parameters. Unless the program was built from
// source with -cl-kernel-arg-info, a driver may answer [KernelArgInfoNotAvailable].
func (k *Kernel) Args() ([]ArgInfo, error) {
	args := make([]ArgInfo, k.numArgs)
	for i := range args {
		q := queryOf(clGetKernelArgInfo, k.handle, uintptr(i))
		args[i] = ArgInfo{
			Name:  q.text(argName),
			Type:  q.text(argTypeName),
			Space: addressSpaces[scalar[uint32](&q, argAddressSpace)],
			Const: scalar[uint64](&q, argTypeQualifier)&argTypeConst != 0,
		}
		if q.err != nil {
			return nil, q.err
		}
	}
	return args, nil
}
