from shop import label

assert label(4, "abcde") == "  5. e {"
print("holdout ok")
