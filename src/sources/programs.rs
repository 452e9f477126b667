//! Starts the user's Helm and kustomize, with no plug-in and within limits, and says whether they
//! render as Argo CD's do.

use std::path::PathBuf;
use std::process::Command;
use std::sync::{LazyLock, OnceLock};
use std::time::Duration;
use std::{env, fmt};

use bytesize::ByteSize;
use regex::Regex;
use serde::{Deserialize, Serialize};

use crate::kube::Image;
use crate::repo::platform::processes::SYSTEM_VARIABLES;
use crate::repo::wait::{Bounds, Program};
use crate::text::credentials::HIDDEN;
use crate::text::{Error, Finding, Result, code, error};
use crate::zone::model::ArgoCd;

/// Argo CD's own limit on one call of either program.
const RENDER_TIME: Duration = Duration::from_secs(90);

const BOUNDS: Bounds = Bounds {
    output: ByteSize::mib(32),
    memory: ByteSize::gib(2),
};

/// A message quotes no more of what a program said.
const MOST_QUOTED: usize = 2000;

/// Where the programs quote what may be a password: one that starts with `*`, one in a field of the
/// wrong type, and a generator's `literals`.
static QUOTED_INPUT: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(r"(unknown anchor |cannot unmarshal !!\w+ |literal sources? )('.*'|`.*`|\[.*)").ok()
});

const FOR_DOWNLOADS: [&str; 15] = [
    "GIT_ASKPASS",
    "GIT_CONFIG_GLOBAL",
    "GIT_CONFIG_NOSYSTEM",
    "GIT_SSH_COMMAND",
    "GIT_SSL_CAINFO",
    "HOME",
    "HTTP_PROXY",
    "HTTPS_PROXY",
    "NO_PROXY",
    "PATH",
    "SSH_AUTH_SOCK",
    "SSL_CERT_DIR",
    "SSL_CERT_FILE",
    "TMPDIR",
    "XDG_CONFIG_HOME",
];

/// The first Argo CD that ships Helm 4.
const FIRST_WITH_HELM_4: (u64, u64) = (3, 5);

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Tool {
    Helm,
    Kustomize,
}

pub struct Programs {
    /// A folder that holds no plug-in and no setting.
    empty_home: PathBuf,
    /// In the order of [`Tool`], asked for on first use.
    versions: [OnceLock<Result<String>>; 2],
}

code! {
    MISSING_PROGRAM {
        name: "missing-program",
        severity: Error,
        waivable: false,
        finds: "A source needs `helm` or `kustomize`, and that program cannot be run.",
        why: "zonegen renders with your own programs, as Argo CD does with its own.",
        example: r#"
            # api/chart/Chart.yaml
            { apiVersion: v2, name: api, version: 1.0.0 }
            $ PATH=~/.cargo/bin zonegen verify --only shop --source https://git.example.com/shop/api.git=api
        "#,
        fix: "Install it, and put it on PATH.",
    }
}

code! {
    OTHER_MAJOR_VERSION {
        name: "other-major-version",
        severity: Warning,
        waivable: true,
        finds: "Your `helm` or `kustomize` is of another major version than the one in the zone's \
                Argo CD.",
        why: "They may render differently. Helm 3 and 4 differ over nulls in values.",
        example: r#"
            # api/chart/Chart.yaml
            { apiVersion: v2, name: api, version: 1.0.0 }
            # bin/helm.sh
            #!/bin/sh
            [ "$1" != version ] || echo v4.2.0
            $ install bin/helm.sh bin/helm
            $ PATH="$PWD/bin:$PATH" zonegen verify --only shop --source https://git.example.com/shop/api.git=api
        "#,
        fix: "Put the version that the message names first on PATH.",
    }
}

impl Programs {
    pub fn new(empty_home: PathBuf) -> Self {
        Self {
            empty_home,
            versions: Default::default(),
        }
    }

    pub fn version(&self, tool: Tool) -> Result<String> {
        let ask = || {
            let mut command = self.for_rendering(tool);
            command.arg("version");
            if tool == Tool::Helm {
                command.arg("--short");
            }
            let asked = Program::new(command, format!("{tool} to say its version"));
            let version =
                output_of(asked, tool).map_err(|fault| fault.or_code(&MISSING_PROGRAM))?;
            Ok(version.trim().to_owned())
        };
        self.versions[tool as usize].get_or_init(ask).clone()
    }

    /// Helm with the user's logins.
    pub fn helm_for_fetching(&self) -> Result<Command> {
        self.version(Tool::Helm)?;
        Ok(self.command(Tool::Helm))
    }

    /// As in Argo CD, with none of the user's settings.
    pub fn for_rendering(&self, tool: Tool) -> Command {
        let mut command = self.command(tool);
        for home in ["HELM_CACHE_HOME", "HELM_CONFIG_HOME", "HELM_DATA_HOME"] {
            command.env(home, &self.empty_home);
        }
        command.env("KUBECONFIG", self.empty_home.join("no-cluster"));
        // A remote base must not name a repository on this machine.
        command.env("GIT_ALLOW_PROTOCOL", "https:http:ssh");
        command
    }

    /// A kustomization can have Helm print any variable, through a chart's `nameTemplate`. So this has
    /// only those that a download needs.
    pub fn kustomize_with_helm(&self) -> Command {
        let mut command = self.for_rendering(Tool::Kustomize);
        for (name, _) in env::vars_os() {
            let is_set_here = command.get_envs().any(|(set, _)| set == name);
            let is_needed = FOR_DOWNLOADS
                .iter()
                .chain(SYSTEM_VARIABLES)
                .any(|needed| name.eq_ignore_ascii_case(needed));
            if !is_set_here && !is_needed {
                command.env_remove(name);
            }
        }
        command
    }

    fn command(&self, tool: Tool) -> Command {
        let mut command = Command::new(tool.to_string());
        command.env("HELM_PLUGINS", &self.empty_home);
        // With this, Helm prints what it could not parse, Secrets and all.
        command.env_remove("HELM_DEBUG");
        command
    }

    /// A warning for each program that was used, and is not of Argo CD's major version.
    pub fn doubts(&self, argocd: &ArgoCd) -> Vec<Finding> {
        let mut doubts = Vec::new();
        for tool in [Tool::Helm, Tool::Kustomize] {
            let Some(Ok(version)) = self.versions[tool as usize].get() else {
                continue;
            };
            let wanted = tool.major_in(argocd);
            if leading_numbers(version).is_some_and(|(major, _)| major != wanted) {
                let message = format!("your {tool} is {version}, and Argo CD has {tool} {wanted}");
                let hint =
                    format!("put {tool} {wanted} first on PATH, or the two may render differently");
                doubts.push(OTHER_MAJOR_VERSION.finding(message).hint(hint));
            }
        }
        doubts
    }
}

impl Tool {
    fn major_in(self, argocd: &ArgoCd) -> u64 {
        let images = argocd.release.images.keys().map(|name| Image::parse(name));
        let mut own = images.filter(|image| image.repository.ends_with("/argocd"));
        let version = own.find_map(|image| leading_numbers(image.tag()));
        match self {
            Self::Helm if version >= Some(FIRST_WITH_HELM_4) => 4,
            Self::Helm => 3,
            Self::Kustomize => 5,
        }
    }
}

/// The major and the minor of the first version in the text.
fn leading_numbers(text: &str) -> Option<(u64, u64)> {
    let from_first_digit = text.trim_start_matches(|letter: char| !letter.is_ascii_digit());
    let mut numbers = from_first_digit.split('.').map(str::parse);
    Some((numbers.next()?.ok()?, numbers.next()?.ok()?))
}

/// Runs a program on a source, and returns what it prints.
pub fn render_with(tool: Tool, command: Command, input: &str, what: &str) -> Result<String> {
    let program = Program::new(command, format!("{tool} to render {what}"));
    output_of(
        program
            .input(input)
            .default_limit(RENDER_TIME)
            .within(BOUNDS),
        tool,
    )
}

/// What the program prints. It is an error if it fails.
pub fn output_of(program: Program, tool: Tool) -> Result<String> {
    let finished = program.run()?;
    if !finished.status.success() {
        return Err(failure(tool, &String::from_utf8_lossy(&finished.stderr)));
    }
    Ok(String::from_utf8_lossy(&finished.stdout).into_owned())
}

fn failure(tool: Tool, said: &str) -> Error {
    if said.contains("out of memory") || said.contains("cannot allocate memory") {
        return error(format!("{tool} needs over {} of memory", BOUNDS.memory)).into();
    }
    // Warnings come first, and advice on flags last.
    let from_error = said.find("Error: ").map_or(said, |start| &said[start..]);
    let cause = from_error.trim_start_matches("Error: ");
    let cause = cause.split("\nUse --debug").next().unwrap_or(cause).trim();
    let mut cause = cause.to_owned();
    if let Some(quoted) = &*QUOTED_INPUT {
        cause = quoted
            .replace_all(&cause, format!("${{1}}{HIDDEN}"))
            .into_owned();
    }
    error(format!("{tool} failed: {cause:.MOST_QUOTED$}")).into()
}

impl fmt::Display for Tool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Helm => "helm",
            Self::Kustomize => "kustomize",
        })
    }
}
