package web

import (
	"fmt"
	"slices"

	"jobsd/internal/observe"
	"jobsd/internal/prune"
)

var nameFields = []field{{"q", "Search", "Part of a name"}}

// streamList is the page of streams.
type streamList struct {
	filter
	stateTabs []tab
	rows      []streamRow
	next      *string
}

func streams(v *visit) page {
	query, err := observe.ParseStreamQuery(v.request.URL.RawQuery)
	list := &streamList{filter: v.filter(nameFields, "state", err)}
	if err == nil {
		found := v.ListStreams(query)
		list.stateTabs, list.next = nameTabs(prune.StreamStates, v.StreamCounts(), query.States), found.NextCursor
		list.rows = v.streamRows(found.Streams...)
		// Pages follow each other by name, so only a list that fits on one can put the worst first.
		if query.From == "" && list.next == nil {
			slices.SortStableFunc(list.rows, func(a, b streamRow) int {
				return slices.Index(prune.StreamStates, a.State) - slices.Index(prune.StreamStates, b.State)
			})
		}
	}
	return page{status: list.status(), title: "Streams", section: "/streams", live: err == nil, body: list.html()}
}

// rowID lets the script tell a row from its neighbours, whatever its name holds.
func rowID(name string) string { return fmt.Sprintf("row-%x", name) }
