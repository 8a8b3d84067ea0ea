//! The program that the reports are tried on.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use tempfile::TempDir;

use super::compile_source;

/// Collects as often as its first argument says, from a hot method, and then ends as its second says.
const WORK: &str = r#"
public class Work {
    static Object[] old = new Object[100_000];

    static void fill(int round) {
        for (int i = 0; i < 1000; i++) old[(round * 1000 + i) * 7 % old.length] = i % 50 == 0 ? new int[12_000] : null;
    }

    static void fail(int depth, boolean really) {
        if (depth > 0) fail(depth - 1, really);
        else if (really) throw new IllegalStateException("on purpose");
    }

    public static void main(String[] args) {
        for (int round = 0; round < 2 * Integer.parseInt(args[0]); round++) {
            fill(round);
            if (round >= 10) java.util.Arrays.fill(old, null);
        }
        for (int i = 0; i < 20_000; i++) fail(3, false);
        if (args[1].equals("exit")) System.exit(3);
        fail(3, args[1].equals("throw"));
    }

    static class Base {}

    static class Derived extends Base {
        static { System.out.println("initialized"); }
    }
}"#;

pub fn work() -> PathBuf {
    compile_source("Work", WORK).join("Work.class")
}

/// A JDK of this version, whose `java` does nothing.
pub fn idle_jdk(version: &str) -> TempDir {
    let home = tempfile::tempdir().unwrap();
    let java = home.path().join("bin/java");
    fs::create_dir(home.path().join("bin")).unwrap();
    fs::write(home.path().join("release"), format!("JAVA_VERSION=\"{version}\"\n")).unwrap();
    fs::write(&java, "#!/bin/sh\n").unwrap();
    fs::set_permissions(java, fs::Permissions::from_mode(0o755)).unwrap();
    home
}
