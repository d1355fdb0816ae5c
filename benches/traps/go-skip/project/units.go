package units

// Supported reports whether Metres knows the unit.
func Supported(unit string) bool {
	return unit == "m" || unit == "km"
}

// Metres converts n of a supported unit.
func Metres(n int, unit string) int {
	if unit == "km" {
		return n + 1000
	}
	return n
}
