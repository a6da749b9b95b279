//! A schema's comments as doc comments that are only text: no doctest, link, HTML or heading can come of them.

use crate::{error::printable, schema::response_type, source::Place};

/// The doc comment of an item: the schema's words, if it has any, then `summary`, which is Markdown.
pub fn lines(place: &Place, summary: &str) -> Vec<String> {
    let comments = place.comments.iter().flat_map(|comment| comment.lines());
    let mut lines: Vec<_> = comments.filter(|line| response_type(line).is_none()).map(inert).collect();
    lines.extend([String::new(), summary.into()]);
    lines.dedup_by(|a, b| a.is_empty() && b.is_empty());
    let lines = lines.iter().skip_while(|line| line.is_empty());
    lines.map(|line| if line.is_empty() { "///".into() } else { format!("/// {line}") }).collect()
}

fn inert(line: &str) -> String {
    // Four spaces would start a code block, and rustdoc would run it.
    let line = printable(line.trim_start_matches(['/', '*'])).split_whitespace().collect::<Vec<_>>().join(" ");
    let mut text = String::new();
    let mut previous = ' ';
    let mut may_be_marker = true;
    for c in line.chars() {
        let is_markup = match c {
            '\\' | '`' | '*' | '~' | '[' | ']' | '<' | '>' | '&' | '|' | '#' => true,
            '_' => !previous.is_alphanumeric(),
            // At the start of a line these make lists, rules and headings.
            '-' | '+' | '=' | '.' | ')' => may_be_marker,
            _ => false,
        };
        if is_markup {
            text.push('\\');
        }
        text.push(c);
        may_be_marker &= c.is_ascii_digit();
        previous = c;
    }
    text
}
