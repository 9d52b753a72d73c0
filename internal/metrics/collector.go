package metrics

import (
	"slices"

	"github.com/prometheus/client_golang/prometheus"

	"jobsd/internal/job"
	"jobsd/internal/observe"
	"jobsd/internal/prune"
)

// collector reads one scene at each scrape, so the series of forgotten streams end by themselves.
type collector struct{ observer *observe.Observer }

// Describe sends nothing, which spares the registry checking each of many streams' series.
func (collector) Describe(chan<- *prometheus.Desc) {}

func (c collector) Collect(ch chan<- prometheus.Metric) {
	scene, out := c.observer.Look(), output(ch)
	out.streams(scene)
	out.retention(scene)
	out.health(scene)
}

type output chan<- prometheus.Metric

// series sends one value of a metric, with its labels' values.
type series func(value float64, labels ...string)

func (out output) metric(kind prometheus.ValueType, name, help string, labels []string) series {
	desc := prometheus.NewDesc("jobsd_"+name, help, labels, nil)
	return func(value float64, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, kind, value, labels...)
	}
}

func (out output) gauge(name, help string, labels ...string) series {
	return out.metric(prometheus.GaugeValue, name, help, labels)
}

func (out output) counter(name, help string, labels ...string) series {
	return out.metric(prometheus.CounterValue, name, help, labels)
}

func (out output) streams(scene *observe.Scene) {
	inState := out.gauge("stream_state", "1 for the state that a stream is in, 0 for the others.", "stream", "state")
	lastSuccess := out.gauge("stream_last_success_timestamp_seconds", "When a stream's newest successful job finished.", "stream")
	failures := out.gauge("stream_consecutive_failures", "Failed or interrupted jobs since a stream's last success.", "stream")
	for stream := range scene.Streams("") {
		current, _ := scene.StateOf(stream)
		for _, state := range prune.StreamStates {
			inState(flag(state == current), stream.Name, string(state))
		}
		if at := stream.Outcomes.LastSuccess.At; at != 0 {
			lastSuccess(timestamp(at), stream.Name)
		}
		failures(float64(stream.Outcomes.Streak), stream.Name)
	}
	workers := out.gauge("workers", "Known workers.", "state")
	for state, count := range scene.WorkerCounts() {
		workers(float64(count), string(state))
	}
}

func (out output) retention(scene *observe.Scene) {
	o := scene.Observation()
	retained := out.gauge("jobs_retained", "Retained jobs by status.", "status")
	for status, count := range o.Retained.ByStatus {
		retained(float64(count), status.String())
	}
	kept := out.gauge("jobs_retained_by_reason", "Retained jobs by the reason for keeping them.", "reason")
	for reason, count := range o.Retained.ByReason {
		kept(float64(count), string(reason))
	}
	removed := out.counter("jobs_removed_total", "Jobs ever removed from the directory.", "reason", "status")
	for _, reason := range prune.RemovalReasons {
		for _, status := range job.FinishedStatuses {
			removed(float64(scene.Totals.For(reason).Count[status]), string(reason), status.String())
		}
	}
	out.counter("events_dropped_total", "Progress events dropped by the event cap.")(float64(o.Removed.EventsDropped))
	out.gauge("jobs_retained_bytes", "What the retained jobs take in jobs.json.")(float64(o.Retained.Bytes))
	if o.LastPass != nil {
		out.gauge("last_pass_timestamp_seconds", "When the pruner last ran.")(timestamp(o.LastPass.At))
	}

	used := out.gauge("cap_used_ratio", "The share of a cap that is in use. A full max_jobs or max_bytes is normal.", "cap")
	exempt := out.gauge("cap_exempt_ratio", "The share of a cap held by pinned jobs, latest failures and jobs kept forever.", "cap")
	for _, limit := range o.Caps {
		used(float64(limit.Used)/float64(limit.Limit), limit.Name)
		if reason := prune.Reason(limit.Name); reason == prune.OverJobs || reason == prune.OverBytes {
			exempt(float64(limit.Exempt)/float64(limit.Limit), limit.Name)
		}
	}
}

func (out output) health(scene *observe.Scene) {
	out.gauge("store_healthy", "1 while the store accepts writes.")(flag(scene.Fault == nil))
	out.gauge("archive_pending_uploads", "Logs still to be uploaded to the archive.")(float64(scene.Logs.PendingUploads))
	out.gauge("log_pending_deletions", "Logs of removed jobs still to be deleted.")(float64(scene.DeletionCount()))
	out.gauge("input_files", "Stored input files.")(float64(scene.InputCount()))
	warnings, warning := scene.Warnings(), out.gauge("warning", "1 while a warning is in force.", "code")
	for _, code := range observe.WarningCodes {
		warning(flag(slices.ContainsFunc(warnings, func(w observe.Warning) bool { return w.Code == code })), string(code))
	}
}

func flag(on bool) float64 {
	if on {
		return 1
	}
	return 0
}

func timestamp(at job.Instant) float64 { return float64(at) / 1e9 }
