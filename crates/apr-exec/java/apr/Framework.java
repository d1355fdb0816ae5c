package apr;

import java.util.List;

/** One version of JUnit. It finds the project's classes through the thread's context loader. */
interface Framework {
    /**
     * Names every test of the classes. Tests that are made at run time have to be run for that,
     * which is done only if their method or class appears in {@code reported}.
     */
    void list(List<Class<?>> classes, String reported, Listener listener) throws Exception;

    /** Runs the test that {@link #list} gave this selector. */
    void run(String selector, Result result) throws Exception;

    interface Listener {
        void found(String selector, String... names);
    }

    /** What one test did. A failure of its fixtures counts, and is never taken back. */
    final class Result {
        String outcome = "missing";
        Throwable cause;

        synchronized void fail(Throwable thrown) {
            outcome = "failed";
            cause = cause == null ? thrown : cause;
        }

        synchronized void end(boolean passed) {
            if (outcome.equals("missing")) {
                outcome = passed ? "passed" : "skipped";
            }
        }
    }
}
