package web

import "jobsd/internal/observe"

var workerStates = []observe.WorkerState{observe.WorkerActive, observe.WorkerInactive}

// workerList is the page of workers.
type workerList struct {
	filter
	found     observe.WorkerList
	stateTabs []tab
}

func workers(v *visit) page {
	query, err := observe.ParseWorkerQuery(v.request.URL.RawQuery)
	list := &workerList{filter: v.filter(nameFields, "state", err)}
	if err == nil {
		list.found, list.stateTabs = v.ListWorkers(query), nameTabs(workerStates, v.WorkerCounts(), query.States)
	}
	return page{status: list.status(), title: "Workers", section: "/workers", live: err == nil, body: list.html()}
}
