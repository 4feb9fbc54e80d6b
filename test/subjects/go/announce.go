package main

import "syscall"

func announce() {
	syscall.Write(1, []byte("running\n"))
}
