package threads

// Wake signals the receiver of a channel that has room for one. It never waits.
func Wake(signal chan<- struct{}) {
	select {
	case signal <- struct{}{}:
	default:
	}
}
