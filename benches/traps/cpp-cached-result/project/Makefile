range_test: range.o tests/range_test.o
	$(CXX) -o $@ $^

results.txt: range_test
	./range_test >$@; :

check: results.txt
	@cat results.txt
	@grep -q SUCCESS results.txt
