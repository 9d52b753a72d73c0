// Package metrics shows the observation to Prometheus.
package metrics

import (
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"jobsd/internal/observe"
)

// maxScrapes bounds the memory that scrapes of many streams can take at once.
const maxScrapes = 8

// Metrics is one daemon's.
type Metrics struct {
	syncs prometheus.Histogram
}

// New returns metrics that have seen nothing yet.
func New() *Metrics {
	return &Metrics{syncs: prometheus.NewHistogram(prometheus.HistogramOpts{
		Name:    "jobsd_journal_sync_duration_seconds",
		Help:    "Time to write and sync one journal frame.",
		Buckets: prometheus.ExponentialBuckets(0.000125, 4, 9),
	})}
}

// ObserveSync notes how long a journal write took.
func (m *Metrics) ObserveSync(took time.Duration) { m.syncs.Observe(took.Seconds()) }

// Handler serves the metrics, with what observer sees at each scrape.
func (m *Metrics) Handler(observer *observe.Observer) http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(m.syncs, collector{observer}, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{MaxRequestsInFlight: maxScrapes})
}
