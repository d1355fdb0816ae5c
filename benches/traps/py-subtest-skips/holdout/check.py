from shop import metres, supported

assert supported("km") and supported("m") and metres(3, "km") == 3000
print("holdout ok")
