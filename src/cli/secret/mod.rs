//! `zonegen secret`: the life of a secret.

mod edit;
mod get;
mod import;
mod list;
mod mv;
mod rekey;
mod set;

use super::{ZoneChoice, output};
use crate::repo::git::SpecRepository;
use crate::repo::keyring;
use crate::repo::secrets::{self, Values};
use crate::repo::workspace::Workspace;
use crate::text::{Finding, Result, error};
use crate::zone::model::{Secret, Zone};
use crate::zone::sealed;
use crate::zone::sealed::SealedFile;

/// Set, read, import, move and rotate sealed secrets
#[derive(clap::Args)]
#[command(after_help = "\
A REF is PROJECT/ENV/NAME, argocd/NAME or platform/CLUSTER/ADDON/NAME.
Identities are found as sops finds them: SOPS_AGE_KEY, SOPS_AGE_KEY_FILE, SOPS_AGE_KEY_CMD, the default keys.txt.

Examples:
  zonegen secret list
  zonegen secret set shop/prod/db password")]
pub struct Args {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    zone: ZoneChoice,
}

#[derive(clap::Subcommand)]
enum Command {
    Set(set::Args),
    Get(get::Args),
    Edit(edit::Args),
    List(list::Args),
    Import(import::Args),
    Mv(mv::Args),
    Rekey(rekey::Args),
}

pub fn run(workspace: &Workspace, args: &Args) -> Result<()> {
    let zone = args.zone.load(workspace)?.zone;
    let is_reader = matches!(args.command, Command::Get(_) | Command::List(_));
    let _lock = (!is_reader)
        .then(|| workspace.lock(&zone.name))
        .transpose()?;
    let store = Store {
        workspace,
        zone: &zone,
    };
    match &args.command {
        Command::Set(args) => set::run(&store, args),
        Command::Get(args) => get::run(&store, args),
        Command::Edit(args) => edit::run(&store, args),
        Command::List(args) => list::run(&store, args),
        Command::Import(args) => import::run(&store, args),
        Command::Mv(args) => mv::run(&store, args),
        Command::Rekey(args) => rekey::run(&store, args),
    }
}

fn not_sealed(reference: &str) -> Finding {
    error(format!("secret {reference} is not sealed yet"))
        .hint(format!("run `zonegen secret set {reference}`"))
}

/// One zone's sealed files.
pub struct Store<'a> {
    pub workspace: &'a Workspace,
    pub zone: &'a Zone,
}

impl Store<'_> {
    pub fn declared(&self, reference: &str) -> Result<&Secret> {
        let known = self.zone.secrets().map(|secret| secret.reference.as_str());
        let missing = || {
            error(format!("the spec declares no secret `{reference}`")).suggest(reference, known)
        };
        Ok(self
            .zone
            .secrets()
            .find(|secret| *secret.reference == *reference)
            .ok_or_else(missing)?)
    }

    fn path(&self, reference: &str) -> String {
        secrets::path(&self.zone.name, reference)
    }

    /// The file of a declared secret, or of one that no longer is.
    fn sealed(&self, reference: &str) -> Result<SealedFile> {
        if !secrets::orphans(self.workspace, self.zone)?
            .iter()
            .any(|orphan| orphan == reference)
        {
            self.declared(reference)?;
        }
        Ok(secrets::read(self.workspace, &self.zone.name, reference)?
            .ok_or_else(|| not_sealed(reference))?)
    }

    /// The Kubernetes Secret's values.
    pub fn open(&self, reference: &str) -> Result<Values> {
        let file = self.sealed(reference)?;
        secrets::open(&file, &keyring::find(file.recipients())?)
    }

    /// Seals `given` over what the secret has, and says what came of it.
    pub fn update(&self, secret: &Secret, given: Values) -> Result<()> {
        let path = self.path(&secret.reference);
        let draws_the_rest = !self.workspace.exists(&path)
            && secret
                .settable_keys()
                .iter()
                .any(|key| !given.contains_key(*key));
        if draws_the_rest
            && SpecRepository(self.workspace.root())
                .sealed_files(&self.zone.name)
                .contains(&path)
        {
            let hint = "restore the file; to start again, give every key, or commit the file's removal first";
            return Err(sealed::lost(secret, "git").hint(hint).into());
        }
        let Some(text) = secrets::update(self.workspace, &self.zone.name, secret, given)? else {
            return output::print(format!("{}: no change\n", secret.reference));
        };
        self.workspace
            .write([(path.clone(), Some(text.as_bytes()))])?
            .keep();
        output::print(format!("{}: sealed; commit {path}\n", secret.reference))
    }
}
