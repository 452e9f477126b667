//! Edits projects, each of which may be written in zone.yaml, in a file of its own, or in both.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use super::SpecFile;
use crate::compile::Compiler;
use crate::repo::inputs;
use crate::repo::workspace::{Undo, Workspace};
use crate::text::finding::Edit;
use crate::text::yaml::Node;
use crate::text::{Findings, Result};
use crate::zone::model::Zone;

/// The files that have been edited, and are not written yet.
#[derive(Clone)]
pub struct ProjectFiles<'a> {
    workspace: &'a Workspace,
    zone: &'a Zone,
    /// By path.
    files: BTreeMap<String, SpecFile>,
}

/// A field of one file.
#[derive(PartialEq)]
pub struct Spot {
    pub path: String,
    /// From the top of the file.
    pub keys: Vec<String>,
}

impl<'a> ProjectFiles<'a> {
    pub fn new(workspace: &'a Workspace, zone: &'a Zone) -> Self {
        Self {
            workspace,
            zone,
            files: BTreeMap::new(),
        }
    }

    /// Where a field of the project belongs: in zone.yaml if that has it already, and otherwise in the
    /// project's own file if it has one.
    pub fn spot(&mut self, project: &str, keys: &[&str]) -> Result<Spot> {
        let in_zone_file = self.zone_spot(project, keys);
        match inputs::project_path(self.workspace, &self.zone.name, project)? {
            Some(path) if !self.file(&in_zone_file.path)?.has(&in_zone_file.keys()) => {
                let keys = keys.iter().map(|key| (*key).to_owned()).collect();
                Ok(Spot { path, keys })
            }
            _ => Ok(in_zone_file),
        }
    }

    /// Where a field of the project stands in zone.yaml.
    pub fn zone_spot(&self, project: &str, keys: &[&str]) -> Spot {
        let keys = ["projects", project]
            .into_iter()
            .chain(keys.iter().copied());
        Spot {
            path: self.zone.name.span.file().to_owned(),
            keys: keys.map(str::to_owned).collect(),
        }
    }

    /// The spec as it is on the disk, as one tree with its presets written out.
    pub fn combined(&self) -> Result<Node> {
        inputs::read_combined(self.workspace, &self.zone.name, &mut Findings::default())
    }

    pub fn apply(&mut self, spot: &Spot, edit: &Edit) -> Result<()> {
        let file = self.file(&spot.path)?;
        match edit {
            Edit::Set(value) => file.set(&spot.keys(), value.clone()),
            Edit::Append(item) => file.append(&spot.keys(), item.clone()),
        }
    }

    /// The zone as it would be with these edits.
    pub fn load(&self) -> Result<Compiler> {
        let drafts = self
            .files
            .iter()
            .map(|(path, file)| (path.clone(), file.text.clone()));
        let workspace = self.workspace.with_drafts(drafts.collect());
        inputs::load(&workspace, &self.zone.name, &mut Findings::default())
    }

    /// Writes every file that has changed, or none.
    pub fn write(self) -> Result<Undo<'a>> {
        let mut edits = Vec::new();
        for (path, file) in &self.files {
            if SpecFile::read(self.workspace, path)?.text != file.text {
                edits.push(file.to_edit(self.workspace)?);
            }
        }
        self.workspace.write(&edits)
    }

    pub fn file(&mut self, path: &str) -> Result<&mut SpecFile> {
        match self.files.entry(path.to_owned()) {
            Entry::Occupied(edited) => Ok(edited.into_mut()),
            Entry::Vacant(unread) => Ok(unread.insert(SpecFile::read(self.workspace, path)?)),
        }
    }
}

impl Spot {
    fn keys(&self) -> Vec<&str> {
        self.keys.iter().map(String::as_str).collect()
    }
}
