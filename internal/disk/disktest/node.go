package disktest

import (
	"bytes"
	"maps"
	"math/rand/v2"
	"slices"
)

// sector is the unit in which a write is torn. It is smaller than any disk's,
// so that small writes tear too.
const sector = 64

// node is a file or a directory, as the cache has it and as the disk does.
type node struct {
	cached, stored content
	writes         []write

	// entries is nil for a file.
	entries, storedEntries map[string]*node
	links                  []link
}

// write is an unsynced change to a file: bytes at an offset, or without any, its new size.
type write struct {
	offset int64
	data   []byte
	// abandoned says that a sync of it failed, after which the kernel counts it as written.
	abandoned bool
}

// link is an unsynced change to a directory, which happens whole or not at
// all: it removes a name, gives one to a node, or both.
type link struct {
	from, to string
	node     *node
}

func newDirectory() *node {
	return &node{entries: make(map[string]*node), storedEntries: make(map[string]*node)}
}

func (l link) applyTo(entries map[string]*node) {
	delete(entries, l.from)
	if l.node != nil {
		entries[l.to] = l.node
	}
}

func (n *node) link(l link) {
	l.applyTo(n.entries)
	n.links = append(n.links, l)
}

func (n *node) write(w write) {
	n.cached.apply(w)
	n.writes = append(n.writes, w)
}

func (n *node) sync() {
	for _, w := range n.writes {
		if !w.abandoned {
			n.stored.apply(w)
		}
	}
	n.stored.apply(write{offset: n.cached.size})
	n.writes, n.links, n.storedEntries = nil, nil, maps.Clone(n.entries)
}

func (n *node) abandonWrites() {
	for i := range n.writes {
		n.writes[i].abandoned = true
	}
}

func (n *node) used() int64 {
	total := n.cached.size
	for _, child := range n.entries {
		total += child.used()
	}
	return total
}

func (n *node) collect(prefix string, except []string, files map[string][]byte) {
	for name, child := range n.entries {
		if child.entries == nil && !slices.Contains(except, prefix+name) {
			files[prefix+name] = child.cached.bytes()
		}
		child.collect(prefix+name+"/", except, files)
	}
}

func (n *node) clone(done map[*node]*node) *node {
	if n == nil || done[n] != nil {
		return done[n]
	}
	c := &node{
		cached: n.cached.share(), stored: n.stored.share(), writes: slices.Clone(n.writes),
		entries: maps.Clone(n.entries), storedEntries: maps.Clone(n.storedEntries), links: slices.Clone(n.links),
	}
	done[n] = c
	for _, entries := range [...]map[string]*node{c.entries, c.storedEntries} {
		for name, child := range entries {
			entries[name] = child.clone(done)
		}
	}
	for i := range c.links {
		c.links[i].node = c.links[i].node.clone(done)
	}
	return c
}

// survivor returns what a power loss leaves of n.
func (n *node) survivor(luck *rand.Rand, done map[*node]*node) *node {
	if done[n] != nil {
		return done[n]
	}
	s := &node{stored: n.stored.share(), entries: maps.Clone(n.storedEntries)}
	done[n] = s
	if luck != nil {
		for _, w := range n.writes {
			s.stored.applyTorn(w, luck)
		}
		for _, l := range n.links {
			if luck.IntN(2) == 0 {
				l.applyTo(s.entries)
			}
		}
	}
	for _, name := range sortedNames(s.entries) {
		s.entries[name] = s.entries[name].survivor(luck, done)
	}
	s.cached, s.storedEntries = s.stored.share(), maps.Clone(s.entries)
	return s
}

// content is a file's bytes: data, then zeros up to size. Copies share data until one changes it.
type content struct {
	data   []byte
	size   int64
	shared bool
}

func (c *content) share() content {
	c.shared = true
	return *c
}

func (c *content) bytes() []byte {
	all := make([]byte, c.size)
	copy(all, c.data)
	return all
}

func (c *content) apply(w write) {
	if w.data == nil {
		c.data, c.size = c.data[:min(int64(len(c.data)), w.offset)], w.offset
		return
	}
	if c.shared {
		c.data, c.shared = bytes.Clone(c.data), false
	}
	end := w.offset + int64(len(w.data))
	if missing := end - int64(len(c.data)); missing > 0 {
		c.data = append(c.data, make([]byte, missing)...)
	}
	copy(c.data[w.offset:], w.data)
	c.size = max(c.size, end)
}

// applyTorn applies w as a disk that loses power may: wholly, not at all, up
// to some byte, or with a sector that is missing or holds noise.
func (c *content) applyTorn(w write, luck *rand.Rand) {
	fate := luck.IntN(5)
	if fate == 0 {
		return
	}
	if fate > 1 && len(w.data) > 0 {
		// Most writes end in padding, and a tear matters most ahead of it.
		at := luck.IntN(min(len(w.data), bytes.LastIndexByte(w.data, '\n')+sector))
		w.data = bytes.Clone(w.data)
		torn := w.data[at:min(at+sector, len(w.data))]
		switch fate {
		case 2:
			w.data = w.data[:at]
		case 3:
			clear(torn)
		default:
			for i := range torn {
				torn[i] = byte(luck.Uint32())
			}
		}
	}
	c.apply(w)
}
