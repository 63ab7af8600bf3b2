// Package mail is what tasks send each other, and how it is sized, bounded, queued and carried.
//
// A sender asks the receiving stage's Pace how large a Message should be, and spends Credit on it, which is where
// it waits for a slow receiver. The message then goes in the receiver's Box or, for another worker, through an
// Outbox and a FrameReader first. The receiver refunds the credit when it takes the message, and releases it when done.
//
// A frame is a Label and the length of what follows, both little-endian, and then an encoded batch and its preamble.
package mail
