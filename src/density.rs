//! `--density`: loads, links and compiles all of a module, jar or folder, and runs none of it.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, BufReader};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use indicatif::{ProgressBar, ProgressStyle};
use natives::Jdk;
use vm::{Class, KnownMethod, Loader, Method, Thread, vm};

use crate::options::Result;
use crate::report::code_cache::{CodeCache, Coverage, Scope};

/// The compiler recurses over inlined calls and over a graph's nodes.
const WORKER_STACK_BYTES: usize = 16 << 20;

static SYSTEM_LOADER: KnownMethod =
    KnownMethod::new("java/lang/ClassLoader", "getSystemClassLoader", "()Ljava/lang/ClassLoader;");

/// The classes to compile.
pub struct Target {
    name: String,
    /// Where they are, unless they are a module of the JDK.
    pub path: Option<PathBuf>,
    classes: Vec<String>,
}

impl Target {
    /// A module of the JDK comes before a folder of the same name, which `./` can still name.
    pub fn find(what: &OsStr, jdk: &Jdk) -> Result<Target> {
        let (name, path) = (what.to_string_lossy().into_owned(), Path::new(what));
        let classes = jdk.classes(&name);
        if !classes.is_empty() {
            return Ok(Target { name, path: None, classes });
        }
        let mut files = Vec::new();
        let listed = match path.metadata() {
            Ok(found) if found.is_dir() => list_folder(path, Path::new(""), &mut files),
            Ok(_) => list_jar(path, &mut files),
            Err(_) => {
                return Err(format!(
                    "--density {name}: there is no such jar or folder, and the JDK has no classes in such a module. \
                     Name a jar, a folder of classes, or a module such as java.base"
                ));
            }
        };
        listed
            .map_err(|error| format!("--density {name}: it cannot be read as a jar or a folder of classes: {error}"))?;
        let names = files.iter().filter_map(|file| file.strip_suffix(".class"));
        let names = names.filter(|name| !name.starts_with("META-INF/") && *name != "module-info");
        let mut classes: Vec<_> = names.map(String::from).collect();
        if classes.is_empty() {
            return Err(format!("--density {name}: it holds no class files. Compile its sources with javac first"));
        }
        classes.sort();
        Ok(Target { name, path: Some(path.into()), classes })
    }

    pub fn module(&self) -> Option<&str> {
        self.path.is_none().then_some(&self.name)
    }

    pub fn link(self, thread: &Thread) -> vm::Result<Linked> {
        let loader = Loader::of(thread, SYSTEM_LOADER.call_for_object(thread, &[])?);
        let (mut classes, mut methods, mut unlinked_classes) = (Vec::new(), Vec::new(), Vec::new());
        let progress = progress_bar("Loading", self.classes.len());
        for name in progress.wrap_iter(self.classes.iter()) {
            let units: Vec<_> = name.encode_utf16().collect();
            let loaded = loader.load(thread, classfile::mutf8::from_utf16(&units).as_slice().into());
            classes.extend(loaded);
            match loaded.and_then(|class| class.link(thread).map(|()| class)) {
                Ok(class) => methods.extend(class.methods().iter().filter(|method| method.code().is_some())),
                Err(vm::Thrown) => unlinked_classes.push((name.replace('/', "."), take_reason(thread))),
            }
        }
        progress.finish_and_clear();
        Ok(Linked { name: self.name, classes, methods, unlinked_classes })
    }
}

/// A target whose classes have been loaded and, where possible, linked.
pub struct Linked {
    name: String,
    classes: Vec<&'static Class>,
    methods: Vec<&'static Method>,
    unlinked_classes: Vec<(String, String)>,
}

impl Linked {
    pub fn compile(self, thread: &Thread, filter: Option<String>) -> CodeCache {
        let Linked { name, classes, methods, unlinked_classes } = self;
        let failed_methods = compile_all(thread, &methods);
        let coverage = Coverage { methods_with_code: methods.len(), unlinked_classes, failed_methods };
        CodeCache::measure(Scope { subject: name, filter, c2: None }, &classes, Some(coverage))
    }
}

fn list_jar(jar: &Path, files: &mut Vec<String>) -> io::Result<()> {
    files.extend(zip::ZipArchive::new(BufReader::new(File::open(jar)?))?.file_names().map(String::from));
    Ok(())
}

/// Links to folders are not followed, as they may form a cycle.
fn list_folder(root: &Path, below: &Path, files: &mut Vec<String>) -> io::Result<()> {
    for entry in root.join(below).read_dir()? {
        let entry = entry?;
        let path = below.join(entry.file_name());
        if entry.file_type()?.is_dir() {
            list_folder(root, &path, files)?;
        } else {
            files.push(path.to_string_lossy().into());
        }
    }
    Ok(())
}

/// Takes the pending exception, and gives its class and the first line of its message.
fn take_reason(thread: &Thread) -> String {
    let error = thread.take_exception().expect("a failure leaves an exception");
    let message = vm::error::message_of(error).unwrap_or_default();
    format!("{}: {}", Class::of(error), message.lines().next().unwrap_or_default())
}

/// Compiles on every processor, and returns the methods that failed, each with the reason.
fn compile_all(thread: &Thread, methods: &[&'static Method]) -> Vec<(String, String)> {
    let progress = progress_bar("Compiling", methods.len());
    let next = AtomicUsize::new(0);
    let work = |thread: &Thread| {
        let mut failures = Vec::new();
        while let Some(&method) = methods.get(next.fetch_add(1, Relaxed)) {
            if let Err(failure) = jit::compile_now(thread, method) {
                let name = format!("{}::{}{}", method.class(), method.name(), method.descriptor());
                failures.push((name, failure.to_string()));
            }
            progress.inc(1);
        }
        failures
    };
    let help = || {
        let helper = Thread::attach(vm().options.stack_size).ok()?;
        let failures = work(helper);
        // SAFETY: it has run no Java code, and this is its last use.
        unsafe { helper.detach() };
        Some(failures)
    };
    let mut failures = std::thread::scope(|scope| {
        let start = |_| std::thread::Builder::new().stack_size(WORKER_STACK_BYTES).spawn_scoped(scope, help).ok();
        let helpers: Vec<_> = (1..heap::container::processors()).filter_map(start).collect();
        let mut failures = work(thread);
        for helper in helpers {
            failures.extend(thread.blocking(|| helper.join()).expect("a compiler thread panicked").unwrap_or_default());
        }
        failures
    });
    progress.finish_and_clear();
    failures.sort();
    failures
}

/// It shows only on a terminal.
fn progress_bar(doing: &'static str, steps: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{msg:9} [{bar:40}] {human_pos}/{human_len}, {eta} left");
    let style = style.expect("the template is valid").progress_chars("=> ");
    ProgressBar::new(steps as u64).with_style(style).with_message(doing)
}
