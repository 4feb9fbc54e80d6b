package main

// void c_outer(void);
// void c_start_thread(void);
import "C"

func init() {
	workloads["cgo"] = callC
	workloads["thread"] = startThread
}

//go:noinline
func callC() {
	C.c_outer()
}

//go:noinline
func startThread() {
	C.c_start_thread()
}

//export calledBack
func calledBack() {
	for i := 0; i < 100000; i++ {
		sink += i
	}
}
