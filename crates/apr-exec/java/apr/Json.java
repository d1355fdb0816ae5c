package apr;

final class Json {
    private Json() {}

    /** ASCII only, so that it passes through a stream of any encoding. */
    static String quote(String text) {
        StringBuilder out = new StringBuilder("\"");
        text.codePoints().forEach(point -> {
            boolean isLoneSurrogate = point >= 0xd800 && point <= 0xdfff;
            for (char c : Character.toChars(isLoneSurrogate ? '?' : point)) {
                if (c < ' ' || c > '~' || c == '"' || c == '\\') {
                    out.append("\\u").append(Integer.toHexString(0x10000 | c), 1, 5);
                } else {
                    out.append(c);
                }
            }
        });
        return out.append('"').toString();
    }
}
