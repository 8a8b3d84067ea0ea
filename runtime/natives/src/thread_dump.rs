//! The report of every thread's stack that SIGQUIT asks for.

use std::io::Write;

use vm::{Thread, stop_the_world, string};

use crate::{stack, threads};

pub(crate) fn print(_: &Thread) {
    let mut text = String::from("Full thread dump minijvm:\n");
    stop_the_world(|stopped| {
        for (thread, object) in stopped.threads().iter().filter_map(|it| Some((it, threads::live_object(it)?))) {
            text += &format!("\n\"{}\"\n", threads::NAME.get(object).map(string::to_rust).unwrap_or_default());
            thread.frames().for_each(|frame| text += &format!("\tat {}\n", stack::describe(frame)));
        }
    });
    let _ = std::io::stdout().write_all(text.as_bytes());
}
