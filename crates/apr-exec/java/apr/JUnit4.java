package apr;

import java.net.URLDecoder;
import java.net.URLEncoder;
import java.util.List;
import org.junit.Ignore;
import org.junit.runner.Description;
import org.junit.runner.Request;
import org.junit.runner.manipulation.Filter;
import org.junit.runner.notification.Failure;
import org.junit.runner.notification.RunListener;
import org.junit.runner.notification.RunNotifier;

/** A selector is the class to hand to JUnit, a space, and the test's encoded display name. */
final class JUnit4 implements Framework {
    @Override
    public void list(List<Class<?>> classes, String reported, Listener listener) throws Exception {
        for (Class<?> root : classes) {
            list(root, Request.aClass(root).getRunner().getDescription(), listener);
        }
    }

    private void list(Class<?> root, Description node, Listener listener) throws Exception {
        if (node.getAnnotation(Ignore.class) != null) {
            return;
        }
        String method = node.getMethodName();
        if (node.isTest() && method != null && !method.equals("initializationError")) {
            String encoded = URLEncoder.encode(node.getDisplayName(), "UTF-8");
            listener.found(root.getName() + " " + encoded, node.getClassName() + "#" + method);
        }
        for (Description child : node.getChildren()) {
            list(root, child, listener);
        }
    }

    @Override
    public void run(String selector, Result result) throws Exception {
        String[] parts = selector.split(" ");
        String wanted = URLDecoder.decode(parts[1], "UTF-8");
        Class<?> root = Class.forName(parts[0], false, Thread.currentThread().getContextClassLoader());
        RunNotifier notifier = new RunNotifier();
        notifier.addListener(new RunListener() {
            // An old-style suite cannot be filtered in depth, so other tests may run too.
            private boolean concerns(Description node) {
                return node.getMethodName() == null || node.getDisplayName().equals(wanted);
            }

            @Override
            public void testFailure(Failure failure) {
                if (concerns(failure.getDescription())) {
                    result.fail(failure.getException());
                }
            }

            @Override
            public void testAssumptionFailure(Failure failure) {
                testIgnored(failure.getDescription());
            }

            @Override
            public void testIgnored(Description node) {
                if (concerns(node)) {
                    result.end(false);
                }
            }

            @Override
            public void testFinished(Description node) {
                if (node.getDisplayName().equals(wanted)) {
                    result.end(true);
                }
            }
        });
        Request.aClass(root).filterWith(only(wanted)).getRunner().run(notifier);
    }

    private static Filter only(String wanted) {
        return new Filter() {
            @Override
            public boolean shouldRun(Description node) {
                return node.getDisplayName().equals(wanted)
                        || node.getChildren().stream().anyMatch(this::shouldRun);
            }

            @Override
            public String describe() {
                return wanted;
            }
        };
    }
}
