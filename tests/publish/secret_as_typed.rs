//! A value is sealed as it was meant, or the user is told that it was not.

use indoc::formatdoc;

use crate::canary::{APP, APP_FILE, CANARY, Watched};
use crate::support::{Run, Sandbox, ZONE, run};

fn with_password() -> Watched {
    Watched::declaring("{ keys: { password: manual } }")
}

#[track_caller]
fn import(watched: &Watched, file: &str) -> Run {
    let file = file.replace("CANARY", CANARY);
    watched.keyless_with(&["secret", "import", APP, "-"], file)
}

/// A bare map and a Secret, each with this text after `password: `.
fn yaml_files(typed: &str) -> [String; 2] {
    let secret = formatdoc! {"
        apiVersion: v1
        kind: Secret  # A comment that cuts no value.
        metadata: {{name: app}}
        stringData:
          password: {typed}
    "};
    [format!("password: {typed}\n"), secret]
}

#[test]
fn a_value_that_would_be_lost_is_refused() {
    let watched = with_password();
    let typed = ["#CANARY", "&CANARY", "!CANARY", "*CANARY", "null", "~"];
    let dotenv = "password= #CANARY\n".to_owned();

    for file in typed.into_iter().flat_map(yaml_files).chain([dotenv]) {
        import(&watched, &file).fails(&["<stdin>:"]);
        assert!(!watched.path(APP_FILE).exists(), "{file}");
    }
}

#[test]
fn a_value_in_curly_quotes_is_refused() {
    let watched = with_password();
    for file in yaml_files("“CANARY”") {
        import(&watched, &file).fails(&["typographic quotes", "<stdin>:"]);
    }
    for file in yaml_files("'“CANARY”'") {
        import(&watched, &file).ok();
    }
}

#[test]
fn a_value_that_would_be_changed_gets_a_warning() {
    let watched = with_password();
    let typed = ["a #CANARY", "&a CANARY", "a\n    CANARY", ""];
    let dotenv = "password=a #CANARY\n".to_owned();

    for file in typed.into_iter().flat_map(yaml_files).chain([dotenv]) {
        import(&watched, &file).ok().says(&["warning", "<stdin>:"]);
    }
}

#[test]
fn a_value_that_is_read_as_typed_gets_no_warning() {
    let watched = with_password();
    let typed = ["'#CANARY' # note", "a#CANARY", "''", "|\n    a #CANARY"];
    let others = ["password='a #b' # note", "password=#b", "{password: a}"];

    for file in typed
        .into_iter()
        .flat_map(yaml_files)
        .chain(others.map(String::from))
    {
        import(&watched, &file).ok().never_says("warning");
    }
}

#[test]
fn a_secret_of_another_api_is_refused() {
    let watched = with_password();
    for (api_version, kind) in [
        ("vault.example.com/v1", "Secret"),
        ("v2", "Secret"),
        ("example.com/v1", "SopsSecret"),
    ] {
        let file =
            format!("{{apiVersion: {api_version}, kind: {kind}, stringData: {{password: a}}}}");
        import(&watched, &file).fails(&["another API's", kind]);
    }
    assert!(!watched.path(APP_FILE).exists());
}

#[test]
fn a_file_with_no_secret_is_refused_with_the_kind_to_write() {
    for kind in ["secret", "ConfigMap"] {
        import(
            &with_password(),
            &format!("{{apiVersion: v1, kind: {kind}}}"),
        )
        .fails(&["`kind: Secret`"]);
    }
}

#[test]
fn two_secrets_of_one_name_are_refused() {
    let secret = |namespace| {
        format!("---\n{{kind: Secret, metadata: {{name: app, namespace: {namespace}}}}}\n")
    };

    import(&with_password(), &(secret("dev") + &secret("prod"))).fails(&[
        "two Secrets are named `app`",
        "`dev`",
        "`prod`",
    ]);
}

#[test]
fn a_value_typed_in_place_of_a_file_is_not_repeated() {
    let argument = format!("password={CANARY}");
    with_password()
        .keyless(&["secret", "set", APP, "--from-file", &argument])
        .fails(&["cannot read the file for `password`"]);
}

#[test]
fn argo_cds_git_token_loses_its_line_break_by_every_route() {
    const GIT: &str = "argocd/git";
    let routes: [(&str, &[&str], &str); 6] = [
        ("{ file: ../token }", &["build"], ""),
        ("{ env: TOKEN }", &["build"], ""),
        ("manual", &["secret", "set", GIT], "abc\n"),
        (
            "manual",
            &["secret", "set", GIT, "--from-file", "../token"],
            "",
        ),
        (
            "manual",
            &["secret", "import", GIT, "-"],
            "password: |\n  abc\n",
        ),
        (
            "manual",
            &["secret", "import", GIT, "-"],
            "password=\"abc\\n\"",
        ),
    ];

    for (origin, arguments, input) in routes {
        let sandbox = Sandbox::acme();
        let credential = format!("git: {{ url: https://git.example.com/, token: {origin} }}");
        sandbox.add_beside(
            "admins:",
            &format!("argocd: {{ credentials: {{ {credential} }} }}"),
        );
        sandbox.write("../token", "abc\r\n");

        let mut seal = sandbox.zonegen(arguments);
        run(seal.env("TOKEN", "abc\n"), input.as_bytes())
            .ok()
            .never_says("line break");

        let sealed = sandbox.run_as_admin(&["secret", "get", GIT, "password"], b"");
        assert_eq!(sealed.ok().stdout, "abc", "{arguments:?}");
    }
}

#[test]
fn a_zone_named_projects_may_seal_a_file_from_outside_like_any_other() {
    let sandbox = Sandbox::empty();
    let zone = ZONE
        .replace("name: acme", "name: projects")
        .replace("generate: 32", "file: ../licence");
    sandbox.write("zones/projects/zone.yaml", sandbox.fill(&zone));
    sandbox.write("../licence", "licensed");

    sandbox.run(&["build"]).ok();
}
