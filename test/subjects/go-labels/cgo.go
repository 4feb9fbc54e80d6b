package main

// // Thread-local data of C's own moves Go's slot from its usual place.
// static __thread volatile char padding[200] __attribute__((aligned(64)));
// static int touch(void) { return padding[1]++; }
import "C"

var _ = C.touch()

// StartGo is what a C program calls when this is a library.
//
//export StartGo
func StartGo() {
	run("traces")
}
