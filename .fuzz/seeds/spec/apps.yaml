apiVersion: zonegen/v1
kind: Zone
name: acme
target: {repo: "https://git.example.com/acme.git"}
clusters:
  main: {kubernetes: "1.34", distribution: rke2, apiServer: {addresses: [192.0.2.10]}}
projects:
  shop:
    groups: {readWrite: [/shop/devops]}
    vars: {team: &team [a, b], again: *team}
    apps:
      api:
        source: {repo: "git@git.example.com:api.git", revision: main, path: chart}
        values: {image: {tag: "1.0"}}
        selector: {app: api}
        ingress: [{from: ingress-controller, ports: [8000, http]}]
        egress: [{to: {cidr: 10.0.0.0/8}, ports: [1-9/udp]}, {to: api-server}]
    environments:
      dev: {quota: {cpu: 2, memory: 4Gi}, labels: {a: b}, overlays: [tweak]}
===
shop/dev/api 10.0.0.1 5/udp
