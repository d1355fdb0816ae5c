//! Maven and Gradle projects, repaired with the real tools and no flags. `.ci/java-tools` installs
//! the tools.
//!
//! Each project has two modules. The failing test is in the first, and only a test of the second
//! tells the right patch from some wrong ones.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::Value;

const PRICE: &str = "package core;

public class Price {
    public static int of(int count) {
        if (count > 10) {
            return count * 2;
        }
        return count * 3;
    }
}
";
const BASKET: &str = "package shop;
public class Basket {
    public static int total(int a, int b) { return core.Price.of(a) + core.Price.of(b); }
}";
const PRICE_TEST: &str = "package core; IMPORTS
public class PriceTest {
    @Test public void ten() { assertEquals(20, Price.of(10)); }
    @Test public void eleven() { assertEquals(22, Price.of(11)); }
}";
const BASKET_TEST: &str = "package shop; IMPORTS
public class BasketTest {
    @Test public void few() { assertEquals(30, Basket.total(1, 9)); }
    @Test public void runsInItsModule() { assertTrue(new java.io.File(\"src/main/java/shop\").exists()); }
}";

/// Lays out the project with the `build` files, and checks its repair.
fn assert_repairs(imports: &str, build: &[(&str, &str)], home: impl Fn(&Path, &mut Command)) {
    let outer = tempfile::tempdir().unwrap();
    let dir = outer.path().join("my shop");
    let sources = [
        ("core/src/main/java/core/Price.java", PRICE),
        ("core/src/test/java/core/PriceTest.java", PRICE_TEST),
        ("shop/src/main/java/shop/Basket.java", BASKET),
        ("shop/src/test/java/shop/BasketTest.java", BASKET_TEST),
    ];
    for (path, text) in sources.iter().chain(build) {
        fs::create_dir_all(dir.join(path).parent().unwrap()).unwrap();
        fs::write(dir.join(path), text.replace("IMPORTS", imports)).unwrap();
    }
    // Each further worker would start the build tool several times more. The pause in Gradle's
    // build is longer than the time-out, and is no hang.
    fs::write(dir.join("mwrepair.toml"), "jobs = 1\ntest-timeout = 10").unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_mwrepair"));
    home(&dir, command.arg("repair").arg(&dir));
    let output = command.output().unwrap();
    let [patch, messages] = [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
    assert!(patch.contains("+        if (count >= 10) {"), "{patch}{messages}");

    let report = fs::read(dir.join("mwrepair.out/report.json")).unwrap();
    let report: Value = serde_json::from_slice(&report).unwrap();
    assert_eq!(report["path"], "warm-jvm", "{messages}");
    assert_eq!(report["passing_tests"], 3, "{messages}");
}

#[test]
#[ignore = "needs Maven and Debian's plug-ins for it"]
fn maven() {
    let parent = "<groupId>demo</groupId><artifactId>all</artifactId><version>1</version>";
    let plugins = [("resources", "3.3.0"), ("compiler", "3.10.1"), ("surefire", "2.22.3")].map(|(name, version)| {
        format!("<plugin><artifactId>maven-{name}-plugin</artifactId><version>{version}</version></plugin>")
    });
    let needs = |group: &str, name: &str, version: &str| {
        format!(
            "<dependencies><dependency><groupId>{group}</groupId><artifactId>{name}</artifactId>\
             <version>{version}</version></dependency></dependencies>"
        )
    };
    let pom = |body: String| format!("<project><modelVersion>4.0.0</modelVersion>{body}</project>");
    let all = pom(format!(
        "{parent}<packaging>pom</packaging><modules><module>core</module><module>shop</module></modules>\
         <properties><maven.compiler.source>8</maven.compiler.source>\
         <maven.compiler.target>8</maven.compiler.target></properties>\
         {}<build><plugins>{}</plugins></build>",
        needs("junit", "junit", "4.x"),
        plugins.concat(),
    ));
    let module =
        |name, rest| pom(format!("<parent>{parent}</parent><artifactId>{name}</artifactId>{rest}"));
    let build = [
        ("pom.xml", &*all),
        ("core/pom.xml", &module("core", String::new())),
        ("shop/pom.xml", &module("shop", needs("demo", "core", "1"))),
        (".mvn/maven.config", "-Dmaven.repo.local=/usr/share/maven-repo\n"),
        (".mvn/jvm.config", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC\n"),
    ];
    assert_repairs("import org.junit.Test; import static org.junit.Assert.*;", &build, |_, _| {});
}

#[test]
#[ignore = "needs Gradle and junit5"]
fn gradle() {
    let script = "subprojects {
        apply plugin: 'java-library'
        dependencies {
            testImplementation fileTree('/usr/share/java') {
                include 'junit-jupiter-api.jar', 'junit-jupiter-engine.jar', 'opentest4j.jar', 'apiguardian-api.jar'
                include 'junit-platform-commons.jar', 'junit-platform-engine.jar', 'junit-platform-launcher.jar'
            }
        }
        test { useJUnitPlatform() }
    }
    project(':core') {
        def price = file('src/main/java/core/Price.java')
        test.doFirst {
            def isUnedited = price.text.contains('> 10') && !price.text.contains('Apr')
            if (isUnedited && System.getenv('PAUSE')) sleep(11000)
        }
    }
    project(':shop') { dependencies { implementation project(':core') } }";
    let build = [
        ("settings.gradle", "include 'core', 'shop'"),
        ("build.gradle", script),
        (
            "gradle.properties",
            "org.gradle.caching=true\norg.gradle.configuration-cache=true\n\
             org.gradle.jvmargs=-XX:TieredStopAtLevel=1 -XX:+UseSerialGC\n",
        ),
        // A wrapper whose distribution was never downloaded.
        ("gradlew", "#!/bin/sh\nexit 1\n"),
        (
            "gradle/wrapper/gradle-wrapper.properties",
            "distributionUrl=https\\://example.invalid/gradle-9.0-bin.zip\n",
        ),
    ];
    let imports =
        "import org.junit.jupiter.api.Test; import static org.junit.jupiter.api.Assertions.*;";
    assert_repairs(imports, &build, |dir, mwrepair| {
        // The user has seen the test fail, so the other module's tests are up to date and cached.
        let home = ("GRADLE_USER_HOME", dir.with_file_name("gradle-home"));
        let mut gradle = Command::new("gradle");
        gradle.args(["--offline", "--no-daemon", "--continue", "test"]).current_dir(dir);
        let output = gradle.envs([home.clone()]).output().unwrap();
        assert!(String::from_utf8_lossy(&output.stdout).contains("ten() FAILED"), "{output:?}");
        mwrepair.envs([home]).env("PAUSE", "1");
    });
}
