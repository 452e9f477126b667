//! What zonegen seals, stock sops opens and edits; and what sops refuses, zonegen refuses.

use crate::support::{Key, Sandbox, run};
use crate::text;
use crate::tools::{DEV, SEALED, Values, secret_values};

fn post_quantum(sandbox: &Sandbox) -> Key {
    let file = run(sandbox.command("age-keygen").arg("-pq"), b"")
        .ok()
        .stdout;
    let word = |prefix| {
        file.split_whitespace()
            .find(|word| word.starts_with(prefix))
            .unwrap()
            .to_owned()
    };
    Key {
        public: word("age1pq1"),
        private: word("AGE-SECRET-KEY-PQ-1"),
    }
}

fn values(pairs: &[(&str, &[u8])]) -> Values {
    pairs
        .iter()
        .map(|(key, value)| ((*key).to_owned(), value.to_vec()))
        .collect()
}

impl Sandbox {
    /// Seals shop/dev/db, with no private key at hand.
    fn seal(&self, values: &Values) {
        let mut set = self.zonegen(&["secret", "set", "shop/dev/db"]);
        for (key, value) in values {
            self.write(&format!("../values/{key}"), value);
            set.args(["--from-file", &format!("{key}=../values/{key}")]);
        }
        run(&mut set, b"").ok();
    }

    fn with_password() -> Self {
        let sandbox = Self::empty();
        sandbox.declare(["password", "user"]);
        sandbox.seal(&values(&[("password", b"hunter2"), ("user", b"shop")]));
        sandbox
    }

    fn password(&self) -> String {
        self.run_as_admin(&["secret", "get", "shop/dev/db", "password"], b"")
            .ok()
            .stdout
    }

    /// The copy of the sealed file in the built repository.
    fn published(&self) -> String {
        let files = self
            .path(&format!("out/acme/zone-acme/{DEV}"))
            .read_dir()
            .unwrap()
            .map(|it| it.unwrap().path());
        let mut copies = files
            .filter(|path| std::fs::read(path).is_ok_and(|it| it == self.read(SEALED).as_bytes()));
        copies
            .next()
            .expect("the sealed file is copied byte for byte")
            .display()
            .to_string()
    }
}

#[test]
#[ignore = "needs sops"]
fn any_value_decrypts_to_the_same_bytes() {
    let known: [&[u8]; 10] = [
        b"0755",
        b"1.10",
        b"2027-03-01",
        b"",
        b"a{{b",
        b"\0\xff\xfe\x80",
        b"line\n",
        b"true",
        b"null",
        b"\n indented",
    ];
    let mut random = fastrand::Rng::with_seed(1);
    let all = known
        .map(Vec::from)
        .into_iter()
        .chain((0..1000).map(|_| text::random(&mut random).into_bytes()));
    let wanted: Values = all
        .enumerate()
        .map(|(index, value)| (format!("key{index}"), value))
        .collect();
    let sandbox = Sandbox::empty();
    sandbox.declare(wanted.keys());
    sandbox.seal(&wanted);
    sandbox.run(&["build"]).ok();

    let as_json = sandbox.opened_by_sops(&sandbox.cluster.private, &sandbox.published());
    // As in `sops -d FILE | kubectl apply -f -`.
    let yaml = sandbox
        .sops(&sandbox.admin.private, &["decrypt", SEALED])
        .ok()
        .stdout;
    let as_yaml = sandbox
        .kubectl(&["label", "--local", "-o", "json", "-f", "-", "a=b"], &yaml)
        .ok()
        .json();
    for opened in [as_json, secret_values(&as_yaml)] {
        assert_eq!(opened.len(), wanted.len());
        for (key, value) in &wanted {
            assert_eq!(
                opened[key].escape_ascii().to_string(),
                value.escape_ascii().to_string()
            );
        }
    }
}

#[test]
#[ignore = "needs sops and age-keygen"]
fn the_admin_and_the_cluster_open_it_with_either_kind_of_key_and_nobody_else() {
    for (admin_is_post_quantum, cluster_is_post_quantum) in
        [(false, false), (true, false), (true, true)]
    {
        let mut sandbox = Sandbox::empty();
        if admin_is_post_quantum {
            sandbox.admin = post_quantum(&sandbox);
        }
        if cluster_is_post_quantum {
            sandbox.cluster = post_quantum(&sandbox);
        }
        sandbox.declare(["password"]);
        sandbox.edit("manual", "{generate: 32}");
        sandbox.run(&["build"]).ok();
        let wanted = values(&[("password", sandbox.password().as_bytes())]);
        assert_eq!(wanted["password"].len(), 32);
        for key in [&sandbox.admin, &sandbox.cluster] {
            assert_eq!(
                sandbox.opened_by_sops(&key.private, &sandbox.published()),
                wanted
            );
        }
        sandbox
            .sops(&Key::generate().private, &["decrypt", SEALED])
            .exits(128);

        // The other direction: sops wraps a new data key for the same recipients.
        sandbox
            .sops(&sandbox.cluster.private, &["rotate", "--in-place", SEALED])
            .ok();
        assert_eq!(sandbox.password().as_bytes(), wanted["password"]);
        sandbox.run(&["build"]).ok();
    }
}

#[test]
#[ignore = "needs sops"]
fn a_file_changed_with_sops_set_or_sops_edit_still_builds() {
    let sandbox = Sandbox::with_password();
    let at = r#"["spec"]["secretTemplates"][0]["stringData"]["password"]"#;
    let edit = |script: &str| {
        let mut sops = sandbox.command("sops");
        sops.env("SOPS_AGE_KEY", &sandbox.admin.private)
            .env("EDITOR", format!("sed -i -e '{script}'"));
        run(sops.args(["edit", SEALED]), b"").ok();
    };
    let holds = |password: &str| {
        sandbox.run(&["build"]).ok();
        assert_eq!(sandbox.password(), password);
        assert_eq!(
            sandbox.opened_by_sops(&sandbox.cluster.private, &sandbox.published())["password"],
            password.as_bytes()
        );
    };
    for (json, password) in [
        (r#""""#, ""),
        (r#""two\nlines\n""#, "two\nlines\n"),
        (r#""first""#, "first"),
    ] {
        sandbox
            .sops(&sandbox.admin.private, &["set", SEALED, at, json])
            .ok();
        holds(password);
    }
    edit("s/first/second/");
    holds("second");
    edit("s/second/third # Changed in March/");
    holds("third");

    // The operator's schema takes strings only.
    edit("s/third/1234/");
    sandbox
        .run(&["build"])
        .fails(&["`password` is not text"])
        .never_says("1234");
}

#[test]
#[ignore = "needs sops"]
fn a_recipient_dropped_with_sops_updatekeys_is_refused_until_the_file_is_rekeyed() {
    let (sandbox, leaver) = (Sandbox::empty(), Key::generate());
    let both = format!("admins: [{}, ", leaver.public);
    sandbox.declare(["password"]);
    sandbox.edit("admins: [", &both);
    sandbox.seal(&values(&[("password", b"hunter2")]));
    let ciphertext = || {
        sandbox
            .read(SEALED)
            .lines()
            .find(|it| it.contains("password:"))
            .unwrap()
            .replace('"', "")
            .trim()
            .to_owned()
    };
    let (late_branch, before) = (sandbox.read(SEALED), ciphertext());

    sandbox.edit(&both, "admins: [");
    sandbox.write(
        ".sops.yaml",
        sandbox.fill("creation_rules: [age: 'ADMIN,CLUSTER']"),
    );
    sandbox
        .sops(&sandbox.admin.private, &["updatekeys", "--yes", SEALED])
        .ok();
    assert!(!sandbox.read(SEALED).contains(&leaver.public));
    assert_eq!(ciphertext(), before, "sops keeps the data key");
    sandbox
        .run(&["build"])
        .fails(&["lost a recipient", "rekey"]);

    sandbox.run_as_admin(&["secret", "rekey"], b"").ok();
    sandbox.run(&["build"]).ok();
    assert_eq!(
        sandbox.opened_by_sops(&sandbox.cluster.private, SEALED)["password"],
        b"hunter2"
    );
    // The old wrapped keys with the new values: this would open, had the data key been kept.
    let [(new_values, _), (_, old_keys)] = [&sandbox.read(SEALED), &late_branch].map(|it| {
        let (values, keys) = it.split_once("\nsops:").unwrap();
        (values.to_owned(), keys.to_owned())
    });
    sandbox.write("spliced.yaml", format!("{new_values}\nsops:{old_keys}"));
    sandbox
        .sops(
            &leaver.private,
            &["decrypt", "--ignore-mac", "spliced.yaml"],
        )
        .says(&["authentication failed"]);

    sandbox.write(SEALED, late_branch);
    sandbox.run(&["build"]).fails(&["still opens for"]);
}

#[test]
#[ignore = "needs sops"]
fn every_change_made_without_the_key_is_refused_by_both() {
    let sandbox = Sandbox::with_password();
    let sealed = sandbox.read(SEALED);
    let line = |key: &str| {
        sealed
            .lines()
            .find(|it| it.trim_start().starts_with(key))
            .unwrap()
    };
    let value = |key: &str| line(key).split_once(": ").unwrap().1;
    let flipped = |key: &str, part: &str| {
        let (before, after) = value(key).split_once(part).unwrap();
        let other = if after.starts_with('A') { 'B' } else { 'A' };
        sealed.replace(value(key), &format!("{before}{part}{other}{}", &after[1..]))
    };
    let (password, user) = (line("password:"), line("user:"));
    for (what, changed) in [
        ("a value's data", flipped("password:", "data:")),
        ("its nonce", flipped("password:", "iv:")),
        ("its tag", flipped("password:", "tag:")),
        ("the MAC", flipped("mac:", "data:")),
        ("no MAC", sealed.replace(&format!("{}\n", line("mac:")), "")),
        (
            "the time",
            sealed.replace(value("lastmodified:"), "\"2001-01-01T00:00:00Z\""),
        ),
        (
            "a value moved",
            sealed.replace(value("password:"), value("user:")),
        ),
        (
            "a value blanked",
            sealed.replace(value("password:"), "\"\""),
        ),
        (
            "a value in clear",
            sealed.replace(value("password:"), "planted"),
        ),
        ("a value dropped", sealed.replace(&format!("{user}\n"), "")),
        (
            "the order",
            sealed.replace(
                &format!("{password}\n{user}"),
                &format!("{user}\n{password}"),
            ),
        ),
        ("the namespace", sealed.replace("shop-dev", "shop-prod")),
        (
            "a narrower MAC",
            sealed.replace("\nsops:\n", "\nsops:\n  mac_only_encrypted: true\n"),
        ),
    ] {
        assert_ne!(changed, sealed, "{what}");
        sandbox.write("changed.yaml", &changed);
        assert_ne!(
            sandbox
                .sops(&sandbox.admin.private, &["decrypt", "changed.yaml"])
                .code,
            Some(0),
            "{what}"
        );
        let refuses = |arguments: &[&str]| {
            let refused = sandbox
                .run_as_admin(arguments, b"new")
                .never_says("hunter2")
                .never_says("planted");
            assert_eq!(refused.code, Some(1), "{what}: {arguments:?}");
        };
        sandbox.write(SEALED, &sealed);
        refuses(&["secret", "import", "shop/dev/db", "changed.yaml"]);
        sandbox.write(SEALED, &changed);
        refuses(&["secret", "get", "shop/dev/db", "password"]);
        refuses(&["secret", "set", "shop/dev/db", "user"]);
        assert_eq!(sandbox.read(SEALED), changed, "{what}");
    }
}
