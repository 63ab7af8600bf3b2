package format

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"sync"

	"github.com/dsnet/compress/bzip2"
	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"
	"github.com/ulikunitz/xz/lzma"

	"github.com/tsalps/tsalps/pipeline"
)

// scratch is memory and codecs that one call at a time works with. Each codec is made when it is first needed.
type scratch struct {
	text   []byte
	blocks []unpackedBlock

	inflater   io.ReadCloser
	deflater   *flate.Writer
	zstdReader *zstd.Decoder
	zstdWriter *zstd.Encoder
}

type scratchPool struct{ pool sync.Pool }

func (p *scratchPool) get() *scratch {
	if s, ok := p.pool.Get().(*scratch); ok {
		return s
	}
	return new(scratch)
}

func (p *scratchPool) put(s *scratch) { p.pool.Put(s) }

func errBlockTooLarge() error {
	return fmt.Errorf("it needs more than %d MiB; write smaller blocks", maxBlockBytes>>20)
}

// decompress appends what the data of a block hold to plain.
func (s *scratch) decompress(codec pipeline.Codec, plain *bytes.Buffer, data []byte) error {
	if codec == pipeline.Snappy {
		return unsnap(plain, data)
	}
	reader, err := s.reader(codec, data)
	if err != nil {
		return err
	}
	size, err := plain.ReadFrom(io.LimitReader(reader, maxBlockBytes+1))
	if size > maxBlockBytes {
		return errBlockTooLarge()
	}
	return err
}

func (s *scratch) reader(codec pipeline.Codec, data []byte) (reader io.Reader, err error) {
	stored := bytes.NewReader(data)
	switch {
	case codec == pipeline.Deflate && s.inflater == nil:
		s.inflater = flate.NewReader(stored)
		return s.inflater, nil
	case codec == pipeline.Deflate:
		return s.inflater, s.inflater.(flate.Resetter).Reset(stored, nil)
	case codec == pipeline.Zstandard && s.zstdReader == nil:
		s.zstdReader, err = zstd.NewReader(stored, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(2*maxBlockBytes))
		return s.zstdReader, err
	case codec == pipeline.Zstandard:
		return s.zstdReader, s.zstdReader.Reset(stored)
	case codec == pipeline.Bzip2:
		return bzip2.NewReader(stored, nil)
	case xzDictionary(data) > maxBlockBytes:
		return nil, errBlockTooLarge()
	}
	return xz.ReaderConfig{DictCap: lzma.MinDictCap, SingleStream: true}.NewReader(stored)
}

// xzDictionary returns how much memory the first block of an xz stream asks for, which its reader would take unchecked.
func xzDictionary(data []byte) int64 {
	const flagsAt, firstSizeFlag, secondSizeFlag = 13, 0x40, 0x80
	if len(data) <= flagsAt {
		return 0
	}
	rest := data[flagsAt+1:]
	for _, flag := range []byte{firstSizeFlag, secondSizeFlag} {
		if _, size := binary.Uvarint(rest); data[flagsAt]&flag != 0 && size > 0 {
			rest = rest[size:]
		}
	}
	if len(rest) < 3 { // The filter, the size of its properties, and its dictionary.
		return 0
	}
	size, _ := lzma.DecodeDictCap(rest[2]) // The reader refuses a bad one.
	return size
}

// unsnap reads Snappy, which Avro follows with a checksum of what it holds.
func unsnap(plain *bytes.Buffer, data []byte) error {
	data, checksum := data[:max(len(data)-crc32.Size, 0)], data[max(len(data)-crc32.Size, 0):]
	size, err := snappy.DecodedLen(data)
	if err != nil {
		return err
	} else if size > maxBlockBytes {
		return errBlockTooLarge()
	}
	plain.Grow(size)
	decoded, err := snappy.Decode(plain.AvailableBuffer()[:size], data)
	if err == nil && crc32.ChecksumIEEE(decoded) != binary.BigEndian.Uint32(checksum) {
		return errors.New("it does not match its checksum")
	}
	plain.Write(decoded)
	return err
}

// compress returns datums as the data of a block, which live until the next call.
// It writes to memory with options that are valid, so nothing can fail.
func (s *scratch) compress(codec pipeline.Codec, datums []byte) []byte {
	data := bytes.NewBuffer(s.text[:0])
	var writer io.WriteCloser
	switch codec {
	case pipeline.Snappy:
		s.text = binary.BigEndian.AppendUint32(s2.EncodeSnappy(s.text[:cap(s.text)], datums), crc32.ChecksumIEEE(datums))
		return s.text
	case pipeline.Zstandard:
		if s.zstdWriter == nil {
			s.zstdWriter, _ = zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithZeroFrames(true))
		}
		s.text = s.zstdWriter.EncodeAll(datums, s.text[:0])
		return s.text
	case pipeline.Deflate:
		if s.deflater == nil {
			s.deflater, _ = flate.NewWriter(nil, flate.DefaultCompression)
		}
		s.deflater.Reset(data)
		writer = s.deflater
	case pipeline.Bzip2:
		writer, _ = bzip2.NewWriter(data, nil)
	case pipeline.XZ:
		writer, _ = xz.WriterConfig{DictCap: min(max(len(datums), lzma.MinDictCap), fullBlockBytes)}.NewWriter(data)
	default:
		s.text = append(s.text[:0], datums...)
		return s.text
	}
	_, _ = writer.Write(datums)
	_ = writer.Close()
	s.text = data.Bytes()
	return s.text
}
