package apr;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.lang.management.ManagementFactory;
import java.net.URISyntaxException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.security.ProtectionDomain;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * Notes how a JVM that runs JUnit was set up, and changes nothing.
 *
 * <p>Each kind of note is a file of NUL-terminated texts. They are written as classes load,
 * because a test may hang or halt.
 */
public final class Agent implements ClassFileTransformer {
    private final String folder;
    private final List<String> options = ManagementFactory.getRuntimeMXBean().getInputArguments();
    private final Set<Object> seen = new HashSet<>();
    private File record;

    private Agent(String folder) {
        this.folder = folder;
    }

    public static void premain(String folder, Instrumentation instrumentation) {
        instrumentation.addTransformer(new Agent(folder));
    }

    @Override
    public byte[] transform(ClassLoader loader, String name, Class<?> old, ProtectionDomain domain, byte[] bytes) {
        URL source = domain == null || domain.getCodeSource() == null ? null : domain.getCodeSource().getLocation();
        if (loader != null && name != null && source != null && source.getProtocol().equals("file")) {
            try {
                observe(loader, name, source);
            } catch (IOException | URISyntaxException unwritten) {
                // Without these notes the tests are only run more slowly.
            }
        }
        return null;
    }

    private synchronized void observe(ClassLoader loader, String name, URL source) throws IOException, URISyntaxException {
        boolean isJUnit = name.startsWith("org/junit/");
        boolean isProjects = source.getPath().endsWith("/");
        if (!isJUnit && !isProjects) {
            return;
        }
        if (record == null) {
            record = Files.createTempDirectory(Paths.get(folder), "jvm").toFile();
        }
        if (isProjects) {
            note("classes", name.replace('/', '.'));
        }
        if (isJUnit && seen.add("JUnit")) {
            noteLaunch();
        }
        if (name.equals("org/junit/platform/launcher/core/LauncherFactory")) {
            note("platform", "");
        }
        if (seen.add(source.toString())) {
            notePath(loader, source);
        }
    }

    private void noteLaunch() throws IOException {
        note("dir", System.getProperty("user.dir"));
        note("home", System.getProperty("java.home"));
        note("command", System.getProperty("sun.java.command", ""));
        for (String option : options) {
            note("options", option);
        }
        Files.write(record.toPath().resolve("arguments"), Files.readAllBytes(Paths.get("/proc/self/cmdline")));
        Files.write(record.toPath().resolve("variables"), Files.readAllBytes(Paths.get("/proc/self/environ")));
    }

    /** Build tools set the class path and other properties late, and launchers make loaders of their own. */
    private void notePath(ClassLoader loader, URL source) throws IOException, URISyntaxException {
        for (String entry : System.getProperty("java.class.path").split(":")) {
            note("path", new File(entry).getAbsolutePath());
        }
        if (loader instanceof URLClassLoader) {
            for (URL entry : ((URLClassLoader) loader).getURLs()) {
                note("path", new File(entry.toURI()).getPath());
            }
        }
        note("path", new File(source.toURI()).getPath());
        try (OutputStream out = new FileOutputStream(new File(record, "properties"))) {
            System.getProperties().store(out, null);
        }
    }

    private void note(String kind, String text) throws IOException {
        try (OutputStream out = new FileOutputStream(new File(record, kind), true)) {
            out.write(text.concat("\0").getBytes(UTF_8));
        }
    }
}
