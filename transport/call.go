package transport

// Call names a remote procedure, and fixes the types of its request and its answer.
type Call[Request, Answer any] string
