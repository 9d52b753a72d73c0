// Package journal owns the format of the journal: numbered segment files, each
// a run of checksummed frames followed by zeros. One sync writes one frame, so
// only the last frame can be torn.
package journal

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
)

// A frame is magic, a CRC-32C of all that follows it, the sequence number, the
// payload's length and the payload. Numbers are little-endian.
const (
	// magic starts with a byte that UTF-8 never has, so no payload can imitate a frame.
	magic      = "\xffJBD"
	crcAt      = len(magic)
	sequenceAt = crcAt + 4
	lengthAt   = sequenceAt + 8
	headerSize = lengthAt + 8
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// Frame is the commits that shared one sync.
type Frame struct {
	Sequence uint64
	Payload  []byte
	// Offset is where in its segment the frame starts.
	Offset int64
}

// End is where in its segment the next frame starts.
func (f Frame) End() int64 { return f.Offset + int64(headerSize+len(f.Payload)) }

func appendFrame(b []byte, sequence uint64, payload []byte) []byte {
	start := len(b)
	b = append(b, magic+"\x00\x00\x00\x00"...)
	b = binary.LittleEndian.AppendUint64(b, sequence)
	b = binary.LittleEndian.AppendUint64(b, uint64(len(payload)))
	b = append(b, payload...)
	binary.LittleEndian.PutUint32(b[start+crcAt:], crc32.Checksum(b[start+sequenceAt:], castagnoli))
	return b
}

// frameAt returns the whole frame that starts at offset, if one does.
func frameAt(segment []byte, offset int64) (Frame, bool) {
	b := segment[offset:]
	if len(b) < headerSize || string(b[:crcAt]) != magic {
		return Frame{}, false
	}
	length := binary.LittleEndian.Uint64(b[lengthAt:])
	if length > uint64(len(b)-headerSize) {
		return Frame{}, false
	}
	b = b[:headerSize+int(length)]
	if crc32.Checksum(b[sequenceAt:], castagnoli) != binary.LittleEndian.Uint32(b[crcAt:]) {
		return Frame{}, false
	}
	return Frame{Sequence: binary.LittleEndian.Uint64(b[sequenceAt:]), Payload: b[headerSize:], Offset: offset}, true
}

// Frames returns every whole frame of a segment, those after damage included.
func Frames(segment []byte) (frames []Frame) {
	for offset := int64(0); ; {
		skip := bytes.Index(segment[offset:], []byte(magic))
		if skip < 0 {
			return frames
		}
		offset += int64(skip)
		if frame, ok := frameAt(segment, offset); ok {
			frames, offset = append(frames, frame), frame.End()
		} else {
			offset++
		}
	}
}

// hasHeader reports whether b holds the start of the frame with a sequence number, whole or not.
func hasHeader(b []byte, sequence uint64) bool {
	for {
		at := bytes.Index(b, []byte(magic))
		if at < 0 || len(b)-at < lengthAt {
			return false
		}
		if binary.LittleEndian.Uint64(b[at+sequenceAt:]) == sequence {
			return true
		}
		b = b[at+1:]
	}
}
