//! `zonegen reach`.

use super::{Answer, ZoneChoice, output};
use crate::compile::Compiler;
use crate::compile::object::Unit;
use crate::kube::{Manifest, Port, traffic};
use crate::repo::workspace::Workspace;
use crate::review::reach::{self, Moment};
use crate::text::{Result, error};

/// Say whether a connection is allowed, and by which line of the spec
#[derive(clap::Args)]
#[command(after_help = "\
FROM and TO are each one of:
  PROJECT/ENV/APP              an app's pods
  PROJECT/ENV[:KEY=VALUE,...]  a pod of an environment, with these labels
  ns/NAME[:KEY=VALUE,...]      a pod of any namespace
  ingress-controller, monitoring, dns, api-server, internet, or an IP address

Exit status: 0 allowed, 3 denied.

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
    /// The port, as 8000, 53/udp or a port's name
    port: Option<String>,
    /// Answer for an app's hooks during its first sync
    #[arg(long, value_enum, value_name = "PHASE")]
    during: Option<Moment>,
    /// With no FROM: the environment whose flows to print [default: every one]
    #[arg(long, value_name = "PROJECT/ENV", conflicts_with = "from")]
    env: Option<String>,
    #[command(flatten)]
    zone: ZoneChoice,
}

pub fn run(workspace: &Workspace, args: &Args) -> Result<Answer> {
    let compiler = args.zone.load(workspace)?;
    let (Some(from), Some(to), Some(port)) = (&args.from, &args.to, &args.port) else {
        return print_flows(&compiler, args).map(|()| Answer::Yes);
    };
    let invalid = || {
        error(format!("invalid port `{port}`")).hint("give one port, as 8000, 53/udp or its name")
    };
    let port = Port::parse(port)
        .filter(|port| !port.is_range())
        .ok_or_else(invalid)?;
    let ruling = reach::ask(&compiler, from, to, &port, args.during)?;
    let word = if ruling.is_allowed {
        "allowed"
    } else {
        "denied"
    };
    output::print(format!(
        "{word}: {from} -> {to} on {port}\n  {}\n",
        ruling.reasons.join("\n  ")
    ))?;
    Ok(if ruling.is_allowed {
        Answer::Yes
    } else {
        Answer::No
    })
}

fn print_flows(compiler: &Compiler, args: &Args) -> Result<()> {
    let describe = |environment: &crate::zone::model::Environment, unit: &Unit| {
        let mut rows = vec![["DIRECTION", "POLICY", "FROM", "FLOW"].map(str::to_owned)];
        for policy in reach::policies(unit, args.during) {
            rows.extend(traffic::flows(&policy.body).iter().map(|flow| {
                let cause = reach::cause(policy, flow.direction, flow.rule);
                [
                    flow.direction.rules().to_owned(),
                    policy.body.name().to_owned(),
                    cause.to_string(),
                    flow.describe(&flow.ports),
                ]
            }));
        }
        rows[1..].sort_by(|a, b| b[0].cmp(&a[0]));
        format!(
            "{} (namespace {}); all else is denied\n{}",
            environment.reference(),
            environment.namespace,
            output::table(&rows)
        )
    };
    let sections = match &args.env {
        Some(reference) => {
            let environment = compiler.zone.environment_named(reference)?;
            vec![describe(environment, &compiler.environment(environment)?)]
        }
        None => compiler.map_environments(describe)?,
    };
    output::print(sections.join("\n"))
}
