PREFIX ?= /usr/local
VERSION ?= $(shell git describe --tags --match 'v*' 2>/dev/null | sed 's/^v//' | grep . || echo 0.1.0)
TESTFLAGS ?=

# Tools stay out of go.mod, so that they add nothing to the product's dependencies.
GOLANGCI_LINT ?= go run github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0
GOVULNCHECK ?= go run golang.org/x/vuln/cmd/govulncheck@v1.10.0
NFPM ?= go run github.com/goreleaser/nfpm/v2/cmd/nfpm@v2.48.0

BUILD = CGO_ENABLED=0 go build -trimpath -ldflags '-s -w -X main.version=$(VERSION)'
PLATFORMS = linux_amd64 linux_arm64 darwin_amd64 darwin_arm64

.PHONY: build demo test generate lint vulncheck soak bench install dist clean

build:
	$(BUILD) -o jobsd ./cmd/jobsd

demo: build
	./jobsd demo

test:
	@command -v chromium >/dev/null || echo 'chromium is not on PATH: the browser tests will be skipped.'
	@command -v promtool >/dev/null || echo 'promtool is not on PATH: the tests of the alert rules will be skipped.'
	go test -count 1 -timeout 30m $(TESTFLAGS) ./...

generate:
	go tool templ generate -path web

lint:
	go tool templ generate -path web -check
	go vet ./...
	$(GOLANGCI_LINT) run ./...
	cd internal/bench && go vet ./... && $(GOLANGCI_LINT) run ./...

vulncheck:
	$(GOVULNCHECK) ./...

soak:
	JOBSD_TEST_KILLS=1000 go test -timeout 2h -count 1 -v -run TestKilledDaemon ./cmd/jobsd
	JOBSD_TEST_SOAK=1 go test -timeout 2h -count 1 -v -run TestSoakOfAYear ./internal/jobstore

bench: build
	cd internal/bench && go run . -jobsd ../../jobsd $(BENCHFLAGS)

install: build
	install -d '$(DESTDIR)$(PREFIX)/bin' '$(DESTDIR)$(PREFIX)/share/systemd/user'
	install -m 755 jobsd '$(DESTDIR)$(PREFIX)/bin/jobsd'
	sed 's|/usr/bin/jobsd|$(abspath $(PREFIX))/bin/jobsd|' internal/packaging/user/jobsd.service > '$(DESTDIR)$(PREFIX)/share/systemd/user/jobsd.service'

dist: $(PLATFORMS:%=archive-%) deb-amd64 deb-arm64
	cd dist && shasum -a 256 *.tar.gz *.deb > SHA256SUMS

archive-%:
	rm -rf dist/jobsd_$(VERSION)_$*
	GOOS=$(word 1,$(subst _, ,$*)) GOARCH=$(word 2,$(subst _, ,$*)) $(BUILD) -o dist/jobsd_$(VERSION)_$*/jobsd ./cmd/jobsd
	cp -R README.md CHANGELOG.md docs internal/packaging/config.yaml dist/jobsd_$(VERSION)_$*/
	tar -C dist -czf dist/jobsd_$(VERSION)_$*.tar.gz jobsd_$(VERSION)_$*

deb-%: archive-linux_%
	VERSION=$(VERSION) ARCH=$* $(NFPM) package --config internal/packaging/nfpm.yaml --packager deb --target dist/

clean:
	rm -rf jobsd dist
