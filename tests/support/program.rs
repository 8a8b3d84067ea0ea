//! The Java programs under `tests/programs`, and their directives.
//!
//! Each file outside `support/` is a program. `docs/testing.md` lists the directives.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;
use std::{env, fs};

use super::mode::Mode;
use super::{Jdk, Outcome, Run, cache, minijvm, repository};

#[derive(Default)]
pub struct Program {
    /// The path below `tests/programs`, without `.java`.
    pub name: String,
    source: PathBuf,
    /// A hash of the source and of the support classes.
    key: String,
    main_class: String,
    options: Vec<String>,
    minijvm_options: Vec<String>,
    /// For `javac` too, which then compiles the program apart from those with other options.
    language_options: Vec<String>,
    exit_status: i32,
    min_jdk: u32,
    max_jdk: Option<u32>,
    stress_every: Option<String>,
    skipped_modes: Vec<String>,
    /// The argument of each run. Without any, there is one run with none.
    cases: Vec<String>,
    /// Of the program's own library and the JDK's.
    preloaded: Vec<String>,
    link_options: Vec<String>,
}

impl Program {
    /// The programs that the JDK under test can compile.
    pub fn all() -> &'static [Program] {
        static ALL: OnceLock<Vec<Program>> = OnceLock::new();
        ALL.get_or_init(|| {
            let support = support_sources();
            let header = repository("tests/programs/support/natives.h");
            let support_key =
                cache::key(support.iter().chain([&header]).map(|file| fs::read(file).unwrap()).collect::<Vec<_>>());
            java_files(&repository("tests/programs"))
                .into_iter()
                .filter(|source| !support.contains(source))
                .map(|source| Program::read(source, &support_key))
                .filter(|program| {
                    (program.min_jdk..=program.max_jdk.unwrap_or(u32::MAX)).contains(&Jdk::current().feature_release())
                })
                .collect()
        })
    }

    pub fn named(name: &str) -> &'static Program {
        Program::all().iter().find(|program| program.name == name).unwrap_or_else(|| panic!("no program {name}"))
    }

    fn read(source: PathBuf, support_key: &str) -> Program {
        let text = fs::read_to_string(&source).unwrap();
        let name = source.strip_prefix(repository("tests/programs")).unwrap().with_extension("").display().to_string();
        let class = source.file_stem().unwrap().display();
        let main_class = match text.lines().find_map(|line| line.strip_prefix("package ")) {
            Some(package) => format!("{}.{class}", package.trim_end_matches(';')),
            None => class.to_string(),
        };
        let key = cache::key((&text, fs::read(source.with_extension("c")).ok(), support_key));
        let mut program = Program { name, source, key, main_class, ..Program::default() };
        let header = text.lines().take_while(|line| line.starts_with("//"));
        for directive in header.filter_map(|line| line.strip_prefix("// @")) {
            program.apply(directive).unwrap_or_else(|| panic!("{}: bad directive @{directive}", program.name));
        }
        program
    }

    fn apply(&mut self, directive: &str) -> Option<()> {
        let words = |text: &str| text.split_whitespace().map(String::from).collect::<Vec<_>>();
        let (name, value) = directive.split_once(' ')?;
        match name {
            "options" => self.options.extend(words(value)),
            "minijvm-options" => self.minijvm_options.extend(words(value)),
            "language" => self.language_options.extend(words(value)),
            "exit" => self.exit_status = value.parse().ok()?,
            "min-jdk" => self.min_jdk = value.parse().ok()?,
            "max-jdk" => self.max_jdk = Some(value.parse().ok()?),
            "stress-every" => self.stress_every = Some(value.into()),
            "cases" => self.cases = words(value),
            "preload" => self.preloaded = words(value),
            "link" => self.link_options = words(value),
            "skip" => {
                let (modes, _reason) = value.split_once(": ")?;
                self.skipped_modes.extend(words(modes));
            }
            _ => return None,
        }
        Some(())
    }

    pub fn runs_in(&self, mode: &Mode) -> bool {
        !self.skipped_modes.iter().any(|skipped| mode.has(skipped))
    }

    /// Runs the program on minijvm with `options`, and says how it differs from `java`, if it does.
    pub fn check(&self, options: &[impl AsRef<str>]) -> Result<(), String> {
        if self.cases.is_empty() {
            return self.check_case(options, None);
        }
        self.cases.iter().try_for_each(|case| self.check_case(options, Some(case)))
    }

    fn check_case(&self, options: &[impl AsRef<str>], case: Option<&str>) -> Result<(), String> {
        let expected = self.expected_output(case);
        let mut vm = minijvm();
        vm.args(options.iter().map(AsRef::as_ref)).args(&self.minijvm_options);
        let difference = self.run_case(&mut vm, case).difference_from(self.exit_status, &expected);
        difference.map_or(Ok(()), |difference| {
            let arguments: Vec<_> = vm.get_args().map(|argument| argument.to_string_lossy()).collect();
            Err(format!("minijvm {}\n{difference}", arguments.join(" ")))
        })
    }

    pub fn check_in(&self, mode: &Mode) -> Result<(), String> {
        mode.each_run(self.stress_every.as_deref().unwrap_or("1m"), |options| self.check(&options))
    }

    /// Runs the program in an empty folder, on the VM that `vm` starts.
    pub fn run_on(&self, vm: &mut Command) -> Outcome {
        self.run_case(vm, None)
    }

    fn run_case(&self, vm: &mut Command, case: Option<&str>) -> Outcome {
        let (scratch, jdk_libraries) = (tempfile::tempdir().unwrap(), Jdk::current().home.join("lib"));
        if let Some(folder) = self.library_folder() {
            let find = |name| [folder.join(name), jdk_libraries.join(name)].into_iter().find(|it| it.exists()).unwrap();
            vm.env("LD_PRELOAD", env::join_paths(self.preloaded.iter().map(find)).unwrap());
            vm.arg(format!("-Djava.library.path={}", folder.display()));
        }
        vm.current_dir(&scratch).args(&self.options).args(&self.language_options);
        vm.arg("-cp").arg(classes()).arg(&self.main_class).args(case).run()
    }

    /// Where `libName.so` is, if there is a `Name.c` beside the program.
    fn library_folder(&self) -> Option<PathBuf> {
        let source = Some(self.source.with_extension("c")).filter(|source| source.exists())?;
        let build = |folder: &Path| {
            let library = folder.join(format!("lib{}.so", source.file_stem().unwrap().display()));
            Jdk::current().c_compiler(&source, &library).args(&self.link_options).succeed().stdout
        };
        Some(cache::remember(&cache::key((&self.key, "library")), build).0)
    }

    fn expected_output(&self, case: Option<&str>) -> String {
        let ask_java = |_: &Path| {
            let outcome = self.run_case(&mut Jdk::current().java(), case);
            assert_eq!(outcome.status, Some(self.exit_status), "{} fails on java itself: {outcome}", self.name);
            assert!(!outcome.stdout.is_empty(), "{} prints nothing, so it tests nothing", self.name);
            outcome.stdout
        };
        cache::remember(&cache::key((&self.key, case)), ask_java).1
    }
}

/// The folder of every program's classes. The first call compiles, in one run, the programs that have changed.
fn classes() -> &'static Path {
    static CLASSES: OnceLock<PathBuf> = OnceLock::new();
    CLASSES.get_or_init(|| {
        let classes = cache::folder("programs");
        let _lock = cache::lock(&classes);
        let stamp = |program: &Program| classes.join(format!("{}.key", program.main_class));
        let is_stale = |program: &&Program| !fs::read_to_string(stamp(program)).is_ok_and(|key| key == program.key);
        let mut stale: Vec<_> = Program::all().iter().filter(is_stale).collect();
        stale.sort_by_key(|program| &program.language_options);
        for alike in stale.chunk_by(|one, other| one.language_options == other.language_options) {
            let sources: Vec<_> = alike.iter().map(|program| program.source.clone()).chain(support_sources()).collect();
            cache::javac_with(&alike[0].language_options, &sources, &classes);
            for program in alike {
                fs::write(stamp(program), &program.key).unwrap();
            }
        }
        classes
    })
}

fn support_sources() -> Vec<PathBuf> {
    java_files(&repository("tests/programs/support"))
}

pub fn java_files(folder: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            files.extend(java_files(&path));
        } else if path.extension().is_some_and(|extension| extension == "java") {
            files.push(path);
        }
    }
    files.sort();
    files
}
