//! `zonegen reach`.

use super::{Answer, ZoneChoice, output};
use crate::compile::Compiler;
use crate::compile::unit::Unit;
use crate::kube::Port;
use crate::repo::workspace::Workspace;
use crate::review::reach::{self, Moment, Outcome, Question};
use crate::text::{Result, error, table};
use crate::zone::model::Environment;

/// Say whether a connection is allowed, and by which line of the spec
#[derive(clap::Args)]
#[command(after_help = "\
FROM and TO are each one of:
  PROJECT/ENV/APP              an app's pods
  PROJECT/ENV[:KEY=VALUE,...]  a pod of an environment, with these labels
  ns/NAME[:KEY=VALUE,...]      a pod of any namespace
  ingress-controller, monitoring, dns, api-server, internet, or an IP address

Exit status: 0 allowed, 3 denied, 4 if it cannot be told from the spec.

Examples:
  zonegen reach ingress-controller shop/prod/api 8000
  zonegen reach shop/prod/api api-server 6443 --during presync
  zonegen reach --env shop/prod     Every flow of an environment")]
pub struct Args {
    /// Who connects
    #[arg(requires_all = ["to", "port"])]
    from: Option<String>,
    /// To whom
    to: Option<String>,
    /// The port, as 8000, 53/udp, a port's name, or both as http=8000
    port: Option<String>,
    /// Answer for an app's hooks during its first sync
    #[arg(long, value_enum, value_name = "PHASE")]
    during: Option<Phase>,
    /// With no FROM: the environment whose flows to print [default: every one]
    #[arg(long, value_name = "PROJECT/ENV", conflicts_with = "from")]
    env: Option<String>,
    #[command(flatten)]
    zone: ZoneChoice,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Phase {
    Presync,
}

pub fn run(workspace: &Workspace, args: &Args) -> Result<Answer> {
    let compiler = args.zone.load(workspace)?;
    let moment = match args.during {
        Some(Phase::Presync) => Moment::PreSync,
        None => Moment::Running,
    };

    let (Some(from), Some(to), Some(port)) = (&args.from, &args.to, &args.port) else {
        print_flows(&compiler, args.env.as_deref(), moment)?;
        return Ok(Answer::Yes);
    };
    let port = parse_port(port)?;
    let question = Question {
        from,
        to,
        port: &port,
        moment,
    };
    let ruling = reach::ask(&compiler, &question)?;

    let (verdict, answer) = match ruling.outcome {
        Outcome::Allowed => ("allowed", Answer::Yes),
        Outcome::Denied => ("denied", Answer::No),
        Outcome::Unknown => ("unknown", Answer::Unknown),
    };
    output::print(format!(
        "{verdict}: {from} -> {to} on {}\n  {}\n",
        Port::describe(&port),
        ruling.reasons.join("\n  ")
    ))?;
    Ok(answer)
}

/// The one port that `text` stands for, in each way that it gives.
fn parse_port(text: &str) -> Result<Vec<Port>> {
    match ways_to_name_port(text) {
        Some(ways) if !ways.iter().any(Port::is_range) => Ok(ways),
        _ => Err(error(format!("invalid port `{text}`"))
            .hint("give one port, as 8000, 53/udp, its name, or both as http=8000")
            .into()),
    }
}

fn ways_to_name_port(text: &str) -> Option<Vec<Port>> {
    let Some((name, number)) = text.split_once('=') else {
        return Some(vec![Port::parse(text)?]);
    };
    // In `dns=53/udp`, the protocol is that of both.
    let protocol = text.find('/').map_or("", |slash| &text[slash..]);
    let by_name = Port::parse(&format!("{name}{protocol}"))?;
    let by_number = Port::parse(number)?;
    (by_name.is_named() && !by_number.is_named()).then(|| vec![by_name, by_number])
}

/// Prints a table for the environment that `only` names, or for every one.
fn print_flows(compiler: &Compiler, only: Option<&str>, moment: Moment) -> Result<()> {
    if let Some(reference) = only {
        let environment = compiler.zone.environment_named(reference)?;
        let unit = compiler.environment(environment)?;
        return output::print(flow_table(environment, &unit, moment));
    }

    let tables =
        compiler.map_environments(|environment, unit| flow_table(environment, unit, moment))?;
    output::print(tables.join("\n"))
}

fn flow_table(environment: &Environment, unit: &Unit, moment: Moment) -> String {
    let mut rows = vec![["DIRECTION", "POLICY", "FROM", "FLOW"].map(str::to_owned)];
    for flow in reach::flows(unit, moment) {
        let direction = flow.direction.rules_field().to_owned();
        rows.push([direction, flow.policy, flow.cause, flow.description]);
    }

    let rest = if environment.is_observed {
        "it is only observed, so zonegen denies nothing"
    } else if reach::has_unreadable_policy(unit) {
        "it also has policies that zonegen cannot read"
    } else {
        "all else is denied"
    };
    format!(
        "{} (namespace {}); {rest}\n{}",
        environment.reference(),
        environment.namespace,
        table(&rows)
    )
}
