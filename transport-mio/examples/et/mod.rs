//! What the ET examples share: the three versions, and the command line.

use framewire::Layout;
use std::{error::Error, str::FromStr};

pub type Result<T, E = Box<dyn Error>> = std::result::Result<T, E>;

/// A release of ET. A program of your own speaks one, and needs none of this.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Version {
    Et4,
    Et5,
    Et6,
}

impl Version {
    pub fn layout(self) -> Layout {
        match self {
            Self::Et4 => Layout::ET4,
            Self::Et5 => Layout::ET5,
            Self::Et6 => Layout::ET6,
        }
    }
}

impl FromStr for Version {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text {
            "4" => Ok(Self::Et4),
            "5" => Ok(Self::Et5),
            "6" => Ok(Self::Et6),
            _ => Err(format!("the version must be 4, 5 or 6, not `{text}`")),
        }
    }
}

/// Reads `[ADDR] [--version 4|5|6]`, and the value of each option in `names`.
pub fn args<const N: usize>(names: [&str; N]) -> Result<(String, Version, [Option<String>; N])> {
    let mut args = std::env::args().skip(1).peekable();
    let addr = args.next_if(|arg| !arg.starts_with('-')).unwrap_or("127.0.0.1:10002".into());
    let (mut version, mut values) = (Version::Et4, [const { None }; N]);
    while let Some(name) = args.next() {
        match (names.iter().position(|known| *known == name), args.next()) {
            (Some(index), Some(value)) => values[index] = Some(value),
            (None, Some(value)) if name == "--version" => version = value.parse()?,
            _ => {
                let others = names.map(|name| format!(" [{name} VALUE]")).concat();
                return Err(format!("cannot use `{name}`: expected [ADDR] [--version 4|5|6]{others}").into());
            }
        }
    }
    Ok((addr, version, values))
}
