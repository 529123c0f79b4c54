//! Reads the zip archives: an .isx, Cloud Pak's two layouts, and zipped .dsx files.
//!
//! Nothing is unpacked to disk, and entries that hold no design are not even decompressed.

use std::io::{BufReader, Read, Seek};

use hashbrown::HashMap;
use serde_json::Value;
use zip::ZipArchive;

use super::{MAX_DESIGN_BYTES, ReadError, flow, parse_json, read_unzipped, xml};
use crate::import::model::Export;

/// The most bytes that the designs in one archive may unpack to.
const MAX_ARCHIVE_BYTES: u64 = 4 << 30;

/// In the order in which they are read.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Entry {
    /// Gives the name of a flow, or is a parameter set.
    Metadata,
    Json,
    Xmi,
    /// A whole export, which someone has zipped.
    Dsx,
}

impl Entry {
    fn of(path: &str) -> Option<Self> {
        let mut parts = path.rsplit(['/', '\\']);
        let (file, folder) = (parts.next()?, parts.next().unwrap_or_default());
        let extension = file.rsplit_once('.').map(|(_, extension)| extension);
        match (folder, extension) {
            _ if file.is_empty() || file.ends_with("px_executables") || path.starts_with("__MACOSX") => None,
            (_, Some("pjb" | "psc" | "pst" | "qjb" | "sjb")) => Some(Self::Xmi),
            (_, Some("dsx" | "DSX")) => Some(Self::Dsx),
            (".METADATA", _) if file.starts_with("data_intg_") || file.starts_with("parameter_set.") => {
                Some(Self::Metadata)
            }
            ("data_intg_flow" | "data_intg_subflow" | "parameter_set", None | Some("json")) => Some(Self::Json),
            _ => None,
        }
    }
}

pub fn read(input: impl Read + Seek, export: &mut Export) -> Result<(), ReadError> {
    let broken = |error| ReadError::Malformed(format!("its zip archive is broken: {error}"));
    let mut archive = ZipArchive::new(input).map_err(broken)?;
    let mut entries = Vec::new();
    let (mut total, mut has_manifest) = (0, false);
    for index in 0..archive.len() {
        let file = archive.by_index_raw(index).map_err(broken)?;
        let path = String::from_utf8_lossy(file.name_raw()).into_owned();
        has_manifest |= path.ends_with("IS-MANIFEST.MF") || path.ends_with("DataStage-README.json");
        let Some(entry) = Entry::of(&path) else { continue };
        if file.size() > MAX_DESIGN_BYTES && entry != Entry::Dsx {
            return Err(ReadError::too_large(&format!("its entry {path:?}")));
        }
        total = file.size().saturating_add(total);
        entries.push((entry, path, index));
    }
    if total > MAX_ARCHIVE_BYTES {
        let limit = MAX_ARCHIVE_BYTES >> 30;
        return Err(ReadError::malformed(format!(
            "it unpacks to more than the limit of {limit} GiB; export it in parts"
        )));
    }
    if entries.is_empty() && !has_manifest {
        return Err(ReadError::NotAnExport);
    }

    entries.sort();
    let mut names = HashMap::new();
    for (entry, path, index) in entries {
        let file = archive.by_index(index).map_err(broken)?;
        // The size that was checked is only what the archive claims.
        let claimed = file.size();
        match read_entry(entry, &path, file.take(claimed), &mut names, export) {
            Ok(()) | Err(ReadError::NotAnExport) => {}
            Err(error) => return Err(ReadError::Malformed(format!("in its entry {path:?}, {error}"))),
        }
    }
    Ok(())
}

/// `names` has the name of each flow, by the name of its file.
fn read_entry(
    entry: Entry,
    path: &str,
    content: impl Read,
    names: &mut HashMap<String, String>,
    export: &mut Export,
) -> Result<(), ReadError> {
    match entry {
        Entry::Xmi => xml::read(BufReader::new(content), export),
        Entry::Dsx => read_unzipped(BufReader::new(content), path, export),
        Entry::Json => {
            let file = file_key(path);
            let name = names.get(file).map_or(file.trim_end_matches(".json"), String::as_str);
            flow::read(&parse_json(content)?, name, export)
        }
        Entry::Metadata => {
            let document = parse_json(content)?;
            let asset = document.get(0).unwrap_or(&document);
            let name = asset["metadata"]["name"].as_str().unwrap_or_default();
            let attachments = asset["attachments"].as_array().into_iter().flatten();
            for key in attachments.map(|attachment| &attachment["object_key"]).filter_map(Value::as_str) {
                names.insert(file_key(key).to_owned(), name.to_owned());
            }
            flow::read(&asset["entity"], name, export)
        }
    }
}

/// The end of a path. Cloud Pak puts a prefix and a colon before some names, and not in every place.
fn file_key(path: &str) -> &str {
    path.rsplit(['/', '\\', ':']).next().unwrap_or(path)
}
