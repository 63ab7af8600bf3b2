package transport

import "fmt"

// Interruption is a failure that another attempt may well not meet: a worker, the store or a broker could not be reached.
type Interruption struct {
	// Worker is empty unless it was one.
	Worker string
	Cause  error
}

func (i *Interruption) Error() string {
	if i.Worker == "" {
		return i.Cause.Error()
	}
	return fmt.Sprintf("lost touch with worker %s: %v", i.Worker, i.Cause)
}

func (i *Interruption) Unwrap() error { return i.Cause }
