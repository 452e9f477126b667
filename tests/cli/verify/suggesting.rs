//! `zonegen suggest`.

use indoc::indoc;

use super::connecting::{CLOSED, given, ingress};
use super::starting::from_secret;
use super::{
    DATABASE, SOURCE_FLAG, Shop, container_with, deployment, pod_with, rights, service, with,
};
use crate::support::{Run, ZONE_FILE};
use crate::zone::At;

const OWN_FILE: &str = "zones/acme/projects/blog.yaml";

impl Shop {
    fn suggest(&self, what: &str, flags: &[&str]) -> Run {
        self.run(&[&["suggest", what, SOURCE_FLAG], flags].concat())
    }

    /// Writes the suggestions, and asserts that the part then verifies and lacks no more.
    #[track_caller]
    fn mends(&self, what: &str) -> Run {
        let run = self.suggest(what, &["--write"]).ok();
        self.run(&["verify", "--only", what, SOURCE_FLAG]).ok();
        let written = self.read(ZONE_FILE);
        self.suggest(what, &["--write"])
            .ok()
            .says(&["lacks no line"]);
        assert_eq!(self.read(ZONE_FILE), written);
        run
    }

    /// Adds the project `blog` in a file of its own, whose app `web` calls its app `store`.
    fn and_blog(self, text: &str) -> Self {
        let web = container_with(deployment("web"), &given("http://store"));
        self.write_objects(
            "web/app",
            &[web, service("web"), ingress("web", "{number: 80}")],
        );
        let store = container_with(deployment("store"), &from_secret("login", "password"));
        self.write_objects("store/app", &[store, service("store")]);
        let source = "repo: https://git.example.com/shop/api.git, revision: main, type: directory";
        self.write(OWN_FILE, text.replace("SOURCE", source));
        self
    }
}

const BLOG: &str = indoc! {"
    # The blog.
    network: { sameNamespace: false }
    apps:
      web: # in front
        source: { SOURCE, path: web }

      # Holds the posts.
      store:
        source: { SOURCE, path: store }
    environments:
      dev: {}
      prod: {}
"};

#[test]
fn apps_with_only_a_source_get_all_that_they_need_and_the_file_keeps_its_layout() {
    let shop = Shop::new().and_blog(BLOG);
    let before = shop.read(OWN_FILE);
    shop.suggest("blog", &[]).ok().says(&[
        "# Ingress/site leads to port 8000 of Deployment/web",
        "# Deployment/web is given store:80 in `URL`",
        "# A guess: it is new",
    ]);
    assert_eq!(shop.read(OWN_FILE), before);

    shop.mends("blog");
    let expected = indoc! {"
        # The blog.
        network: { sameNamespace: false }
        apps:
          web: # in front
            source: { SOURCE, path: web }
            selector: { app: web }
            egress:
              - { to: { app: store }, ports: [8000] }
            ingress:
              - { from: ingress-controller, ports: [8000] }

          # Holds the posts.
          store:
            source: { SOURCE, path: store }
            selector: { app: store }
        environments:
          dev: {}
          prod: {}

        quota:
          cpu: 1500m
          memory: 1536Mi

        secrets:
          login:
            keys:
              password: { generate: 32 }
    "};
    let source = "repo: https://git.example.com/shop/api.git, revision: main, type: directory";
    assert_eq!(shop.read(OWN_FILE).replace(source, "SOURCE"), expected);
}

#[test]
fn what_is_printed_is_yaml_with_the_same_lines() {
    let printed = Shop::new().and_blog(BLOG).suggest("blog", &[]).ok().stdout;
    let lines = crate::built::yaml(&printed);
    assert_eq!(lines["apps"]["web"]["egress"][0]["to"]["app"], "store");
    assert_eq!(
        lines["secrets"]["login"]["keys"]["password"]["generate"],
        32
    );
}

#[test]
fn one_environment_is_mended_with_no_change_to_another() {
    let shop = Shop::new().and_blog(BLOG);
    shop.run(&["build"]).ok();
    shop.mends("blog/dev");
    shop.run(&["diff"])
        .ok()
        .says(&["blog/dev"])
        .never_says("blog/prod on main");
}

#[test]
fn another_app_gets_a_selector_only_if_a_rule_names_it() {
    let shop = Shop::new().and_blog(BLOG);
    shop.suggest("blog/dev/store", &[])
        .ok()
        .never_says("app: web");
    shop.suggest("blog/dev/web", &[])
        .ok()
        .says(&["selector: { app: store }"])
        .never_says("login");
}

#[test]
fn a_file_as_windows_saves_it_keeps_its_mark_and_its_line_endings() {
    let shop = Shop::new().and_blog(&format!("\u{feff}{}", BLOG.replace('\n', "\r\n")));
    shop.mends("blog");
    let written = shop.read(OWN_FILE);
    assert!(written.starts_with('\u{feff}'));
    assert_eq!(
        written.matches('\n').count(),
        written.matches("\r\n").count()
    );
}

#[test]
fn a_call_to_another_project_gets_the_other_ends_rule() {
    let shop = Shop::new().and_blog(BLOG);
    shop.mends("blog");
    shop.with_container(&given("http://store.blog-dev.svc"));
    shop.mends("shop/dev");
    assert!(
        shop.read(ZONE_FILE)
            .contains("{ to: { project: blog, environment: dev, app: store }, ports: [8000] }")
    );
    assert!(
        shop.read(OWN_FILE)
            .contains("{ from: { project: shop, environment: dev, app: api }, ports: [8000] }")
    );
}

#[test]
fn a_role_a_claimed_database_and_a_small_quota_are_each_provided_for() {
    let shop = Shop::new()
        .and(At::Addons, "cnpg: {}")
        .and(At::App, DATABASE)
        .and(At::Project, CLOSED);
    shop.edit("        egress:\n          - { to: api-server }\n", "");
    let api = container_with(
        deployment("api"),
        "{env: [{name: DB_HOST, value: orders-rw}]}",
    );
    let api = with(
        pod_with(api, "{serviceAccountName: api}"),
        "/spec",
        "{replicas: 5}",
    );
    shop.put("api", &[api, service("api")]);
    shop.put(
        "rights",
        &rights("api", "{apiGroups: [''], resources: [pods], verbs: [get]}"),
    );

    shop.mends("shop")
        .says(&["{ to: api-server }", "ports: [5432]", "cpu: 3"]);
    shop.passes();
}

#[test]
fn what_would_open_too_much_is_listed_and_not_written() {
    let shop = Shop::new();
    let env = "{env: [{name: PAY, value: 'https://pay.example.com/v1'}, {name: MAIL_HOST, value: smtp.mail.svc}], \
               envFrom: [secretRef: {name: whole}]}";
    shop.with_container(env);
    let before = shop.read(ZONE_FILE);
    shop.suggest("shop", &["--write"]).ok().says(&[
        "is given pay.example.com:443 in `PAY`",
        "[blocked-address]",
        "Secret/whole",
    ]);
    assert_eq!(shop.read(ZONE_FILE), before);
}

#[test]
fn nothing_is_written_for_a_namespace_that_is_not_all_rendered() {
    let shop = Shop::new().and_blog(BLOG);
    shop.write("../repo/store/broken.json", "{");
    let before = shop.read(OWN_FILE);
    shop.suggest("blog/dev/web", &["--write"])
        .fails(&["[render-failed]"]);
    assert_eq!(shop.read(OWN_FILE), before);
}

#[test]
fn an_anchor_that_would_spread_a_line_stops_the_writing_and_not_the_printing() {
    let shop = Shop::new().and_blog(
        &BLOG
            .replace("dev: {}", "dev: &usual {}")
            .replace("prod: {}", "prod: *usual"),
    );
    let before = shop.read(OWN_FILE);
    shop.suggest("blog/dev", &[])
        .ok()
        .says(&["selector: { app: web }"]);
    shop.suggest("blog/dev", &["--write"])
        .fails(&["cannot edit safely", "no file was changed"]);
    assert_eq!(shop.read(OWN_FILE), before);
}

#[test]
fn no_rule_is_written_for_all_of_another_environment_or_from_all_of_this_one() {
    let shop = Shop::new().and_blog(BLOG);
    shop.with_container(&given("http://store.blog-prod.svc"));
    let worker = pod_with(deployment("worker"), "{serviceAccountName: worker}");
    shop.put("worker", &[worker]);
    shop.put(
        "rights",
        &rights(
            "worker",
            "{apiGroups: [''], resources: [pods], verbs: [get]}",
        ),
    );
    let before = (shop.read(ZONE_FILE), shop.read(OWN_FILE));
    shop.suggest("shop/dev", &["--write"])
        .ok()
        .says(&["[blocked-address]", "[no-api-server]"]);
    assert_eq!((shop.read(ZONE_FILE), shop.read(OWN_FILE)), before);
}

#[test]
fn a_mounted_secret_gets_the_keys_whose_files_are_named() {
    let shop = Shop::new();
    let container = "{env: [{name: PASSWORD_FILE, value: /login/admin-password}], \
                     volumeMounts: [{name: login, mountPath: /login/}]}";
    let volume = "{volumes: [{name: login, secret: {secretName: login}}]}";
    shop.put(
        "api",
        &[pod_with(
            container_with(deployment("api"), container),
            volume,
        )],
    );
    shop.mends("shop")
        .says(&["admin-password: { generate: 32 }"]);
}

#[test]
fn a_file_that_is_a_link_stays_one() {
    let shop = Shop::new().and_blog(BLOG);
    std::fs::rename(shop.path(OWN_FILE), shop.path("blog.yaml")).unwrap();
    std::os::unix::fs::symlink("../../../blog.yaml", shop.path(OWN_FILE)).unwrap();
    shop.mends("blog");
    assert!(shop.path(OWN_FILE).is_symlink());
}

/// `blog` needs two cores in each environment, and its preset gives one.
fn blog_with_a_small_preset() -> Shop {
    let presets = "presets: {small: {quota: {cpu: 1, memory: 8Gi}}}";
    let shop = Shop::new()
        .and(At::Zone, presets)
        .and_blog(&BLOG.replace(": {}", ": { use: [small] }"));
    let store = with(deployment("store"), "/spec", "{replicas: 3}");
    shop.write_objects("store/app", &[store, service("store")]);
    shop
}

#[test]
fn a_quota_goes_where_it_overrides_a_presets() {
    blog_with_a_small_preset()
        .mends("blog")
        .says(&["environments:", "cpu: "]);
}

#[test]
fn a_line_that_the_limits_refuse_is_listed_and_the_rest_is_written() {
    let shop = blog_with_a_small_preset().and(At::Zone, "limits: {quota: {cpu: 2}}");

    shop.suggest("blog", &["--write"])
        .ok()
        .says(&["under `quota.cpu`, but", "Wrote"]);
    assert!(shop.read(OWN_FILE).contains("selector"));
    shop.run(&["check"]).ok();
}
