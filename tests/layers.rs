//! Imports between the folders and top-level modules of a crate run one way.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

/// What each top-level module uses.
type Graph = BTreeMap<String, BTreeSet<String>>;

/// The first names of the paths in `tree`, the text after a `::`. It is a path, or a list of them in braces.
fn first_names(tree: &str) -> Vec<String> {
    let name = |text: &str| text.trim_start().chars().take_while(|&it| it.is_alphanumeric() || it == '_').collect();
    let Some(list) = tree.strip_prefix('{') else { return vec![name(tree)] };
    let (mut names, mut depth) = (vec![name(list)], 0);
    for (at, letter) in list.char_indices() {
        match letter {
            '}' if depth == 0 => break,
            '}' => depth -= 1,
            '{' => depth += 1,
            ',' if depth == 0 => names.push(name(&list[at + 1..])),
            _ => {}
        }
    }
    names
}

/// The names at the crate's root that a module uses, which is `depth` modules below that root.
fn roots_named(source: &str, depth: usize) -> BTreeSet<String> {
    let code: String = source.lines().flat_map(|line| [line.split("//").next().unwrap(), "\n"]).collect();
    let code = code.split("#[cfg(test)]\nmod ").next().unwrap();
    let prefixes = ["crate::".to_owned(), "super::".repeat(depth)];
    let trees = prefixes.iter().flat_map(|prefix| code.split(prefix.as_str()).skip(1));
    trees.flat_map(first_names).filter(|name| !name.is_empty()).collect()
}

fn uses_of(path: &Path, depth: usize) -> BTreeSet<String> {
    if path.is_file() {
        return roots_named(&fs::read_to_string(path).unwrap(), depth);
    }
    let entries = fs::read_dir(path).unwrap().map(|entry| entry.unwrap().path());
    entries.flat_map(|entry| uses_of(&entry, depth + usize::from(!entry.ends_with("mod.rs")))).collect()
}

fn graph_of(source: &Path) -> Graph {
    let mut graph = Graph::new();
    for path in fs::read_dir(source).unwrap().map(|entry| entry.unwrap().path()).filter(|it| !it.ends_with("lib.rs")) {
        graph.entry(path.file_stem().unwrap().display().to_string()).or_default().extend(uses_of(&path, 1));
    }
    for (module, used) in &graph {
        let hidden: Vec<_> = used.iter().filter(|name| !graph.contains_key(*name)).collect();
        assert!(hidden.is_empty(), "{module} takes {hidden:?} from the crate's root, which hides whose they are");
    }
    graph
}

/// Some circle of imports, with its first module again at its end.
fn circle_in(graph: &Graph) -> Option<Vec<&str>> {
    fn follow<'a>(graph: &'a Graph, path: Vec<&'a str>) -> Option<Vec<&'a str>> {
        let (&last, before) = path.split_last()?;
        if let Some(start) = before.iter().position(|&module| module == last) {
            return Some(path[start..].to_vec());
        }
        graph[last].iter().filter(|&next| next != last).find_map(|next| follow(graph, [&path[..], &[next]].concat()))
    }
    graph.keys().find_map(|module| follow(graph, vec![module]))
}

#[test]
fn imports_run_one_way() {
    for name in ["natives", "tools", "launch"] {
        let graph = graph_of(&Path::new(env!("CARGO_MANIFEST_DIR")).join("runtime").join(name).join("src"));
        assert_eq!(circle_in(&graph), None, "in {name}");
    }
}

#[test]
fn a_circle_is_found_however_its_imports_are_written() {
    let source = tempfile::tempdir().unwrap();
    fs::create_dir(source.path().join("b")).unwrap();
    let write = |file: &str, text: &str| fs::write(source.path().join(file), text).unwrap();
    write("a.rs", "use crate::{\n    a::{x, y},\n    b::Thing,\n};");
    write("b/mod.rs", "mod inner;");
    write("b/inner.rs", "use super::Thing;\nfn f() { super::super::c::g() }");
    write("c.rs", "// use crate::a;");
    assert_eq!(circle_in(&graph_of(source.path())), None);
    write("c.rs", "fn g() { crate::a::h() }");
    assert_eq!(circle_in(&graph_of(source.path())), Some(vec!["a", "b", "c", "a"]));
}
