package sandbox

import "runtime"

// A thread is a thread of this program that has confined itself, so that the processes which it starts are confined.
// The go-landlock library restricts a whole process, and mutcone must still write its reports.
type thread struct {
	calls chan func()
	stop  func() // ends its monitor
}

func newThread(b *Box, sharedTemp bool) (*thread, error) {
	t := &thread{calls: make(chan func())}
	var err error
	go onOwnThread(func() {
		for call := range t.calls {
			call()
		}
	})
	if t.do(func() { t.stop, err = confine(b, sharedTemp) }); err != nil {
		close(t.calls)
		return nil, err
	}
	return t, nil
}

// onOwnThread runs f on a thread that ends with it. That must not be the main thread, which never ends,
// and by which the kernel decides who may signal this program.
func onOwnThread(f func()) {
	runtime.LockOSThread()
	if !isMainThread() {
		f()
		return
	}
	defer runtime.UnlockOSThread()
	started := make(chan struct{})
	go onOwnThread(func() {
		close(started)
		f()
	})
	<-started
}

func (t *thread) do(f func()) {
	done := make(chan struct{})
	t.calls <- func() {
		defer close(done)
		f()
	}
	<-done
}

func (t *thread) close() {
	close(t.calls)
	t.stop()
}
