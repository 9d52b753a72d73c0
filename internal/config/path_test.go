package config_test

import (
	"strings"
	"testing"

	"jobsd/internal/config"
)

func TestAPathThatTheLedgerCouldNotHoldIsRefused(t *testing.T) {
	if _, err := config.Load("/caf\xe9/config.yaml"); err == nil || !strings.Contains(err.Error(), "not UTF-8") {
		t.Errorf("got %v", err)
	}
}
