// Links no C, even where cgo is enabled.
package main

func main() {}
