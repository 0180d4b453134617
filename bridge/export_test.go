package bridge

import "time"

// ReloadConfig applies the config at once, so that tests need not wait for the bridge to notice an edit.
func (b *Bridge) ReloadConfig() error { return b.reload() }

// ProbeBriefly spares a test most of the wait for a child that does not answer a probe.
func ProbeBriefly(opts *Options) { opts.probeTimeout = 2 * time.Second }
