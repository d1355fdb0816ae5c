// Fee prints the fee for the weights 0 to 12: nothing below 10, and 5 from there on.
package main

import "os"

func fee(weight int) int {
	if weight > 10 {
		return 5
	}
	return 0
}

func main() {
	for weight := 0; weight <= 12; weight++ {
		os.Stdout.Write([]byte{byte('0' + fee(weight))})
	}
}
