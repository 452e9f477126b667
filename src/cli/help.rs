//! `zonegen --help`, which lists the commands by the job that they serve.

use clap::Command;
use clap::builder::StyledStr;

const JOBS: [(&str, &[&str]); 6] = [
    (
        "Set up",
        &["init", "import", "adopt", "cluster", "bootstrap", "handoff"],
    ),
    (
        "Change the spec",
        &["suggest", "promote", "secret", "catalog"],
    ),
    ("Check", &["check", "verify", "lint", "diff"]),
    ("Publish", &["build", "status"]),
    ("Look up", &["reach", "explain", "render", "report"]),
    ("Reference", &["codes", "schema", "completions"]),
];

/// clap has only one heading for commands, so their list is written into the help's template.
pub fn with_jobs(zonegen: Command) -> Command {
    let styles = zonegen.get_styles();
    let (heading, literal) = (styles.get_header(), styles.get_literal());

    let mut template = "{about-with-newline}\n{usage-heading} {usage}\n".to_owned();
    for (job, names) in JOBS {
        template += &format!("\n{heading}{job}:{heading:#}\n");
        for command in names
            .iter()
            .filter_map(|name| zonegen.find_subcommand(name))
        {
            let about = command
                .get_about()
                .map(StyledStr::to_string)
                .unwrap_or_default();
            template += &format!(
                "  {literal}{:<11}{literal:#}  {about}\n",
                command.get_name()
            );
        }
    }
    template += &format!("\n{heading}Options:{heading:#}\n{{options}}{{after-help}}");
    zonegen.help_template(template)
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;
    use crate::cli::Cli;

    #[test]
    fn every_command_serves_one_job() {
        let zonegen = Cli::command();
        let mut commands = Vec::from_iter(zonegen.get_subcommands().map(Command::get_name));
        let mut listed = JOBS.map(|(_, names)| names).concat();
        commands.sort_unstable();
        listed.sort_unstable();
        assert_eq!(listed, commands);
    }
}
