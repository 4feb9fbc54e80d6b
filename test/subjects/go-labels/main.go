// Each goroutine spins in a function of its own, so a stack tells which labels it must have.
package main

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"runtime/pprof"
	"strings"
	"sync/atomic"
	"time"
)

// By goroutine, how often it has spun.
var turns [3]int64

//go:noinline
func spin(goroutine int) (sum int) {
	for i := 0; i < 100000; i++ {
		sum = sum*31 + i
	}
	atomic.AddInt64(&turns[goroutine], 1)
	return sum
}

//go:noinline
func first(context.Context) {
	for {
		spin(0)
	}
}

// Callers takes it onto the system stack, whose own g has no labels.
//
//go:noinline
func second(context.Context) {
	var frames [8]uintptr
	for {
		spin(1)
		for i := 0; i < 50; i++ {
			runtime.Callers(0, frames[:])
		}
	}
}

//go:noinline
func unlabelled() {
	for {
		spin(2)
	}
}

// sized gives count labels, such as k07kkkk=v07vvvvvv.
func sized(count, keyBytes, valueBytes int) pprof.LabelSet {
	var pairs []string
	for i := 0; i < count; i++ {
		pairs = append(pairs,
			fmt.Sprintf("k%02d", i)+strings.Repeat("k", keyBytes-3),
			fmt.Sprintf("v%02d", i)+strings.Repeat("v", valueBytes-3))
	}
	return pprof.Labels(pairs...)
}

func run(mode string) {
	background := context.Background()
	var count, keyBytes, valueBytes int
	if n, _ := fmt.Sscanf(mode, "%d,%d,%d", &count, &keyBytes, &valueBytes); n == 3 {
		go pprof.Do(background, sized(count, keyBytes, valueBytes), first)
	} else {
		go pprof.Do(background, pprof.Labels("trace", "one", "tenant", "acme"), first)
		go pprof.Do(background, pprof.Labels("trace", "two"), second)
		go unlabelled()
	}
	time.Sleep(50 * time.Millisecond)
	fmt.Println("running")
}

// Arguments: "traces" or COUNT,KEY_BYTES,VALUE_BYTES; then a file for Go's own profile, if wanted.
func main() {
	run(os.Args[1])
	if len(os.Args) < 3 {
		time.Sleep(time.Minute)
		return
	}
	file, _ := os.Create(os.Args[2])
	pprof.StartCPUProfile(file)
	// By work and not by time, so that each is sampled however busy the machine is.
	for i := range turns {
		atomic.StoreInt64(&turns[i], 0)
	}
	for i := range turns {
		for atomic.LoadInt64(&turns[i]) < 4000 {
			time.Sleep(10 * time.Millisecond)
		}
	}
	pprof.StopCPUProfile()
}
