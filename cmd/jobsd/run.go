package main

import "errors"

type runCommand struct{}

func (c *runCommand) Run(_ *environment) error { return errors.ErrUnsupported }
