//! A game's names as C#'s identifiers and literals.

use std::fmt::Write as _;
use std::str::FromStr;

use crate::types::game::pascal_case;

const KEYWORDS: &str = "abstract as base bool break byte case catch char checked class const continue decimal \
    default delegate do double else enum event explicit extern false finally fixed float for foreach goto if \
    implicit in int interface internal is lock long namespace new null object operator out override params private \
    protected public readonly ref return sbyte sealed short sizeof stackalloc static string struct switch this throw \
    true try typeof uint ulong unchecked unsafe ushort using virtual void volatile while";

/// What every type inherits, what the generated ones add, and the namespaces that their code names.
const RESERVED_MEMBERS: [&str; 11] = [
    "Equals",
    "Finalize",
    "FromJson",
    "GetHashCode",
    "GetType",
    "MemberwiseClone",
    "ReferenceEquals",
    "System",
    "Tickwire",
    "ToJson",
    "ToString",
];

fn is_keyword(word: &str) -> bool {
    KEYWORDS.split(' ').any(|keyword| keyword == word)
}

/// Identifiers joined by dots.
#[derive(Clone)]
pub struct Namespace(pub String);

impl FromStr for Namespace {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let is_identifier = |word: &str| {
            word.starts_with(|first: char| first.is_alphabetic() || first == '_')
                && word.chars().all(|letter| letter.is_alphanumeric() || letter == '_')
                && !is_keyword(word)
        };
        if !text.split('.').all(is_identifier) {
            return Err("a namespace is C# identifiers joined by dots, such as Studio.Race");
        }
        if text.split('.').skip(1).any(|word| ["System", "Tickwire"].contains(&word)) {
            return Err("an inner namespace called System or Tickwire would hide the real one");
        }
        Ok(Self(text.to_owned()))
    }
}

/// The identifiers of one scope.
pub struct Names {
    taken: Vec<String>,
    /// It is added to a name until that is valid and free.
    filler: &'static str,
}

impl Names {
    pub fn without(reserved: &[&str], filler: &'static str) -> Self {
        Self { taken: reserved.iter().map(|&name| name.to_owned()).collect(), filler }
    }

    /// For the members of a type. None may have the type's own name, which must be among `reserved`.
    pub fn for_members(reserved: &[&str]) -> Self {
        Self::without(&[reserved, &RESERVED_MEMBERS].concat(), "Field")
    }

    pub fn take(&mut self, wanted: &str) -> String {
        let mut name = pascal_case(wanted, self.filler);
        while self.taken.contains(&name) {
            name.push_str(self.filler);
        }
        self.taken.push(name.clone());
        name
    }
}

/// The constructor's parameter for a member.
pub fn parameter(member: &str) -> String {
    let name = member[..1].to_ascii_lowercase() + &member[1..];
    if is_keyword(&name) { format!("@{name}") } else { name }
}

/// Only ASCII stays as it is, since C# ends a line at some other letters too.
pub fn literal(text: &str) -> String {
    let mut literal = String::from('"');
    for unit in text.encode_utf16() {
        match u8::try_from(unit) {
            Ok(letter @ b' '..=b'~') if !b"\"\\".contains(&letter) => literal.push(letter.into()),
            _ => drop(write!(literal, "\\u{unit:04x}")),
        }
    }
    literal + "\""
}
