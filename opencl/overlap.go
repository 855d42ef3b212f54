package opencl

const (
	memType       = 0x1100
	memFlags      = 0x1101
	memSize       = 0x1102
	memHostPtr    = 0x1103
	memAssociated = 0x1107
	memOffset     = 0x1108

	memObjectBuffer = 0x10F0
)

// A region is where the bytes of a buffer or an image lie.
type region struct {
	space        uintptr // the handle of the outermost object, or zero for the host's memory
	start, bytes uintptr
}

func regionOf(handle uintptr) (region, error) {
	q := queryOf(clGetMemObjectInfo, handle)
	r := region{space: handle, bytes: scalar[uintptr](&q, memSize)}
	for parent := scalar[uintptr](&q, memAssociated); parent != 0 && parent != r.space; parent = scalar[uintptr](&q, memAssociated) {
		isImage := scalar[uint32](&q, memType) != memObjectBuffer
		r.space, r.start, q.objects[0] = parent, r.start+scalar[uintptr](&q, memOffset), parent
		if isImage { // its rows may lie apart, so it stands for all of the object that it was made from
			r.bytes = scalar[uintptr](&q, memSize)
		}
	}
	if scalar[uint64](&q, memFlags)&memUseHostPtr != 0 {
		r.space, r.start = 0, r.start+scalar[uintptr](&q, memHostPtr)
	}
	return r, q.err
}

// Overlap reports whether two cl_mem objects may share memory: as one object, as
// parts of one, or over the same memory of the host. If the driver cannot tell, they may.
func Overlap(a, b uintptr) bool {
	first, firstErr := regionOf(a)
	second, secondErr := regionOf(b)
	return firstErr != nil || secondErr != nil ||
		first.space == second.space && first.start < second.start+second.bytes && second.start < first.start+first.bytes
}
