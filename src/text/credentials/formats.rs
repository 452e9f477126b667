//! Credentials that show by their form, whatever they are called: private keys, the tokens of
//! well-known services, and passwords in URLs, commands and headers.

use std::sync::LazyLock;

use regex::Captures;

use super::values::{is_no_credential, is_plain_words, looks_generated, looks_random};
use super::{Certainty, Evidence, Pattern, Sighting, is_one_name};

/// Each alternative of these patterns has one group, which is the secret.
static PRIVATE_KEY: LazyLock<Pattern> = LazyLock::new(|| {
    let alternatives = [
        r"BEGIN [A-Z ]*PRIVATE KEY(?: BLOCK)?-----(?:\s|\\n)*([A-Za-z0-9+/](?su:.*?))\s*(?:-----END|\z)",
        r"(?i:age-secret-key-)([A-Za-z0-9-]+)",
        r"AGE-PLUGIN-([A-Z0-9-]+)",
    ];
    Pattern::new(&alternatives.join("|"))
});

static TOKEN: LazyLock<Pattern> = LazyLock::new(|| {
    let alternatives = [
        // GitLab and GitHub.
        r"\bgl(?:pat|dt|rt|ptt|cbt|oas|agent)-([\w.-]{20,})",
        r"\bGR1348941([\w-]{20,})",
        r"\b(?:gh[opsru]|github_pat)_(\w{30,})",
        // Vault, Grafana and Harness.
        r"\bhv[sb]\.([\w-]{24,})",
        r"\b(?:glsa|glc)_([\w+/=]{32,})",
        r"\b[ps]at\.([\w-]{22}\.\w{24}\.\w{20})",
        // Slack.
        r"\b(?:xox[bpe]|xapp)-([0-9][\w-]{20,})",
        r"hooks\.slack\.com/(?:services|workflows|triggers)/([\w+/]{40,})",
        // The webhooks of Discord, Teams and Mattermost, and Azure's shared access signatures.
        r"discord(?:app)?\.com/api/webhooks/[0-9]+/([\w-]{30,})",
        r"webhook\.office\.com/webhookb2/[\w@-]+/IncomingWebhook/([\w/-]{30,})",
        r"/hooks/([a-z0-9]{26})\b",
        r"[?&]sig=([\w%+/=-]{30,})",
        // Stripe, SendGrid, npm, PyPI, DigitalOcean, Anthropic and OpenAI.
        r"\b[sr]k_(?:live|prod|test)_(\w{16,})",
        r"\bSG\.([\w=.-]{66})",
        r"\bnpm_([A-Za-z0-9]{36})",
        r"\bpypi-(AgE[\w-]{50,})",
        r"\bdop_v1_([a-f0-9]{64})",
        r"\bsk-(?:ant|proj|svcacct|admin)-([\w-]{60,})",
        // A signed JSON Web Token, such as a ServiceAccount's.
        r"\beyJ([\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{10,})",
    ];
    Pattern::new(&alternatives.join("|"))
});

static LOGIN: LazyLock<Pattern> = LazyLock::new(|| {
    let alternatives = [
        // Go's MySQL driver, and Oracle's JDBC driver.
        r"\w:((?u:[^\s:]+))@(?:tcp|unix)?\(",
        r"jdbc:oracle:\w+:\w+/((?u:[^\s@]+))@",
        // A proxy with no scheme.
        r"^[\w.-]+:((?u:[^\s/@]+))@[\w.-]+:[0-9]{2,5}/?$",
        // Commands.
        r#"\becho (?:-n )?["']?((?u:[^\s"']+))["']? *\| *(?:docker|podman|helm registry) login"#,
        r#"\bcurl\s(?u:[^\n|;]*?)(?:-u|--user)[ =]?["']?[\w.@-]+:((?u:[^\s"']+))"#,
        r#"\b(?:mysql|mariadb)[a-z-]*(?: (?u:[^\n|;&]*?))? -p["']?((?u:[^\s"']+))"#,
        r#"\b(?:redis|valkey)-cli(?: (?u:[^\n|;&]*?))? -a ["']?((?u:[^\s"']+))"#,
        r#"\b(?:sshpass|mongo[a-z]*|(?:docker|podman|oc|registry) login)(?: (?u:[^\n|;&]*?))?? -p ["']?((?u:[^\s"']+))"#,
        r#"\bsqlcmd(?: (?u:[^\n|;&]*?))? -P ["']?((?u:[^\s"']+))"#,
        r#"\b(?:mc alias set(?: (?u:\S+)){3}|rabbitmqctl add_user (?u:\S+)) ["']?((?u:[^\s"']+))"#,
        // SQL.
        r#"(?i:\b(?:identified(?: with \w+)? by|(?:with|login|encrypted) password)) '((?u:[^'\n]+))'"#,
        r#"(?i:\b(?:user|role) \w+ password) '((?u:[^'\n]+))'"#,
        // The configuration of Redis and of HAProxy, .pgpass and .netrc.
        r"(?m:^[\w.*-]+:(?:[0-9]{4}|\*):[a-z*][\w-]*:[a-z][\w-]*:((?u:[^\s:]+))$)",
        r"(?m:^)[ \t]*user \w+ on (?u:[^\n>]*)>((?u:\S+))",
        r"\bstats auth \w+:((?u:\S+))",
        r#"(?m:^)[ \t]*(?:requirepass|masterauth) +["']?((?u:[^\s"']+))"#,
        r"\bmachine\s+(?u:\S+)\s+login\s+(?u:\S+)\s+password\s+((?u:\S+))",
    ];
    Pattern::new(&alternatives.join("|"))
});

static AUTHORIZATION: LazyLock<Pattern> =
    LazyLock::new(|| Pattern::new(r#"(?m)\b(?:Bearer|Basic) ([\w.~+/=-]{6,})(?:$|["'\\;,} ])"#));

/// A URL's `user:password@host`. The login ends at the last `@`, since people paste passwords that
/// hold `@`, `/` or `#` without encoding them.
static URL_LOGIN: LazyLock<Pattern> = LazyLock::new(|| {
    Pattern::new(
        r#"(?<scheme>\w*)://(?u:(?<user>[^\s/:\["']*):(?<password>[^\s"']+))@(?<host>[\w.:-]*/?)"#,
    )
});

/// In the URL of a git repository, a random user is a token.
static GIT_USER: LazyLock<Pattern> =
    LazyLock::new(|| Pattern::new(r"(?i)https?://([\w-]+)@[\w.:/-]+\.git\b"));

/// In any other HTTP URL, a user with no password may be one.
static URL_USER: LazyLock<Pattern> =
    LazyLock::new(|| Pattern::new(r#"(?i)https?://((?u:[^\s/:"']+))@"#));

/// Every credential in `text` that shows by its form.
pub(super) fn find(text: &str) -> Vec<Sighting> {
    let mut found = Vec::new();
    let mut add = |pattern: &Pattern, evidence, judge: fn(&str) -> Option<Certainty>| {
        for captures in pattern.captures(text) {
            if let Some(secret) = captures.iter().skip(1).flatten().next()
                && let Some(certainty) = judge(secret.as_str())
            {
                found.push(Sighting {
                    range: secret.range(),
                    evidence,
                    certainty,
                });
            }
        }
    };

    add(&PRIVATE_KEY, Evidence::PrivateKey, unless_placeholder);
    add(&TOKEN, Evidence::Token, unless_placeholder);
    if is_one_name(text) {
        return found;
    }
    add(&LOGIN, Evidence::Login, unless_placeholder);
    add(&AUTHORIZATION, Evidence::Login, |word| {
        (!is_plain_words(word)).then_some(Certainty::Likely)
    });
    add(&GIT_USER, Evidence::Login, |user| {
        looks_random(user).then_some(Certainty::Likely)
    });
    add(&URL_USER, Evidence::Login, |_| Some(Certainty::Possible));
    found.extend(URL_LOGIN.captures(text).iter().filter_map(url_password));
    found
}

fn unless_placeholder(secret: &str) -> Option<Certainty> {
    (!is_no_credential(secret)).then_some(Certainty::Likely)
}

fn url_password(url: &Captures) -> Option<Sighting> {
    let password = url.name("password")?;
    let user = &url["user"];
    if may_be_port(url) {
        return None;
    }

    let is_variable = password.as_str().starts_with(['$', '{', '<', '%'])
        && is_no_credential(password.as_str().split('@').next()?);
    let is_masked = !password.as_str().contains(char::is_alphanumeric);
    // With a variable or a mask for a password, the token may stand in the user's place.
    let range = match (is_variable || is_masked, looks_random(user)) {
        (true, false) => return None,
        (_, true) => url.name("user")?.start()..password.end(),
        (false, false) => password.range(),
    };
    Some(Sighting {
        range,
        evidence: Evidence::Login,
        certainty: Certainty::likely_if(!is_variable),
    })
}

/// Whether what looks like a password is a port, and the `@` is in a path or a query, as in
/// `https://host:8443/@scope/name`.
fn may_be_port(url: &Captures) -> bool {
    let (password, host) = (&url["password"], &url["host"]);
    let after_digits = password.trim_start_matches(|letter: char| letter.is_ascii_digit());
    let is_followed_by_server = host.contains('.') && host.ends_with('/');
    if after_digits == password || (is_followed_by_server && !url["user"].contains('.')) {
        return false;
    }

    // A database's name has no `@`, so there it takes a query.
    let has_paths = ["http", "https", "oci", "ssh"].contains(&&url["scheme"]);
    match after_digits.chars().next() {
        Some(',' | ';') => true,
        Some('/') => has_paths || after_digits.contains('='),
        Some('?' | '#') => !looks_generated(password),
        _ => false,
    }
}

/// Whether a repository's address holds a password or a token, or over HTTP a user, which is often
/// a token.
///
/// This splits the text itself, because git's parser would miss some passwords: to git,
/// `me:password@host/path` is a path on the host `me`.
pub fn address_holds_credential(address: &str) -> bool {
    let (scheme, after_scheme) = address.split_once("://").unwrap_or(("", address));
    let authority = after_scheme.split('/').next().unwrap_or_default();
    if let Some((login, _host)) = authority.rsplit_once('@')
        && (scheme.starts_with("http") || login.contains(':'))
    {
        return true;
    }
    !super::find_credentials(&address.into()).is_empty()
}
