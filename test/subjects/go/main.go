// main.main > level1 > level2 > leaf, with middle and inner inlined in level2.
package main

import "runtime"

var sink int

// stepped is set by the linker, for the stepper.
var stepped string

//go:noinline
func leaf(value int) int {
	for i := 0; i < 50; i++ {
		sink += value
	}
	return sink
}

func inner(value int) int {
	return leaf(value) + 1 // calls leaf
}

func middle(value int) int {
	return inner(value) * 3 // calls inner
}

// Without a stack check, the stepper is not led into the scheduler.
//
//go:nosplit
//go:noinline
func level2(value int) int {
	if value&1 == 0 {
		return value
	}
	return middle(value) // calls middle
}

//go:nosplit
//go:noinline
func level1(value int) int {
	var locals [40]int
	locals[value&31] = level2(value)
	return locals[sink&31]
}

// The stepper follows only the main thread, which is where init runs.
func init() {
	if stepped != "" {
		runtime.Breakpoint()
		sink = level1(2) + level1(3)
		runtime.Breakpoint()
	}
}

func main() {
	announce()
	for value := 0; value < 1<<31; value++ {
		sink = level1(value)
	}
}
