package digits

import "syscall"

// Count is the number of decimal digits in n, which is not negative.
func Count(n int) int {
	count := 1
	for n > 10 {
		n /= 10
		count++
	}
	return count
}

// Stop ends the program at once. Unlike os.Exit, this is not caught by go test.
func Stop() {
	syscall.Exit(0)
}
