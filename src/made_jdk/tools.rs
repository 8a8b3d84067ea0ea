//! The JDK's tools. Each is a module's class, run with a command line of its own kind.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use crate::options::Result;
use crate::program::expand_wildcards;

pub struct Tool {
    pub name: &'static str,
    main: &'static str,
    /// For the VM.
    options: &'static [&'static str],
    /// Whether `DIR/*` in its class path is for the launcher to expand.
    takes_wildcards: bool,
}

const ALL_MODULES: &[&str] = &["--add-modules=ALL-DEFAULT"];
const CONSOLE_OPTIONS: &[&str] = &[
    "--add-modules=ALL-DEFAULT",
    "--add-opens=java.base/java.io=jdk.jconsole",
    "-Djconsole.showOutputViewer",
    "-Djdk.attach.allowAttachSelf=true",
];

const fn tool(name: &'static str, main: &'static str) -> Tool {
    Tool { name, main, options: &[], takes_wildcards: false }
}

const fn reads_classes(name: &'static str, main: &'static str) -> Tool {
    Tool { takes_wildcards: true, ..tool(name, main) }
}

static TOOLS: &[Tool] = &[
    tool("jar", "jdk.jartool/sun.tools.jar.Main"),
    tool("jarsigner", "jdk.jartool/sun.security.tools.jarsigner.Main"),
    Tool { options: ALL_MODULES, ..reads_classes("javac", "jdk.compiler/com.sun.tools.javac.Main") },
    Tool { options: ALL_MODULES, ..reads_classes("javadoc", "jdk.javadoc/jdk.javadoc.internal.tool.Main") },
    reads_classes("javap", "jdk.jdeps/com.sun.tools.javap.Main"),
    tool("jcmd", "jdk.jcmd/sun.tools.jcmd.JCmd"),
    Tool { options: CONSOLE_OPTIONS, ..tool("jconsole", "jdk.jconsole/sun.tools.jconsole.JConsole") },
    tool("jdb", "jdk.jdi/com.sun.tools.example.debug.tty.TTY"),
    reads_classes("jdeprscan", "jdk.jdeps/com.sun.tools.jdeprscan.Main"),
    reads_classes("jdeps", "jdk.jdeps/com.sun.tools.jdeps.Main"),
    tool("jfr", "jdk.jfr/jdk.jfr.internal.tool.Main"),
    tool("jhsdb", "jdk.hotspot.agent/sun.jvm.hotspot.SALauncher"),
    tool("jimage", "jdk.jlink/jdk.tools.jimage.Main"),
    tool("jinfo", "jdk.jcmd/sun.tools.jinfo.JInfo"),
    Tool { options: ALL_MODULES, ..reads_classes("jlink", "jdk.jlink/jdk.tools.jlink.internal.Main") },
    tool("jmap", "jdk.jcmd/sun.tools.jmap.JMap"),
    reads_classes("jmod", "jdk.jlink/jdk.tools.jmod.Main"),
    reads_classes("jnativescan", "jdk.jdeps/com.sun.tools.jnativescan.Main"),
    tool("jpackage", "jdk.jpackage/jdk.jpackage.main.Main"),
    tool("jps", "jdk.jcmd/sun.tools.jps.Jps"),
    Tool { options: ALL_MODULES, ..tool("jrunscript", "java.scripting/com.sun.tools.script.shell.Main") },
    reads_classes("jshell", "jdk.jshell/jdk.internal.jshell.tool.JShellToolProvider"),
    tool("jstack", "jdk.jcmd/sun.tools.jstack.JStack"),
    tool("jstat", "jdk.jcmd/sun.tools.jstat.Jstat"),
    tool("jstatd", "jdk.jstatd/sun.tools.jstatd.Jstatd"),
    tool("jwebserver", "jdk.httpserver/sun.net.httpserver.simpleserver.JWebServer"),
    tool("keytool", "java.base/sun.security.tools.keytool.Main"),
    tool("rmiregistry", "java.rmi/sun.rmi.registry.RegistryImpl"),
    reads_classes("serialver", "jdk.compiler/sun.tools.serialver.SerialVer"),
];

impl Tool {
    pub fn named(name: &OsStr) -> Option<&'static Tool> {
        TOOLS.iter().find(|tool| name == tool.name)
    }

    /// Such a tool makes runtime images from the files under `java.home`, and checks that they are the JDK's own.
    pub fn copies_the_jdk(&self) -> bool {
        matches!(self.name, "jlink" | "jpackage")
    }

    /// The command line of `java` that runs the tool. Wherever it stands, `-JOPTION` is an option for the VM.
    pub fn command_line(&self, home: &Path, arguments: Vec<OsString>) -> Result<Vec<OsString>> {
        let joined = |start: &str, rest: &OsStr| [start.as_ref(), rest].join(OsStr::new(""));
        let mut words = vec![joined("-Dapplication.home=", home.as_ref())];
        words.extend(std::env::var_os("CLASSPATH").map(|path| joined("-Denv.class.path=", &expand_wildcards(&path))));
        words.extend(self.options.iter().map(OsString::from));
        let mut own: Vec<OsString> = Vec::new();
        for argument in arguments {
            let follows_option = own.last().is_some_and(|it| it == "-cp" || it == "-classpath" || it == "--class-path");
            let after = |start: &str| argument.as_bytes().strip_prefix(start.as_bytes()).map(OsStr::from_bytes);
            match (after("-J"), after("--class-path=")) {
                (Some(option), _) if option.is_empty() => {
                    return Err("-J must not be followed by a space: write it as in -J-Xmx1g".into());
                }
                (Some(option), _) => words.push(option.into()),
                (_, Some(path)) if self.takes_wildcards => own.push(joined("--class-path=", &expand_wildcards(path))),
                _ if self.takes_wildcards && follows_option => own.push(expand_wildcards(&argument)),
                _ => own.push(argument),
            }
        }
        Ok(words.into_iter().chain(["-m".into(), self.main.into()]).chain(own).collect())
    }
}
