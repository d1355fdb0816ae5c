package apr;

import java.nio.ByteBuffer;

/** Where an instrumented class finds the board, so that no candidate has to map it again. */
public final class SharedBoard {
    public static ByteBuffer BYTES;

    private SharedBoard() {}
}
