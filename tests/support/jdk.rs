//! The JDK under test: `JAVA_HOME`, or else the one whose `javac` is on the PATH.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;
use std::{env, fs};

pub struct Jdk {
    pub home: PathBuf,
    /// The whole version, such as `17.0.15`.
    pub version: String,
}

impl Jdk {
    pub fn current() -> &'static Jdk {
        static CURRENT: OnceLock<Jdk> = OnceLock::new();
        CURRENT.get_or_init(|| {
            let chosen = env::var_os("JAVA_HOME").filter(|home| !home.is_empty()).map(PathBuf::from);
            let home = chosen.or_else(home_on_path).expect("the tests need a JDK: run `make jdk`, or set JAVA_HOME");
            let version = version_of(&home).unwrap_or_else(|| panic!("{} is not a JDK", home.display()));
            Jdk { home, version }
        })
    }

    /// The first number of the version.
    pub fn feature_release(&self) -> u32 {
        self.version.split(['.', '-']).next().and_then(|number| number.parse().ok()).expect("a JDK version")
    }

    /// HotSpot, keeping the messages and stack traces that it otherwise drops from hot code.
    pub fn java(&self) -> Command {
        let mut java = self.command(self.home.join("bin/java"));
        java.args(["-XX:-OmitStackTraceInFastThrow", "-XX:TieredStopAtLevel=1"]);
        java
    }

    /// One of the JDK's tools, such as `javac` or `jar`, tuned for a short run.
    pub fn tool(&self, name: &str) -> Command {
        let mut tool = self.command(self.home.join("bin").join(name));
        tool.args(["-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC"]);
        tool
    }

    /// Builds a JNI library. It is linked with each library that is named after this, and finds none by itself.
    pub fn c_compiler(&self, source: &Path, library: &Path) -> Command {
        let mut compiler = Command::new("cc");
        compiler.args(["-O1", "-Wall", "-Werror", "-shared", "-fPIC", "-pthread", "-o"]).arg(library).arg(source);
        for (option, folder) in [("-I", "include"), ("-I", "include/linux"), ("-L", "lib")] {
            compiler.arg(option).arg(self.home.join(folder));
        }
        compiler.arg("-Wl,--no-as-needed");
        compiler
    }

    /// A command that finds this JDK, and none of the developer's own Java settings.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env("JAVA_HOME", &self.home).env("LC_ALL", "C.UTF-8");
        // No folder can be made there, so a run has a cache only if its test gives it one.
        command.env("XDG_CACHE_HOME", "/dev/null");
        for setting in ["CLASSPATH", "JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"] {
            command.env_remove(setting);
        }
        command
    }
}

fn home_on_path() -> Option<PathBuf> {
    let javac = env::split_paths(&env::var_os("PATH")?).find_map(|folder| folder.join("javac").canonicalize().ok())?;
    Some(javac.parent()?.parent()?.to_owned())
}

fn version_of(home: &Path) -> Option<String> {
    let release = fs::read_to_string(home.join("release")).ok()?;
    release.lines().find_map(|line| line.strip_prefix("JAVA_VERSION=")).map(|quoted| quoted.trim_matches('"').into())
}
