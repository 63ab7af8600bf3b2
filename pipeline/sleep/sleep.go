// Package sleep is the one wait that a context can end, in a row that every package may import.
package sleep

import (
	"context"
	"time"
)

// For waits that long, or returns the error of a context that ends sooner.
func For(ctx context.Context, length time.Duration) error {
	select {
	case <-time.After(length):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
