//! Instrumented Rust: tracepoints, iteration counters and switches.
//!
//! The text must pass every lint that a project may deny. It uses `unsafe` only under `--cfg apr_mapped`.

use crate::language::mechanism::{Switching, Writer, support_suffix};
use crate::runtime::{Board, FileSwitches, Switch};
use crate::syntax::{Counter, ParsedFile, Role, SourceFile, text};

/// The `use` by which a function that is `module_depth` inline modules deep reaches its file's support.
pub(super) fn import(file: &SourceFile, module_depth: usize) -> String {
    let path = if module_depth == 0 { "self::".to_owned() } else { "super::".repeat(module_depth) };
    format!(" use {path}_apr_{} as _apr; ", support_suffix(file))
}

/// The attribute that keeps a variant's warnings from failing the build. It names no lint that a
/// project is likely to forbid, since to allow such a one is an error.
pub(super) fn allow_attribute<'a>(
    mut project: impl Iterator<Item = &'a SourceFile>,
) -> &'static str {
    let forbids_warnings = |line: &[u8]| {
        line.starts_with(b"#![")
            && text::mentions(line, "forbid")
            && text::mentions(line, "warnings")
    };
    if project.any(|file| file.bytes.split(|&byte| byte == b'\n').any(forbids_warnings)) {
        ""
    } else {
        "#[allow(warnings, arithmetic_overflow, overflowing_literals, unconditional_panic)] "
    }
}

fn escaped_path(board: &Board) -> String {
    board.escaped_path(|byte| format!("\\x{byte:02x}"))
}

pub(super) struct Switches;

impl Switching for Switches {
    fn tracepoint(&self, file: ParsedFile<'_>, index: usize, _: bool) -> Vec<u8> {
        let condition = file.outline.conditions.get(&index).map_or(&[][..], |text| text);
        [condition, format!("_apr::_hit({index}); ").as_bytes()].concat()
    }

    /// No path leads from every expansion to the file's support code.
    fn tracepoint_in_macro(&self, board: &Board, offset: usize) -> String {
        let path = escaped_path(board);
        format!(
            " #[allow(warnings, unused)] {{ extern crate std as _std; use _std::sync::atomic as _atomic; \
             static _REACHED: _atomic::AtomicBool = _atomic::AtomicBool::new(false); \
             if !_REACHED.swap(true, _atomic::Ordering::Relaxed) {{ \
             let _path: &_std::ffi::OsStr = _std::os::unix::ffi::OsStrExt::from_bytes(b\"{path}\"); \
             if let _std::result::Result::Ok(_board) = _std::fs::OpenOptions::new().write(true).open(_path) {{ \
             let _outcome = _std::os::unix::fs::FileExt::write_at(&_board, &[1], {offset}); }} }} }}; "
        )
    }

    fn count(&self, _: ParsedFile<'_>, _: Counter) -> String {
        " _apr::_count(); ".to_owned()
    }

    /// A switch is a `match`, through which `break`, `return` and `?` pass. The original comes first,
    /// so that it decides the types and a variant gets the error.
    fn switch(&self, out: &mut Writer<'_>, switch: &Switch, role: Option<&Role>) {
        let [open, close, end] =
            if role.is_some() { ["", ",", "\n}"] } else { ["{ ", " }", "\n} "] };
        let choice = (switch.offset - out.first_choice) / 2;
        out.text(format!(" match _apr::_choice({choice}) {{ 0 => {open}"));
        out.original();
        out.text(close);
        for (number, variant) in (1..).zip(&switch.variants) {
            let pattern =
                if number == switch.variants.len() { "_".into() } else { number.to_string() };
            out.variant(format!("{pattern} => {open}"), &variant.text, close);
        }
        out.text(end);
    }

    fn support(&self, file: ParsedFile<'_>, board: &Board, switches: &FileSwitches) -> String {
        board
            .fill(include_str!("runtime.rs.in"), &escaped_path(board))
            .replace("@NAME@", &support_suffix(file.source))
            .replace("@STATEMENTS@", &file.outline.statements.len().to_string())
            .replace("@FIRST_HIT@", &Board::hit_offset(file.id(0)).to_string())
            .replace("@SWITCHES@", &switches.by_place.len().max(1).to_string())
            .replace("@FIRST_CHOICE@", &board.switch_offset(switches.first_switch).to_string())
    }
}
