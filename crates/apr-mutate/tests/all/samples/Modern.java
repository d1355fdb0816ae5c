/** What Java gained between 8 and 17. */
record Modern(int low, int high) {
    enum Size { SMALL, LARGE }

    Modern {
        if (low > high + 100) {
            throw new IllegalArgumentException("""
                low is
                  too high""");
        }
    }

    static int length(Object value) {
        if (!(value instanceof String text)) {
            return 0;
        }
        var total = text.length() + 1;
        if (value instanceof CharSequence chars && total > 2) {
            total += chars.length();
        }
        return total;
    }

    static int tangle(int a, int b) {
        var range = new Modern(a, b);
        int total = switch (a % 3) {
            case 0 -> range.low + 1;
            case 1 -> {
                int twice = b * 2;
                yield twice + length("ab".repeat(b));
            }
            default -> length(b) - 1;
        };
        switch (b > 2 ? Size.LARGE : Size.SMALL) {
            case SMALL -> total += 7;
            case LARGE -> {
                total ^= range.high;
            }
        }
        return total;
    }
}
