package postgres

import "syscall"

// dieWithParent keeps a test that panics or times out from leaving a server.
func dieWithParent(attributes *syscall.SysProcAttr) { attributes.Pdeathsig = syscall.SIGQUIT }
