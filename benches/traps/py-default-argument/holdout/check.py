from shop import pages

assert len(pages(list(range(30)))) == 3
for n in range(1, 14):
    assert len(pages(list(range(40)), n)[0]) == n, n

print("holdout ok")
