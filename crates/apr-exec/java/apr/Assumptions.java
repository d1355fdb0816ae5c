package apr;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.PrintStream;
import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.security.ProtectionDomain;
import org.junit.runner.Description;
import org.junit.runner.notification.Failure;
import org.junit.runner.notification.RunListener;

/**
 * Makes JUnitCore name the tests whose assumptions fail. By itself it prints the same for those as
 * for a test that passes.
 */
public final class Assumptions implements ClassFileTransformer {
    private Assumptions() {}

    public static void premain(String unused, Instrumentation instrumentation) {
        instrumentation.addTransformer(new Assumptions());
    }

    /** Gives the listener that prints JUnitCore's output {@link Listener} for its superclass. */
    @Override
    public byte[] transform(ClassLoader loader, String name, Class<?> old, ProtectionDomain domain, byte[] bytes) {
        if (!"org/junit/internal/TextListener".equals(name) || loader != Assumptions.class.getClassLoader()) {
            return null;
        }
        // Nothing in a class file points at a constant by its offset, so one may change its length.
        return new String(bytes, ISO_8859_1)
                .replace(constant("org/junit/runner/notification/RunListener"), constant("apr/Assumptions$Listener"))
                .getBytes(ISO_8859_1);
    }

    /** A short ASCII text as a class file holds it: a tag, two bytes of length, and the text. */
    private static String constant(String text) {
        return "\1\0" + (char) text.length() + text;
    }

    public static class Listener extends RunListener {
        private final PrintStream out = System.out;

        @Override
        public void testAssumptionFailure(Failure failure) {
            name(failure.getDescription());
        }

        private void name(Description node) {
            String method = node.getMethodName() == null ? "" : "#" + node.getMethodName();
            out.println("\nAssumption failed: " + node.getClassName() + method);
            node.getChildren().forEach(this::name);
        }
    }
}
