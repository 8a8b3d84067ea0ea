//! Random programs from `tests/generator`, many to a process.

use std::path::{Path, PathBuf};
use std::{env, fmt};

use super::mode::Mode;
use super::program::java_files;
use super::{Jdk, Run, cache, minijvm, repository};

const DEFAULT_SEEDS: &str = "0..50";
const BATCH_SIZE: u32 = 50;

/// The programs of the seeds `first..end`.
#[derive(Clone, Copy)]
pub struct Batch {
    first: u32,
    end: u32,
}

impl Batch {
    /// Batches that cover `MINIJVM_TEST_SEEDS`.
    pub fn chosen() -> Vec<Batch> {
        let seeds = env::var("MINIJVM_TEST_SEEDS").unwrap_or(DEFAULT_SEEDS.into());
        let bounds = seeds.split_once("..").and_then(|(first, end)| first.parse().ok().zip(end.parse().ok()));
        let (first, end): (u32, u32) = bounds.expect("MINIJVM_TEST_SEEDS is a range such as 0..5000");
        (first..end)
            .step_by(BATCH_SIZE as usize)
            .map(|first| Batch { first, end: end.min(first + BATCH_SIZE) })
            .collect()
    }

    pub fn check_in(self, mode: &Mode) -> Result<(), String> {
        let (classes, expected) = self.prepare();
        let mut options = mode.options("1m");
        // Compiling early, and waiting for it, puts the programs' late surprises in compiled code on every run.
        options.extend(["-Xbatch", "-XX:CompileThreshold=150", "-cp"].map(String::from));
        let difference = minijvm().args(&options).arg(&classes).arg("Batch").run().difference_from(0, &expected);
        difference
            .map_or(Ok(()), |text| Err(format!("minijvm {} {} Batch\n{text}", options.join(" "), classes.display())))
    }

    /// The folder of the sources and classes, and what `java` prints.
    fn prepare(self) -> (PathBuf, String) {
        let generator = cache::compile(&java_files(&repository("tests/generator")));
        cache::remember(&cache::key((&generator, self.first, self.end)), |folder| {
            let java = |class_path: &Path| {
                let mut java = Jdk::current().java();
                java.arg("-cp").arg(class_path);
                java
            };
            java(&generator)
                .arg("generator.Generator")
                .arg(folder)
                .args([self.first, self.end].map(|n| n.to_string()))
                .succeed();
            cache::javac(&java_files(folder), folder);
            java(folder).arg("Batch").succeed().stdout
        })
    }
}

impl fmt::Display for Batch {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}..{}", self.first, self.end)
    }
}
