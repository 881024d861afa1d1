package chain

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// bytesPerWorker is enough signatures to outweigh waking a core.
const bytesPerWorker = 32 << 10

// ParseEach applies parse to each value, on every core if they are many. Its
// error is that of the first value to have one.
func ParseEach[T any](values [][]byte, parse func([]byte) (T, error)) ([]T, error) {
	parsed, errs := make([]T, len(values)), make([]error, len(values))
	var taken atomic.Int64
	work := func() {
		for i := taken.Add(1) - 1; i < int64(len(values)); i = taken.Add(1) - 1 {
			if parsed[i], errs[i] = parse(values[i]); errs[i] != nil {
				taken.Store(int64(len(values))) // all before it are under way
			}
		}
	}
	size := 0
	for _, value := range values {
		size += len(value)
	}
	var helpers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), size/bytesPerWorker) - 1 {
		helpers.Go(work)
	}
	work()
	helpers.Wait()
	for _, err := range errs {
		if err != nil {
			return nil, err
		}
	}
	return parsed, nil
}
