//! The export formats, archives, broken exports, and where scripts are written.

use std::fs;
use std::io::{Cursor, Write};

use serde_json::json;
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use super::{Design, reported_jobs};
use crate::workdir::{Ran, Workdir, project_root};

fn fixture(name: &str) -> Vec<u8> {
    fs::read(project_root().join("tests/fixtures/import").join(name)).unwrap()
}

fn zip(entries: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in entries {
        archive.start_file(*name, SimpleFileOptions::default()).unwrap();
        archive.write_all(content).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

fn import(folder: &Workdir, exports: &[&str]) -> Ran {
    folder.xfm(&[&["import", "--out-dir", "out", "--report", "report.json"], exports].concat())
}

fn copy_job(name: &str) -> String {
    Design::new(name).link("In > rows > Out", &["Id int"]).dsx()
}

#[test]
fn every_format_gives_the_script_that_the_guide_shows() {
    let guide = fs::read_to_string(project_root().join("docs/migration.md")).unwrap();
    let flow = fixture("Bonus.json");
    let metadata =
        json!([{"metadata": {"name": "Bonus"}, "attachments": [{"object_key": "data_intg_flow/a1"}]}]).to_string();
    let xml = String::from_utf8(fixture("Bonus.xml")).unwrap();
    for (name, export) in [
        ("dsx.txt", fixture("Bonus.dsx")),
        ("export.xml", fixture("Bonus.xml")),
        ("utf16.xml", format!("\u{feff}{xml}").encode_utf16().flat_map(u16::to_le_bytes).collect()),
        (
            "export.isx",
            zip(&[("HOST/Project/Bonus.pjb", &fixture("Bonus.pjb")), ("HOST/Project/Bonus.bin", b"\0\xff")]),
        ),
        ("flow.zip", zip(&[("data_intg_flow/Bonus.json", &flow), ("connection/Db.json", b"{")])),
        (
            "project.zip",
            zip(&[
                ("assets/data_intg_flow/flow:a1", &flow),
                ("assets/.METADATA/data_intg_flow.a1.json", metadata.as_bytes()),
            ]),
        ),
        ("dsx.zip", zip(&[("exports/Bonus.DSX", &fixture("Bonus.dsx"))])),
        ("Bonus.json", flow),
    ] {
        let folder = Workdir::new();
        import(folder.write(name, export), &[name]).ends(0, &["1 complete"]);
        let script = folder.read("out/Bonus.xfm");
        assert!(guide.contains(&format!("```xfm\n{script}```")), "{name}:\n{script}");
    }
}

#[test]
fn the_guides_job_runs_and_its_sequence_is_listed() {
    let folder = Workdir::new();
    import(folder.write("a.dsx", fixture("Bonus.dsx")), &["a.dsx"]).ends(0, &["Skipped (a job sequence): Nightly"]);
    let jobs = reported_jobs(&folder);
    assert_eq!(
        [&jobs[0]["script"], &jobs[1]["script"], &jobs[1]["status"]],
        [&json!("Bonus.xfm"), &json!(null), &json!("skipped")]
    );
    folder
        .write("out/staff.txt", "No;Name;Pay\n1;Ann; 02450.00\n2;Bo;900\n3;Cy;\n")
        .xfm(&["run", "out/Bonus.xfm"])
        .ends(0, &[]);
    assert_eq!(folder.read("out/bonuses.csv"), "Id,Name,Bonus\n2,BO €,50.00\n1,ANN €,122.50\n");
}

#[test]
fn a_loose_flow_finds_the_parameter_set_of_its_project() {
    let flow = String::from_utf8(fixture("Bonus.json")).unwrap().replace("* Rate", "* Pay Day.Rate");
    let flow = flow.replacen('{', r#"{"external_paramsets": [{"name": "Pay Day"}],"#, 1);
    let set =
        json!({"parameter_set": {"name": "Pay Day", "parameters": [{"name": "Rate", "type": "int64", "value": 7}]}});
    let folder = Workdir::new();
    folder.write("git/data_intg_flow/Bonus.json", flow).write("git/parameter_set/Pay.json", set.to_string());
    import(&folder, &["git/data_intg_flow/Bonus.json"]).ends(0, &["1 complete"]);
    assert!(folder.read("out/Bonus.xfm").contains("param Pay_Day.Rate VarChar = \"7\";"));
}

#[test]
fn names_neither_leave_the_folder_nor_collide() {
    let folder = Workdir::new();
    for (index, name) in ["../../evil", "Job", "job", "/etc/x"].iter().enumerate() {
        folder.write(&format!("in/{index}.dsx"), copy_job(name).replace("\"rows\"", "\"../rows\""));
    }
    import(folder.write("in/notes.txt", "not an export"), &["in"]).ends(0, &["4 complete"]);
    let scripts: Vec<_> = reported_jobs(&folder).iter().map(|job| job["script"].clone()).collect();
    assert_eq!(scripts, ["______evil.xfm", "Job.xfm", "job_2.xfm", "_etc_x.xfm"]);
    assert!(folder.read("out/Job.xfm").contains("from \"___rows.csv\""));
    import(folder.write("in/lost.dsx", ""), &["in"]).ends(1, &["lost.dsx: it is not a DataStage export"]);
}

#[test]
fn an_edited_script_is_kept() {
    let folder = Workdir::new();
    folder.write("a.dsx", copy_job("Job")).write("out/Job.xfm", "// edited");
    import(&folder, &["a.dsx"]).ends(0, &["Job.xfm.1.bak"]);
    import(&folder, &["a.dsx"]).ends(0, &[]);
    assert_eq!(folder.read("out/Job.xfm.1.bak"), "// edited");
    assert!(!folder.path("out/Job.xfm.2.bak").exists());
}

/// An archive of so many jobs, each of which it claims to be of this size.
fn claiming(entries: usize, size: u32) -> Vec<u8> {
    let (names, job): (Vec<_>, _) =
        ((0..entries).map(|number| format!("{number}.pjb")).collect(), fixture("Bonus.pjb"));
    let mut archive = zip(&names.iter().map(|name| (name.as_str(), job.as_slice())).collect::<Vec<_>>());
    for start in 0..archive.len() {
        if archive[start..].starts_with(b"PK\x01\x02") {
            archive[start + 24..][..4].copy_from_slice(&size.to_le_bytes());
        }
    }
    archive
}

#[test]
fn nothing_is_written_outside_the_folder() {
    let folder = Workdir::new();
    let job = String::from_utf8(fixture("Bonus.pjb")).unwrap().replace("name=\"Bonus\"", "name=\"../up\"");
    folder.write("a.isx", zip(&[("../../entry.pjb", job.as_bytes())])).write("kept.txt", "kept").write("out/.keep", "");
    #[cfg(unix)]
    std::os::unix::fs::symlink("../kept.txt", folder.path("out/___up.xfm")).unwrap();
    import(&folder, &["a.isx"]).ends(0, &["1 complete"]);
    let mut names: Vec<_> = fs::read_dir(folder.path("")).unwrap().map(|entry| entry.unwrap().file_name()).collect();
    names.sort();
    assert_eq!(names, ["a.isx", "kept.txt", "out", "report.json"]);
    assert_eq!(folder.read("kept.txt"), "kept");
    assert!(folder.read("out/___up.xfm").contains("transformer Award"));
}

#[test]
fn the_report_cannot_replace_an_export() {
    let folder = Workdir::new();
    import(folder.write("report.json", fixture("Bonus.json")), &["report.json"]).ends(2, &["would replace it"]);
}

#[test]
fn a_broken_export_is_named_and_does_not_stop_the_others() {
    for (export, problem) in [
        (b"Id,Name\n".to_vec(), "it is not a DataStage export"),
        (Vec::new(), "it is not a DataStage export"),
        (fixture("Bonus.dsx")[..900].to_vec(), "it is cut short: the DSJOB that begins at line 5"),
        (copy_job("Job").replace('\n', "\r").into_bytes(), "its lines end in CR alone"),
        (fixture("Bonus.xml")[..900].to_vec(), "its XML is broken"),
        (format!("<DSExport><Job>{}", "<a>".repeat(100_000)).into_bytes(), "nested too deeply"),
        (
            b"<!DOCTYPE d [<!ENTITY e SYSTEM \"good.dsx\">]><DSExport><Job>&e;</Job></DSExport>".to_vec(),
            "its XML is broken",
        ),
        (fixture("Bonus.json")[..900].to_vec(), "its JSON is broken"),
        (b"PK\x03\x04 and no more".to_vec(), "its zip archive is broken"),
        (claiming(1, 129 << 20), "larger than the limit of 128 MiB"),
        (claiming(33, 128 << 20), "more than the limit of 4 GiB"),
        (claiming(1, 500), "in its entry \"0.pjb\""),
    ] {
        let folder = Workdir::new();
        folder.write("bad", export).write("good.dsx", copy_job("Job"));
        import(&folder, &["bad", "good.dsx"]).ends(1, &["cannot import bad: ", problem, "1 complete"]);
    }
}

#[test]
fn the_summary_counts_blockers_by_job() {
    let folder = Workdir::new();
    for (name, kinds) in [("A", ["PxPivot", "PxPivot"]), ("B", ["PxSCD", "PxPivot"])] {
        let design =
            Design::new(name).stage("S", kinds[0], &[]).stage("T", kinds[1], &[]).link("S > rows > T", &["Id int"]);
        folder.write(&format!("in/{name}.dsx"), design.dsx());
    }
    import(&folder, &["in"])
        .ends(0, &["    2      1  the stage PxPivot\n    1      0  the stage PxSCD\n", "Partial: A, B"]);
}

#[test]
fn xml_is_read_in_the_character_set_that_it_declares() {
    let xml = String::from_utf8(fixture("Bonus.xml")).unwrap().replace("yearly", "année").replace('€', "E");
    let xml = format!("<?xml version='1.0' encoding='ISO-8859-1'?>{}", &xml[xml.find("<DSExport").unwrap()..]);
    let folder = Workdir::new();
    folder.write("job.xml", xml.chars().map(|character| u8::try_from(character).unwrap()).collect::<Vec<_>>());
    import(&folder, &["job.xml"]).ends(0, &["1 complete"]);
    assert!(folder.read("out/Bonus.xfm").contains("The année bonus"));
}

#[test]
fn logic_under_an_unknown_key_makes_a_flow_partial() {
    for (key, value, status, is_named) in [
        ("LoopWhile", json!("@ITERATION < 3"), "partial", true),
        ("LoopCondition", json!({"Text": "@ITERATION < 3"}), "partial", true),
        ("extras", json!([{"more": {"constraint": "1"}}]), "partial", true),
        ("extras", json!({"colour": "red"}), "complete", true),
        ("LoopWhile", json!([]), "complete", false),
    ] {
        let mut flow: serde_json::Value = serde_json::from_slice(&fixture("Bonus.json")).unwrap();
        let nodes = flow["pipelines"][0]["nodes"].as_array_mut().unwrap();
        nodes.iter_mut().find(|node| node["op"] == "CTransformerStage").unwrap()["parameters"][key] = value;
        let folder = Workdir::new();
        import(folder.write("Bonus.json", flow.to_string()), &["Bonus.json"]).ends(0, &[]);
        let report = &reported_jobs(&folder)[0];
        assert!(report["status"] == status && report.to_string().contains(key) == is_named, "{key}: {report}");
    }
}
