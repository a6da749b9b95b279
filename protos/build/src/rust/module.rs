//! The tree of Rust modules, their names and their imports.

use std::{
    cell::RefCell,
    collections::{BTreeMap, BTreeSet, HashMap},
};

use crate::{
    error::{Result, bail},
    source::Place,
};

/// Names that must differ from one another in Rust, each with the schema's name for it.
#[derive(Default)]
pub struct Names(HashMap<String, String>);

impl Names {
    pub fn claim(&mut self, rust: &str, schema: &str, place: &Place) -> Result<()> {
        match self.0.insert(rust.into(), schema.into()) {
            Some(other) if other != schema => {
                bail!("{place}: `{schema}` and `{other}` would both be `{rust}` in Rust: rename one")
            }
            _ => Ok(()),
        }
    }

    pub fn owner(&self, rust: &str) -> Option<&str> {
        self.0.get(rust).map(String::as_str)
    }
}

#[derive(Default)]
pub struct Module {
    /// The modules that lead here from the top of the file.
    pub path: Vec<String>,
    pub names: Names,
    /// The lines of each item.
    pub items: Vec<Vec<String>>,
    children: BTreeMap<String, Module>,
    uses: RefCell<BTreeSet<&'static str>>,
    needs_alloc: RefCell<bool>,
}

impl Module {
    /// The module at `path` below this one, made if need be.
    pub fn at(&mut self, path: &[String]) -> &mut Self {
        let Some((name, rest)) = path.split_first() else { return self };
        let new = || Self { path: [&self.path[..], &path[..1]].concat(), ..Self::default() };
        self.children.entry(name.clone()).or_insert_with(new).at(rest)
    }

    /// How to write a library's item here: by its name, unless the schema has taken that.
    pub fn import(&self, path: &'static str) -> &'static str {
        let name = path.rsplit("::").next().unwrap_or(path);
        *self.needs_alloc.borrow_mut() |= path.starts_with("alloc::");
        if self.names.owner(name).is_some() {
            return path;
        }
        // All that we need from `core` is in the prelude.
        if !path.starts_with("::core::") {
            self.uses.borrow_mut().insert(path);
        }
        name
    }

    /// The module's contents, with a blank line between blocks.
    pub fn into_lines(self) -> Vec<String> {
        let alloc = self.needs_alloc.into_inner().then(|| vec!["extern crate alloc;".into()]);
        let uses = self.uses.into_inner().into_iter().map(|path| format!("use {path};")).collect();
        let children = self.children.into_iter().map(|(name, child)| {
            let doc = format!("/// The types declared in `{}`.", name.trim_start_matches("r#"));
            [vec![doc], block(format!("pub mod {name}"), child.into_lines())].concat()
        });
        let blocks = alloc.into_iter().chain([uses]).chain(self.items).chain(children);
        blocks.filter(|lines| !lines.is_empty()).collect::<Vec<_>>().join(&String::new())
    }
}

/// `head { body }`, with the body indented.
pub fn block(head: String, body: Vec<String>) -> Vec<String> {
    if body.is_empty() {
        return vec![head + " {}"];
    }
    let body = body.into_iter().map(|line| if line.is_empty() { line } else { format!("    {line}") });
    [head + " {"].into_iter().chain(body).chain(["}".into()]).collect()
}
