//! The settings.

use std::{
    env,
    path::{Path, PathBuf},
};

use crate::{
    Output, Schema,
    error::{Result, bail},
    ids::Scheme,
    rust,
};

/// Where a generated type keeps its strings, bytes, lists and maps.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Storage {
    /// In the frame: `&str`, `&[u8]`, `Repeated`, and `Lazy` for recursion. Needs no heap and no capacities.
    #[default]
    Borrowed,
    /// On the heap: `String`, `Vec`, `BTreeMap`, and `Box` for recursion. Needs framewire's `alloc` feature.
    Owned,
    /// Inline, in `heapless` containers. Input that does not fit is a decoding error.
    Heapless {
        /// The capacity of each string or bytes value.
        bytes: usize,
        /// The capacity of each list or map.
        items: usize,
    },
}

/// Says which schemas to read, where their ids come from and what to generate.
///
/// Where two `ids_` rules give one message an id, the later holds. Id files override all other rules.
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct Builder {
    pub(crate) inputs: Vec<PathBuf>,
    pub(crate) includes: Vec<PathBuf>,
    pub(crate) schemes: Vec<Scheme>,
    pub(crate) id_files: Vec<PathBuf>,
    pub(crate) id_bits: Option<u32>,
    pub(crate) storage: Storage,
    pub(crate) storage_for: Vec<(String, Storage)>,
    pub(crate) enum_name: Option<String>,
}

impl Builder {
    /// Starts with no inputs, no ids and borrowed storage.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a `.proto` file, or every one in and below a folder.
    pub fn input(mut self, path: impl Into<PathBuf>) -> Self {
        self.inputs.push(path.into());
        self
    }

    /// Adds a folder in which to look for imports. The inputs' own folders come next, then the built-in
    /// `google/protobuf` files.
    pub fn include(mut self, folder: impl Into<PathBuf>) -> Self {
        self.includes.push(folder.into());
        self
    }

    /// Numbers the top-level messages of an input file from `base + 1`, as ET does. `file` is the file's path, or
    /// just its last parts.
    pub fn ids_by_order(mut self, file: impl Into<PathBuf>, base: u32) -> Self {
        self.schemes.push(Scheme::Order { file: file.into(), base });
        self
    }

    /// Takes ids from the enum `name`, pairing its values with messages by the part of their names that `*` stands
    /// for in the two patterns. Case and underscores do not count, so `("MsgId", "MSG_*", "*")` pairs
    /// `MSG_LOGIN_REQ` with `LoginReq`. What stays unpaired is listed in [`Schema::warnings`].
    pub fn ids_from_enum(mut self, name: &str, value_pattern: &str, message_pattern: &str) -> Self {
        let (name, values, messages) = (name.into(), value_pattern.into(), message_pattern.into());
        self.schemes.push(Scheme::Enum { name, values, messages });
        self
    }

    /// Takes ids from a custom message option: `"id"` reads `option (id) = 7;`.
    pub fn ids_from_option(mut self, name: &str) -> Self {
        self.schemes.push(Scheme::Option(name.into()));
        self
    }

    /// Takes ids from `//` comments just above a message or at the top of its body: `"cmd id:"` reads
    /// `// cmd id: 0x0103`.
    pub fn ids_from_comment(mut self, marker: &str) -> Self {
        self.schemes.push(Scheme::Comment(marker.into()));
        self
    }

    /// Takes ids and reply types from a text file, in the form that [`Schema::id_table`] writes.
    ///
    /// ```text
    /// C2R_Login = 10001 -> R2C_Login   # an id and the reply's type
    /// R2C_Login = 0x2712
    /// C2R_Ping -> R2C_Ping             # only the reply's type
    /// Logout = MSG_QUIT                # a value of the id enum
    /// UnitInfo = none                  # no id, whatever other rules say
    /// ```
    pub fn ids_from_file(mut self, path: impl Into<PathBuf>) -> Self {
        self.id_files.push(path.into());
        self
    }

    /// Refuses ids that do not fit the layout's id field: 16 bits for ET. The default is 32.
    pub fn id_bits(mut self, bits: u32) -> Self {
        self.id_bits = Some(bits);
        self
    }

    /// Sets the storage of every field that [`storage_for`](Self::storage_for) does not cover.
    pub fn storage(mut self, storage: Storage) -> Self {
        self.storage = storage;
        self
    }

    /// Sets the storage of one field (`"Item.name"`), or of all in a message (`"Item"`) or a package. Names are the
    /// schema's, with or without the package. The narrowest setting holds, and a name that matches nothing is an error.
    pub fn storage_for(mut self, name: &str, storage: Storage) -> Self {
        self.storage_for.push((name.into(), storage));
        self
    }

    /// Names the enum of all messages that have ids. The default is `AnyMessage`.
    pub fn enum_name(mut self, name: &str) -> Self {
        self.enum_name = Some(name.into());
        self
    }

    /// Reads the schemas and assigns the ids.
    ///
    /// # Errors
    /// A file cannot be read or is not valid protobuf, an id rule matches nothing, or an id is repeated or too wide.
    pub fn load(&self) -> Result<Schema> {
        Schema::load(self)
    }

    /// Generates one Rust file, which works through `include!` and as a module.
    ///
    /// # Errors
    /// As [`load`](Self::load). Also when two names become one in Rust, or a storage setting cannot be met.
    pub fn generate(&self) -> Result<Output> {
        let mut schema = self.load()?;
        let code = rust::generate(&mut schema, self)?;
        Ok(Output { code, schema })
    }

    /// For build scripts: generates `file_name` in `OUT_DIR`, shows the warnings and tells Cargo what to watch.
    ///
    /// # Errors
    /// As [`generate`](Self::generate). Also when `OUT_DIR` is not set or cannot be written.
    pub fn compile(&self, file_name: impl AsRef<Path>) -> Result<()> {
        let Some(folder) = env::var_os("OUT_DIR") else {
            bail!("OUT_DIR is not set: outside a build script, call `generate` and `write`");
        };
        let output = self.generate()?;
        let read = output.schema.sources.paths();
        for path in self.inputs.iter().chain(&self.id_files).chain(read) {
            println!("cargo::rerun-if-changed={}", crate::error::printable(&path.to_string_lossy()));
        }
        for warning in output.schema.warnings() {
            println!("cargo::warning={warning}");
        }
        output.write(Path::new(&folder).join(file_name))
    }
}
