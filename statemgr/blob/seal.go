package blob

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"

	"github.com/zeebo/xxh3"
)

// On the servers' disks a blob is followed by a seal, which is sealVersion and then its XXH3 hash.
// So a server that catches up can tell a damaged copy without knowing what blobs hold.
const (
	sealVersion = "tsb1"
	sealBytes   = len(sealVersion) + 8
)

var errDamaged = errors.New("it does not match its checksum")

func sealOf(data []byte) []byte {
	return binary.LittleEndian.AppendUint64([]byte(sealVersion), xxh3.Hash(data))
}

// seal returns a sealed copy of data.
func seal(data []byte) []byte { return slices.Concat(data, sealOf(data)) }

// unseal returns the blob if check accepts it or, where check is nil, if the seal does.
func unseal(sealed []byte, check func([]byte) error) ([]byte, error) {
	end := max(0, len(sealed)-sealBytes)
	if check == nil && !bytes.Equal(sealed[end:], sealOf(sealed[:end])) {
		return nil, errDamaged
	}
	return checked(sealed[:end], check)
}
