// Keeps Go's runtime busy: go-busy WORKLOAD MILLISECONDS [PROFILE].
// Every workload runs under main.main > main.run, or in goroutines of main.worker.
package main

import (
	"os"
	"runtime"
	"runtime/pprof"
	"strconv"
	"syscall"
	"time"
)

type tree struct {
	left, right *tree
	label       []byte
}

var sink int

var workloads = map[string]func(){"mixed": mixed, "callers": callers, "clock": clock, "fault": fault}

//go:noinline
func plant(depth int) *tree {
	if depth == 0 {
		return &tree{label: make([]byte, 40)}
	}
	return &tree{left: plant(depth - 1), right: plant(depth - 1)}
}

//go:noinline
func descend(depth int) int {
	var locals [16]int
	locals[depth&15] = depth
	if depth == 0 {
		return 0
	}
	return descend(depth-1) + locals[sink&15]
}

//go:noinline
func worker(results chan<- *tree) {
	sink += descend(40)
	results <- plant(8)
}

var forest [1024]*tree

// Allocation, collection, new goroutines whose stacks grow, channels and timers.
//
//go:noinline
func mixed() {
	results := make(chan *tree)
	for i := 0; i < 16; i++ {
		go worker(results)
	}
	timer := time.NewTimer(20 * time.Microsecond)
	for received := 0; received < 16; {
		select {
		case forest[sink&1023] = <-results:
			received++
			sink++
		case <-timer.C:
		}
	}
	timer.Stop()
}

// runtime.Callers walks the stack from the system stack.
//
//go:noinline
func callers() {
	var addresses [16]uintptr
	for i := 0; i < 1000; i++ {
		sink += runtime.Callers(0, addresses[:])
	}
}

//go:noinline
func clock() {
	for i := 0; i < 1000; i++ {
		sink += int(time.Since(time.Now()))
	}
}

//go:noinline
func load(pointer *int) int {
	return *pointer
}

//go:noinline
func rescue() {
	recover()
	for i := 0; i < 100000; i++ {
		sink += i
	}
}

// The signal handler makes load, which has no frame, appear to have called sigpanic.
//
//go:noinline
func fault() {
	defer rescue()
	sink += load(nil)
}

//go:noinline
func run(workload func(), milliseconds int) {
	// CPU time gives as many samples on a loaded machine as on an idle one.
	for usage := (syscall.Rusage{}); usage.Utime.Nano() < int64(milliseconds)*1e6; {
		workload()
		syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	}
}

func main() {
	milliseconds, _ := strconv.Atoi(os.Args[2])
	if len(os.Args) > 3 {
		profile, _ := os.Create(os.Args[3])
		pprof.StartCPUProfile(profile)
		defer pprof.StopCPUProfile()
	}
	run(workloads[os.Args[1]], milliseconds)
}
