package abi

import (
	"unsafe"

	"github.com/tsalps/tsalps/pipeline/record"
)

// Of returns a batch of some columns.
func Of(rows int, columns ...record.Column) record.Batch {
	return record.Batch{Rows: rows, Columns: columns}
}

// OfBytes returns a batch whose one value is data.
func OfBytes(data []byte) record.Batch {
	if data == nil {
		data = []byte{}
	}
	return Of(1, record.Column{Type: record.String, Spans: []record.Span{{End: uint32(len(data))}}, Text: data})
}

// Plain is the types that cross as they lie in memory.
type Plain interface {
	~uint32 | ~struct{ Row, Key int32 }
}

// OfValues returns a batch whose one value is the memory of values.
func OfValues[T Plain](values []T) record.Batch {
	return OfBytes(unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(*new(T)))))
}

// Values is the inverse of OfValues, given the batch's text.
func Values[T Plain](data []byte) []T {
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(data))), len(data)/int(unsafe.Sizeof(*new(T))))
}
