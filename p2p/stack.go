package p2p

// GrowStack gives a new goroutine the stack that making or answering a call
// needs. Later on, each doubling would have many frames to move.
//
//go:noinline
func GrowStack() { keep(make([]byte, 8<<10)) }

//go:noinline
func keep([]byte) {}
