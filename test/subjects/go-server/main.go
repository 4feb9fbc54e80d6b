// Serves net/http/pprof on loopback, while main.hoard holds memory and main.burn spins.
package main

import (
	"context"
	"fmt"
	"net"
	"net/http"
	_ "net/http/pprof"
	"runtime"
	"runtime/pprof"
	"time"
)

var held [][]byte
var sink int

//go:noinline
func hoard() {
	for i := 0; i < 32; i++ {
		held = append(held, make([]byte, 1<<20))
	}
}

//go:noinline
func burn(context.Context) {
	for {
		for i := 0; i < 1<<21; i++ {
			sink += i
		}
		time.Sleep(time.Millisecond)
	}
}

func main() {
	runtime.MemProfileRate = 1
	hoard()
	runtime.GC()
	go pprof.Do(context.Background(), pprof.Labels("job", "burning"), burn)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		panic(err)
	}
	fmt.Println(listener.Addr())
	panic(http.Serve(listener, nil))
}
