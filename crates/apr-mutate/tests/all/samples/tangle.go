package tangle

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

const limit = 40

var (
	weights  = []int{3, 1, 4, 1, 5}
	errEmpty = errors.New("empty")
)

type stack struct {
	items []int
	name  string
}

func (s *stack) Len() int { return len(s.items) }

func (s *stack) push(item int) {
	if s.Len() < limit {
		s.items = append(s.items, item)
	}
}

func (s *stack) pop() (int, error) {
	if len(s.items) == 0 {
		return 0, errEmpty
	}
	last := s.items[len(s.items)-1]
	s.items = s.items[:len(s.items)-1]
	return last, nil
}

func grade(a, b int) string {
	text := ""
	switch rest := a % 3; {
	case rest == 0 && b > 2:
		text += "even"
		fallthrough
	case rest == 1:
		text += strings.Repeat("-", b%3)
	default:
		return `odd
	one`[:3]
	}
	return text + strconv.Itoa(a*2+b)
}

func measure(value interface{}) (size int) {
	defer func() {
		if recover() != nil {
			size = -1
		}
	}()
	switch known := value.(type) {
	case string:
		size = len(known)
	case int:
		size = weights[known]
	}
	return
}

func search(a, b int) int {
	found := 0
rows:
	for row := 0; row < a; row++ {
		for column, weight := range weights {
			if column > b {
				continue rows
			} else if weight*row > 9 {
				break rows
			} else {
				found += weight // once for each cell
			}
		}
	}
again:
	if found > 25 {
		found -= 7
		goto again
	}
	for {
		found++
		if found%4 == 0 {
			return found
		}
	}
}

// Tangle mixes what the others give.
func Tangle(a, b int) string {
	pile := &stack{name: "pile"}
	seen := map[int]bool{1: true}
	var total int
	for i := a; i < b; i += 2 {
		pile.push(i + 1)
		seen[i] = true
	}
	if top, err := pile.pop(); err == nil {
		total += top
	}
	_, ok := seen[b-a]
	low, high := a-1, b+1
	if ok {
		low, high = high, low
	}
	ready := make(chan int, 1)
	select {
	case ready <- low:
		total += high
	default:
		panic("full")
	}
	switch total % 3 {
	case 0, 1:
		total *= 2
	}
	return fmt.Sprintf("%s %d %s %d", pile.name, total+measure(b), grade(a, b), search(a, b))
}
