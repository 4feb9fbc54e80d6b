// Each goroutine spins in a function of its own, so a stack tells which labels it must have.
package main

import (
	"context"
	"fmt"
	"os"
	"runtime/pprof"
	"strings"
	"time"
)

var sink int

//go:noinline
func spin() {
	for i := 0; i < 100000; i++ {
		sink += i
	}
}

//go:noinline
func first(context.Context) {
	for {
		spin()
	}
}

// Allocating takes it onto the system stack, whose own g has no labels.
//
//go:noinline
func second(context.Context) {
	for {
		spin()
		kept = make([]byte, 1<<16)
	}
}

var kept []byte

//go:noinline
func unlabelled() {
	for {
		spin()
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
	time.Sleep(time.Second)
	pprof.StopCPUProfile()
}
