package main

import "errors"

type checkCommand struct{}

func (c *checkCommand) Run(_ *environment) error { return errors.ErrUnsupported }
