package main

import "errors"

type repairCommand struct{}

func (c *repairCommand) Run(_ *environment) error { return errors.ErrUnsupported }
