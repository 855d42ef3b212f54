// Package layer holds the OpenCL layer behind "tunedb run" and "tunedb profile".
// It exports nothing: the layer is the C in src, which "make layer" builds, and
// the tests here drive it with real programs. Its other half, which makes every
// decision, is tools/internal/layer.
//
// A call enters through layer.c or preload.c and reaches one of the hooks that
// hooks.h lists. From the top down, each file uses only those after it:
//
//   - launch.c, transfer.c and wait.c hook the commands and the waits for them.
//   - kernel.c and program.c know the program's kernel and program objects.
//   - notice.c reads tunedb's decisions into scenario.c, which gives each launch
//     its size, and site.c, which knows a kernel by its program and name.
//   - pending.c collects event times; queue.c, device.c and argument.c know what they are named after.
//   - wire.c and socket.c ask tunedb and wait, and mail.c tells it without waiting.
//   - lock.c and table.c serve all the others.
package layer
