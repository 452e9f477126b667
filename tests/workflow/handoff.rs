//! `zonegen handoff`: the sheet, in Markdown, that the platform team and a cluster's owner
//! exchange.

use indoc::indoc;

use crate::support::{Sandbox, ZONE_FILE};

#[test]
fn handoff_fills_in_the_sheet() {
    let sandbox = Sandbox::acme();
    sandbox.edit(&sandbox.remote(), "https://gitlab.example.com/infra/acme");
    let single_sign_on = indoc! {"
        argocd:
          domain: cd.example.com
          oidc: {issuer: 'https://sso.example.com/realms/dso'}
    "};
    sandbox.write(ZONE_FILE, sandbox.read(ZONE_FILE) + single_sign_on);

    sandbox.run(&["handoff"]).ok().says(&[
        "| Zone | `acme` |",
        "| Cluster | `main` |",
        "https://nohost",
        "`argocd-acme-zone`",
        "`https://cd.example.com/auth/callback`",
        "must end in .git",
        "GitLab, `gitlab.example.com`",
        "Keycloak, `sso.example.com`",
        "Vault",
        "| `argocd/oidc` | `zonegen secret set argocd/oidc clientSecret` |",
        "| `shop/dev/db` | `zonegen build` |",
    ]);
}
