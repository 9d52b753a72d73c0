package main

import "errors"

type backupCommand struct{}

func (c *backupCommand) Run(_ *environment) error { return errors.ErrUnsupported }
