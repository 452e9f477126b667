//! Installs or upgrades Argo CD with the user's own Helm.

use std::process::Command;
use std::time::Duration;

use super::program;
use crate::repo::wait::Program;
use crate::text::{Result, yaml};
use crate::zone::model::{ArgoCd, Chart};

/// Helm itself waits five minutes for the hooks and five for the pods, and says what is not ready.
const TIME_LIMIT: Duration = Duration::from_secs(15 * 60);

/// Helm, pointed at one cluster.
pub struct Helm<'a> {
    /// A context of the kubeconfig.
    pub context: &'a str,
    /// Whether to take over objects that another release, or no release, made.
    pub take_ownership: bool,
}

impl Helm<'_> {
    /// Installs or upgrades the chart, and returns once Argo CD is ready.
    pub fn install(&self, argocd: &ArgoCd) -> Result<()> {
        let standard_input = "-";
        let mut arguments = install_arguments(argocd, standard_input);
        arguments.push(format!("--kube-context={}", self.context));
        if self.take_ownership {
            arguments.push("--take-ownership".to_owned());
        }

        let mut values = String::new();
        yaml::emit(&mut values, &argocd.chart.values);

        let mut command = Command::new("helm");
        command.args(arguments);
        let awaited = format!("Helm to install Argo CD in context {}", self.context);
        let helm = Program::new(command, awaited).input(&values);
        program::run("helm", helm.default_limit(TIME_LIMIT))?;
        Ok(())
    }
}

/// A shell command with which a user can install Argo CD. Unlike [`Helm::install`], it reads the
/// values from `values_file`, uses the current context, and takes over no objects.
pub fn install_command(argocd: &ArgoCd, values_file: &str) -> String {
    let arguments = install_arguments(argocd, values_file);
    // Only a NUL byte cannot be quoted. No program takes one in an argument, so there is then no
    // command to show.
    let quoted = shlex::try_join(arguments.iter().map(String::as_str)).unwrap_or_default();
    format!("helm {quoted}")
}

fn install_arguments(argocd: &ArgoCd, values_file: &str) -> Vec<String> {
    let chart = &argocd.chart;
    let oci_reference = oci_reference(chart);

    let mut arguments = vec!["upgrade", "--install", &chart.release];
    match &oci_reference {
        Some(reference) => arguments.push(reference),
        None => arguments.extend([&chart.name, "--repo", &chart.repo]),
    }
    arguments.extend(["--version", &chart.version]);
    arguments.extend(["--namespace", &argocd.namespace, "--create-namespace"]);
    arguments.extend(["--values", values_file, "--wait"]);
    arguments.into_iter().map(str::to_owned).collect()
}

/// The chart as `oci://registry/name`, or `None` if it is in an HTTP repository. The scheme is
/// added if need be: Argo CD takes a registry's address without one, but Helm does not.
fn oci_reference(chart: &Chart) -> Option<String> {
    if chart.repo.starts_with("http://") || chart.repo.starts_with("https://") {
        return None;
    }
    let registry = chart.repo.trim_start_matches("oci://");
    Some(format!("oci://{registry}/{}", chart.name))
}
