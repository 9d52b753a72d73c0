package journal

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"jobsd/internal/disk"
	"jobsd/internal/disk/disktest"
)

// segmentOf returns frames whose payloads are their sequence numbers.
func segmentOf(sequences ...uint64) (b []byte) {
	for _, sequence := range sequences {
		b = appendFrame(b, sequence, fmt.Append(nil, sequence))
	}
	return b
}

func TestFrameLayout(t *testing.T) {
	got := appendFrame(nil, 0x0102, []byte("abc"))
	if want := "\x02\x01\x00\x00\x00\x00\x00\x00" + "\x03\x00\x00\x00\x00\x00\x00\x00" + "abc"; string(got[:4]) != "\xffJBD" || string(got[8:]) != want {
		t.Errorf("the frame is %q", got)
	}
}

func TestAppendedFramesAreDurableAndInOrder(t *testing.T) {
	d := disktest.New()
	segment, err := Create(d, 7)
	if err != nil {
		t.Fatal(err)
	}
	var want [][]byte
	for i, size := range []int{1, minGrowth - 2*headerSize, 1, 5 * maxGrowth, 10} {
		want = append(want, bytes.Repeat([]byte{byte('a' + i)}, size))
		if err := segment.Append(uint64(i+1), want[i]); err != nil {
			t.Fatal(err)
		}
	}
	files, err := Read(d.AfterPowerLoss(nil))
	if err != nil {
		t.Fatal(err)
	}
	var got [][]byte
	end, err := Replay(files, Position{Segment: 7}, func(payload []byte) error {
		got = append(got, payload)
		return nil
	})
	if err != nil || end != (End{Sequence: 5}) || !slices.EqualFunc(got, want, bytes.Equal) {
		t.Errorf("replayed %d frames, to %+v: %v", len(got), end, err)
	}
}

func TestReplay(t *testing.T) {
	torn := func(sequence uint64) []byte { return segmentOf(sequence)[:headerSize] }
	for name, c := range map[string]struct {
		segments [][]byte
		want     string
	}{
		"across segments":              {[][]byte{nil, segmentOf(3, 4), nil, segmentOf(5)}, "345"},
		"before the position":          {[][]byte{segmentOf(2, 3), segmentOf(3)}, "3"},
		"an old segment's blocks":      {[][]byte{nil, segmentOf(3, 1)}, "3 torn at 25"},
		"a torn end":                   {[][]byte{nil, append(segmentOf(3), torn(4)...), nil}, "3 torn at 25"},
		"torn, then written again":     {[][]byte{nil, torn(3), segmentOf(3)}, "3"},
		"a gap":                        {[][]byte{nil, segmentOf(3, 5)}, "3 journal-0000000002.wal at 25"},
		"a broken end, then a segment": {[][]byte{nil, append(segmentOf(3), torn(4)...), segmentOf(5)}, "3 journal-0000000002.wal at 25"},
		"two broken frames":            {[][]byte{nil, slices.Concat(segmentOf(3), torn(4), torn(5))}, "3 journal-0000000002.wal at 25"},
	} {
		var files []File
		for i, content := range c.segments {
			files = append(files, File{uint64(i + 1), content})
		}
		var got strings.Builder
		end, err := Replay(files, Position{Segment: 2, Sequence: 2}, func(payload []byte) error {
			_, err := got.Write(payload)
			return err
		})
		if damage, ok := errors.AsType[*disk.DamageError](err); ok {
			fmt.Fprintf(&got, " %s at %d", damage.File, damage.Offset)
		} else if end.Torn != nil {
			fmt.Fprintf(&got, " torn at %d", end.Torn.Offset)
		}
		if got.String() != c.want {
			t.Errorf("%s: %q, want %q", name, got.String(), c.want)
		}
	}
}

func TestOnlySegmentsAreRemoved(t *testing.T) {
	d := disktest.New()
	for _, name := range []string{Name(1), Name(2), "journal-1.wal", Name(1) + ".bak", "0000000001"} {
		if err := d.Replace(name, nil); err != nil {
			t.Fatal(err)
		}
	}
	if err := RemoveBefore(d, 2); err != nil || len(d.Files()) != 4 || d.Files()[Name(1)] != nil {
		t.Errorf("left %q: %v", d.Files(), err)
	}
}

// FuzzReplay puts any bytes into a journal. They may cost the frames that they touch, and no others.
func FuzzReplay(f *testing.F) {
	f.Add(uint8(0), uint8(0), []byte{})
	f.Add(uint8(30), uint8(2), []byte(magic))
	f.Add(uint8(75), uint8(0), []byte(magic+"\x00\x00\x00\x00"+strings.Repeat("\xff", 16)))
	f.Add(uint8(25), uint8(25), make([]byte, 25))
	f.Fuzz(func(t *testing.T, offset, length uint8, noise []byte) {
		whole := segmentOf(1, 2, 3)
		start := int(offset) % (len(whole) + 1)
		stop := min(start+int(length), len(whole))
		content := slices.Concat(whole[:start], noise, whole[stop:])

		salvaged := make(map[uint64]bool)
		for _, frame := range Frames(content) {
			if !bytes.Equal(appendFrame(nil, frame.Sequence, frame.Payload), content[frame.Offset:frame.End()]) {
				t.Errorf("no frame %d stands at %d", frame.Sequence, frame.Offset)
			}
			salvaged[frame.Sequence] = true
		}
		for _, frame := range Frames(whole) {
			if untouched := frame.End() <= int64(start) || frame.Offset >= int64(stop); untouched && !salvaged[frame.Sequence] {
				t.Errorf("frame %d is whole, and was not found", frame.Sequence)
			}
		}
		var applied uint64
		end, err := Replay([]File{{1, content}}, Position{}, func([]byte) error {
			applied++
			return nil
		})
		if err == nil && (end.Sequence != applied || salvaged[applied+2]) {
			t.Errorf("replay ended quietly at %d, after %d frames, although %v are whole", end.Sequence, applied, salvaged)
		}
	})
}
