package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
)

// Exit codes. Any other error exits with exitFailure.
const (
	exitFailure     = 1 // it could not be done
	exitUsage       = 2 // wrong usage or configuration
	exitCheck       = 3 // a gate failed, a check found a mismatch, or discovery may be incomplete
	exitTestsFail   = 4 // tests fail without any mutant
	exitInterrupted = 130
	exitTerminated  = 143
)

// exitError ends the program with a code. Its err is printed, unless nil.
type exitError struct {
	code int
	err  error
}

func (e exitError) Error() string {
	if e.err == nil {
		return fmt.Sprint("exit ", e.code)
	}
	return e.err.Error()
}

func (e exitError) Unwrap() error { return e.err }

func usageError(err error) error { return exitError{exitUsage, err} }

// interruptible cancels the context on the first SIGINT or SIGTERM. A second one ends the process at once.
func interruptible(parent context.Context) context.Context {
	ctx, cancel := context.WithCancelCause(parent)
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		cause := exitError{exitInterrupted, errors.New("interrupted")}
		if <-signals == syscall.SIGTERM {
			cause = exitError{exitTerminated, errors.New("terminated")}
		}
		signal.Stop(signals)
		cancel(cause)
	}()
	return ctx
}

// exitOf puts a signal first, since whatever failed after it failed because of it.
func exitOf(ctx context.Context, err error) exitError {
	if exit, ok := errors.AsType[exitError](context.Cause(ctx)); ok {
		return exit
	}
	if err == nil {
		return exitError{}
	}
	if exit, ok := errors.AsType[exitError](err); ok {
		return exit
	}
	return exitError{exitFailure, err}
}
