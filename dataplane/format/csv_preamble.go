package format

// CSVHeader returns the header of a chunk as it was written. It is empty unless the preamble is that of CSV with one.
func CSVHeader(preamble string) string {
	head, _ := decodeCSVHead(preamble)
	return head.Header
}
