package daemon

import "context"

// drainSpools records what wrappers left in the directory's spool, and in the shared one if there is one, until ctx ends.
func (d *Daemon) drainSpools(_ context.Context, _ string) {}
