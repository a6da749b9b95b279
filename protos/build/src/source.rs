//! Finds, reads and compiles `.proto` files, and keeps their text for what protobuf's descriptors leave out.

use std::{
    cell::RefCell,
    collections::{BTreeMap, HashMap},
    fs,
    path::{Path, PathBuf},
    rc::Rc,
};

use miette::Diagnostic;
use prost_reflect::{DescriptorPool, FileDescriptor, prost_types::source_code_info::Location};
use protox::file::{File, FileResolver, GoogleFileResolver};
use walkdir::WalkDir;

use crate::{
    Error,
    error::{Result, bail},
};

/// Reads a file as editors save it. Bytes that are not Unicode, such as GBK comments, become U+FFFD.
pub(crate) fn read_text(path: &Path) -> Result<String> {
    let bytes = fs::read(path).map_err(|error| Error::io(path, error))?;
    Ok(encoding_rs::UTF_8.decode(&bytes).0.replace("\r\n", "\n").replace('\r', "\n"))
}

/// The compiled files.
#[derive(Debug)]
pub(crate) struct Sources {
    pub pool: DescriptorPool,
    /// The files that were asked for, as opposed to imported, with their canonical paths.
    pub inputs: Vec<(FileDescriptor, PathBuf)>,
    /// By import name. The built-in files have none.
    texts: BTreeMap<String, Text>,
}

#[derive(Debug)]
struct Text {
    path: PathBuf,
    lines: Vec<String>,
    /// By descriptor path.
    locations: HashMap<Vec<i32>, Location>,
}

/// Where something is declared.
pub(crate) struct Place<'a> {
    file: String,
    /// All lines of the file, and the index of the first that belongs to the declaration.
    pub lines: &'a [String],
    pub line: usize,
    /// The comments that protobuf attaches to it, leading and trailing.
    pub comments: [&'a str; 2],
}

impl std::fmt::Display for Place<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}:{}", self.file, self.line + 1)
    }
}

/// The [`Place`] of any kind of descriptor; they share these methods but no trait.
macro_rules! place {
    ($sources:expr, $descriptor:expr) => {
        $sources.place(&$descriptor.parent_file(), $descriptor.path())
    };
}
pub(crate) use place;

impl Sources {
    pub fn compile(inputs: &[PathBuf], includes: &[PathBuf]) -> Result<Self> {
        let (files, folders) = find_files(inputs)?;
        let roots = includes.iter().chain(&folders).map(|root| Ok((root.clone(), canonical(root)?)));
        let resolver = Resolver { roots: roots.collect::<Result<_>>()?, texts: Rc::default(), depths: Rc::default() };
        let mut compiler = protox::Compiler::with_file_resolver(resolver.clone());
        let mut names = BTreeMap::new();
        for file in &files {
            let (name, path) = resolver.name_of(file)?;
            compiler.open_file(&name).map_err(|error| explain(&error, &resolver.texts.borrow()))?;
            names.insert(name, path);
        }

        // protox's pool settles which lists are packed before it reads `[packed = ..]`. A second reading sees the option.
        let encoded = compiler.descriptor_pool().encode_to_vec();
        let pool = DescriptorPool::decode(&encoded[..]).map_err(|error| Error::new(error.to_string()))?;
        let mut texts = resolver.texts.take();
        for file in pool.files() {
            if let (Some(text), Some(info)) =
                (texts.get_mut(file.name()), &file.file_descriptor_proto().source_code_info)
            {
                text.locations = info.location.iter().map(|at| (at.path.clone(), at.clone())).collect();
            }
        }
        let inputs = names.into_iter().filter_map(|(name, path)| Some((pool.get_file_by_name(&name)?, path))).collect();
        Ok(Self { pool, inputs, texts })
    }

    /// Every file that was read.
    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.texts.values().map(|text| &text.path)
    }

    pub fn place(&self, file: &FileDescriptor, path: &[i32]) -> Place<'_> {
        let text = self.texts.get(file.name());
        let location = text.and_then(|text| text.locations.get(path));
        Place {
            file: text.map_or_else(|| file.name().into(), |text| text.path.display().to_string()),
            lines: text.map_or(&[], |text| &text.lines),
            line: location.and_then(|at| at.span.first()).map_or(0, |&line| line as usize),
            comments: location.map_or(["", ""], |at| [at.leading_comments(), at.trailing_comments()]),
        }
    }
}

fn canonical(path: &Path) -> Result<PathBuf> {
    // The parent of a bare file name is the empty path.
    Path::new(".").join(path).canonicalize().map_err(|error| Error::io(path, error))
}

/// The files that `inputs` name, and the folders that they stand in, outermost first.
fn find_files(inputs: &[PathBuf]) -> Result<(Vec<PathBuf>, Vec<PathBuf>)> {
    if inputs.is_empty() {
        bail!("there is no input: name a .proto file or a folder");
    }
    let (mut files, mut folders) = (Vec::new(), Vec::new());
    for input in inputs {
        if !canonical(input)?.is_dir() {
            files.push(input.clone());
            folders.extend(input.parent().map(Path::to_owned));
            continue;
        }
        let before = files.len();
        let walk = WalkDir::new(input).follow_links(true).sort_by_file_name().into_iter();
        // Editors and macOS leave hidden files such as `._a.proto` beside the real ones.
        for entry in walk.filter_entry(|it| it.depth() == 0 || !it.file_name().as_encoded_bytes().starts_with(b".")) {
            let path = entry.map_err(|error| Error::new(error.to_string()))?.into_path();
            if path.is_file() && path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("proto")) {
                files.push(path);
            }
        }
        if files.len() == before {
            bail!("{}: the folder holds no .proto file", input.display());
        }
        folders.push(input.clone());
    }
    folders.sort_by_cached_key(|folder| canonical(folder).map_or(0, |path| path.components().count()));
    Ok((files, folders))
}

/// Gives protox cleaned text: by itself it refuses a BOM and comments that are not UTF-8.
#[derive(Clone)]
struct Resolver {
    /// Each folder as given, and its canonical form.
    roots: Vec<(PathBuf, PathBuf)>,
    texts: Rc<RefCell<BTreeMap<String, Text>>>,
    /// How many imports lead to each file.
    depths: Rc<RefCell<HashMap<String, usize>>>,
}

/// How deep brackets and imports may nest. protox recurses on both without a limit.
const MAX_DEPTH: usize = 200;

impl Resolver {
    fn find(&self, name: &str) -> Option<PathBuf> {
        self.roots.iter().map(|(root, _)| root.join(name)).find(|path| path.exists())
    }

    /// The name under which other files would import `file`, and its canonical path.
    fn name_of(&self, file: &Path) -> Result<(String, PathBuf)> {
        let absolute = |path: &Path| std::path::absolute(Path::new(".").join(path)).unwrap_or_default();
        let (real, written) = (canonical(file)?, absolute(file));
        // A symbolic link may lead out of its folder, and then only the path as written is below a root.
        let relative = self.roots.iter().find_map(|(root, real_root)| {
            real.strip_prefix(real_root)
                .or_else(|_| written.strip_prefix(absolute(root)))
                .ok()
                .filter(|rest| !rest.starts_with(".."))
        });
        let parts: Vec<_> = relative.unwrap_or(file).iter().map(|part| part.to_string_lossy()).collect();
        let name = parts.join("/");
        match self.find(&name) {
            Some(first) if canonical(&first)? != real => bail!(
                "{} and {} would both be imported as \"{name}\": include a folder that holds both",
                first.display(),
                file.display()
            ),
            _ => Ok((name, real)),
        }
    }
}

impl FileResolver for Resolver {
    fn open_file(&self, name: &str) -> std::result::Result<File, protox::Error> {
        let Some(path) = self.find(name) else { return GoogleFileResolver::new().open_file(name) };
        let source = read_text(&path).map_err(protox::Error::new)?;
        let lines: Vec<_> = source.split('\n').map(String::from).collect();
        let refuse = |cause| {
            Err(protox::Error::new(Error::new(format!("{}{cause} more than {MAX_DEPTH} deep", path.display()))))
        };
        let depth = self.depths.borrow().get(name).copied().unwrap_or(0);
        if depth > MAX_DEPTH {
            return refuse(": imports nest".into());
        } else if let Some(line) = too_deep_at(&lines) {
            return refuse(format!(":{line}: brackets nest"));
        }
        self.texts.borrow_mut().insert(name.into(), Text { path, lines, locations: HashMap::new() });
        let file = File::from_source(name, &source)?;
        let imports = file.file_descriptor_proto().dependency.iter();
        self.depths.borrow_mut().extend(imports.map(|import| (import.clone(), depth + 1)));
        Ok(file)
    }
}

/// The line where brackets outside `//` comments pass [`MAX_DEPTH`].
fn too_deep_at(lines: &[String]) -> Option<usize> {
    let mut depth = 0_usize;
    let mut passes = |c| {
        depth = (depth + usize::from("{[<".contains(c))).saturating_sub("}]>".contains(c).into());
        depth > MAX_DEPTH
    };
    lines.iter().position(|line| line.split("//").take(1).flat_map(str::chars).any(&mut passes)).map(|index| index + 1)
}

/// Puts the path, the line's number and its text around one of protox's errors.
fn explain(error: &protox::Error, texts: &BTreeMap<String, Text>) -> Error {
    let Some(text) = error.file().and_then(|name| texts.get(name)) else { return Error::new(error.to_string()) };
    let Some(offset) = error.labels().and_then(|labels| labels.map(|label| label.offset()).max()) else {
        return Error::new(format!("{}: {error}", text.path.display()));
    };
    let source = text.lines.join("\n");
    let (before, rest) = source.split_at_checked(offset).unwrap_or((&source, ""));
    let (index, culprit) = (before.matches('\n').count(), rest.chars().next());
    let line: String = text.lines[index].trim().chars().take(100).collect();
    let cause = if error.is_parse() && line.starts_with("edition") {
        "protobuf editions are not supported, only proto2 and proto3".into()
    } else if error.is_file_not_found() {
        format!("{error} in the input and include folders")
    } else if let Some(c) = culprit.filter(|c| error.is_parse() && !c.is_ascii_graphic() && !c.is_ascii_whitespace()) {
        // A no-break space or a full-width semicolon looks right when it is quoted.
        format!("not valid protobuf: unexpected character U+{:04X}", u32::from(c))
    } else if error.is_parse() {
        format!("not valid protobuf: {error}")
    } else {
        error.to_string()
    };
    Error::new(format!("{}:{}: {cause}, at `{line}`", text.path.display(), index + 1))
}
