package entry

import "fmt"

// KernelName returns the kernel's name in the key of a pair or of anything that belongs to one.
func KernelName(key []byte) string {
	r := keyReader{rest: key}
	r.take(1)
	return r.text()
}

// Name says what a key stands for, in words for a user.
func Name(key []byte) string {
	place, _ := ParsePlace(key) // for the kinds that have one
	switch KindOf(key) {
	case KindKernel:
		return "a kernel's source"
	case KindModel, KindModelVersion:
		return fmt.Sprintf("the model %.60q", key[1:])
	case KindPair:
		return fmt.Sprintf("a device of kernel %.60q", KernelName(key))
	case KindPin:
		return fmt.Sprintf("a pin of kernel %.60q", KernelName(key))
	case KindHistory:
		return fmt.Sprintf("a measurement of kernel %.60q on dataset %.60q", KernelName(key), place.Dataset.Name())
	case KindMiss:
		return fmt.Sprintf("a miss of kernel %.60q", KernelName(key))
	}
	return "a note of past folds and transfers"
}

// Portable reports whether a key means anything outside the segment that holds it.
func Portable(key []byte) bool { return KindOf(key) != KindRetired }

// ForgottenKey returns the key of the Register which says, unless it is empty,
// that pulls leave out an origin. With no origin, it is the prefix of all those.
// They lie among what is known of remotes, under the remote whose name is zeros.
func ForgottenKey(origin string) []byte {
	return KindShared.Key(make([]byte, RemoteSize), []byte("o"+origin))
}
