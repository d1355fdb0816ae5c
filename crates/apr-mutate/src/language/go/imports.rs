//! A file's imports, and the standard packages that an edit may add to them.

use std::ops::Range;

use crate::language::parse::Node;
use crate::syntax::{Need, text};

/// A package of the standard library, and something that it has always had.
pub(super) struct Standard {
    pub path: &'static str,
    pub member: &'static str,
}

pub(super) const STANDARD: &[Standard] = &[
    Standard { path: "bytes", member: "bytes.Equal" },
    Standard { path: "errors", member: "errors.New" },
    Standard { path: "fmt", member: "fmt.Sprint" },
    Standard { path: "io", member: "io.Copy" },
    Standard { path: "math", member: "math.Abs" },
    Standard { path: "os", member: "os.Exit" },
    Standard { path: "reflect", member: "reflect.TypeOf" },
    Standard { path: "sort", member: "sort.Ints" },
    Standard { path: "strconv", member: "strconv.Itoa" },
    Standard { path: "strings", member: "strings.Index" },
    Standard { path: "time", member: "time.Now" },
    Standard { path: "unicode", member: "unicode.IsSpace" },
    Standard { path: "unicode/utf8", member: "utf8.RuneLen" },
];

impl Standard {
    pub fn name(&self) -> &'static [u8] {
        text::words(self.member.as_bytes()).next().unwrap_or_default()
    }

    /// What a file offers if it lacks this import, and nothing else has its name.
    pub fn need(&self) -> Need {
        Need::new("spare import", self.name())
    }
}

pub(super) fn specs(root: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    root.named()
        .filter(|it| it.kind() == "import_declaration")
        .flat_map(|it| it.outermost("import_spec"))
}

/// The name that an import most likely has in its file.
pub(super) fn name_of(spec: Node<'_>) -> &[u8] {
    let is_filler = |word: &[u8]| {
        word == b"go" || matches!(word, [b'v', rest @ ..] if rest.iter().all(u8::is_ascii_digit))
    };
    let last = text::words(spec.field_text("path")).filter(|word| !is_filler(word)).last();
    spec.field("name").map(Node::text).or(last).unwrap_or_default()
}

/// The splice that imports a standard package where goimports would.
pub(super) fn addition(
    source: &[u8],
    root: Node<'_>,
    path: &str,
) -> Option<(Range<usize>, Vec<u8>)> {
    let (quoted, end) = (format!("\"{path}\"").into_bytes(), text::line_end_at(source, 0));
    let Some(first) = specs(root).find(|it| it.field_text("path") != b"\"C\"") else {
        let at = text::next_line(source, root.find("package_clause")?.end());
        return Some((at..at, [end, b"import ", &quoted, end].concat()));
    };
    let is_standard = |spec: &Node<'_>| !spec.field_text("path").contains(&b'.');
    let gap = if is_standard(&first) { b"" } else { end };
    if !text::starts_line(source, first.start()) {
        let is_listed = first.parent().kind() == "import_spec_list";
        let mut both = [&quoted[..], first.text()];
        both.rotate_left(usize::from(
            is_standard(&first) && first.field_text("path") < &quoted[..],
        ));
        let list = [b"(", end, b"\t", both[0], end, gap, b"\t", both[1], end, b")"].concat();
        return Some((first.span(), if is_listed { both.join(&b"; "[..]) } else { list }));
    }
    let mut at = text::line_start(source, first.start());
    for spec in first
        .parent()
        .named()
        .take_while(|it| is_standard(it) && it.field_text("path") < &quoted[..])
    {
        // A blank line ends the first group.
        if text::is_blank(&source[at..text::next_line(source, at)])
            || source[spec.end()..].starts_with(b")")
        {
            break;
        }
        at = text::next_line(source, spec.end());
    }
    Some((at..at, [text::indent_at(source, first.start()), &quoted, end, gap].concat()))
}
