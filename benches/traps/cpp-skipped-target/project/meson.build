project('shop', 'cpp')
gtest = dependency('gtest_main')
test('shop', executable('shop_test', 'shop.cpp', 'tests/shop_test.cpp', dependencies: gtest))
