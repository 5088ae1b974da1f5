package fetch

// openFileLimit returns how many files and sockets the process may have open.
func openFileLimit() int { return 1 << 20 }
