//! The paths in a script. With its parameters at their defaults, every one lies in the script's own folder, so a
//! trial run can neither read nor overwrite a production file.

use hashbrown::HashMap;
use xfm_grammar::quote_text;

use super::Converter;
use super::file_format::Direction;
use super::script::Name;
use crate::import::expression::{Piece, is_macro, pieces};
use crate::value::Type;

const SEPARATORS: [char; 2] = ['/', '\\'];
const MAX_NAME_CHARACTERS: usize = 60;

#[derive(Default)]
pub struct Files {
    /// The parameter that stands for each directory of the job.
    folders: HashMap<String, String>,
    /// What each file in the script's folder stands for, by its name in lower case.
    taken: HashMap<String, String>,
}

impl Files {
    /// Whether the name is free for `original`, or already stands for it.
    fn claim(&mut self, name: &str, original: &str) -> bool {
        self.taken.entry(name.to_lowercase()).or_insert_with(|| original.to_owned()) == original
    }

    fn claim_variant(&mut self, stem: &str, extension: &str, original: &str) -> String {
        let variants = (2..).map(|number| format!("{stem}_{number}{extension}"));
        let mut names = [format!("{stem}{extension}")].into_iter().chain(variants);
        names.find(|name| self.claim(name, original)).unwrap_or_default()
    }
}

/// A name from an export as the stem of a file's name: never a path, a hidden file, an option or a device.
pub fn file_name(name: &str) -> String {
    let plain = |character: char| if character.is_alphanumeric() || character == '-' { character } else { '_' };
    let mut stem: String =
        name.chars().take(if name.is_ascii() { 200 } else { MAX_NAME_CHARACTERS }).map(plain).collect();
    let lower = stem.to_ascii_lowercase();
    let is_port =
        lower.len() == 4 && matches!(lower.trim_end_matches(|last: char| last.is_ascii_digit()), "com" | "lpt");
    if is_port || matches!(lower.as_str(), "" | "con" | "prn" | "aux" | "nul") || stem.starts_with('-') {
        stem.insert(0, '_');
    }
    stem
}

impl Converter<'_> {
    /// The literal `"LINK.csv"`. A link that is both read and written gets two files, so that a run keeps its input.
    pub(super) fn csv_path(&mut self, link: &Name, direction: Direction) -> String {
        quote_text(&self.files.claim_variant(&file_name(&link.0), ".csv", &format!("\0{direction:?} {}", link.0)))
    }

    /// The expression for a path of the job.
    pub(super) fn path(&mut self, original: &str, link: &Name) -> String {
        let (directory, file) =
            original.rsplit_once(SEPARATORS).map_or((None, original), |(to, file)| (Some(to), file));
        let local_name: String = pieces(file).into_iter().map(|piece| self.localise(piece)).collect();
        if !self.files.claim(&local_name, original) {
            // Another directory has a file of this name, and here the two would be one.
            let name = self.files.claim_variant(&file_name(&link.0), &format!("_{local_name}"), original);
            let remark = format!("In DataStage: {original}");
            return format!("#{}#", self.parameters.add(&format!("{}_File", link.0), Type::TEXT, &name, remark));
        }
        let folder = directory.map(|directory| format!("#{}#/", self.folder(directory))).unwrap_or_default();

        // A path's text takes parameters, but not macros.
        let mut parts = Vec::new();
        let mut text = folder;
        for piece in pieces(file) {
            match piece {
                Piece::Parameter(name) if is_macro(name) => {
                    parts.extend([quote_text(&std::mem::take(&mut text)), name.to_owned()]);
                }
                Piece::Parameter(name) => text.extend(["#", name, "#"]),
                Piece::Text(literal) => text.push_str(literal),
            }
        }
        parts.push(quote_text(&text));
        parts.retain(|part| part != "\"\"");
        parts.join(" : ")
    }

    /// The name of the parameter that stands for a directory.
    fn folder(&mut self, directory: &str) -> String {
        if let Some(name) = self.files.folders.get(directory) {
            return name.clone();
        }
        let name = match pieces(directory).as_slice() {
            [Piece::Parameter(name)] if !is_macro(name) => {
                self.change_default(name, "./");
                (*name).to_owned()
            }
            _ => self.parameters.add("Folder", Type::TEXT, ".", format!("In DataStage: {directory}")),
        };
        self.files.folders.insert(directory.to_owned(), name.clone());
        name
    }

    /// Takes any directory out of the default of a parameter in a file's name, and gives what is left.
    fn localise(&mut self, piece: Piece) -> String {
        let name = match piece {
            Piece::Parameter(name) if !is_macro(name) => name,
            Piece::Parameter(text) | Piece::Text(text) => return text.to_owned(),
        };
        let Some(default) = self.parameters.read(name).parameter.default.clone() else { return name.to_owned() };
        let Some((_, file)) = default.rsplit_once(SEPARATORS) else { return default };
        self.change_default(name, if file.is_empty() { "./" } else { file });
        file.to_owned()
    }

    fn change_default(&mut self, name: &str, default: &str) {
        let declaration = self.parameters.read(name);
        if let Some(old) = declaration.parameter.default.replace(default.to_owned()).filter(|old| old != default) {
            declaration.remark.get_or_insert(format!("In DataStage: {old}"));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::file_name;

    #[test]
    fn a_name_cannot_leave_its_folder() {
        let names = ["../../etc/x", "C:\\x", "", "NUL", "com1", "-rf", "Größe 2"].map(file_name);
        assert_eq!(names, ["______etc_x", "C__x", "_", "_NUL", "_com1", "_-rf", "Größe_2"]);
    }
}
