description: The web shop
groups:
  readWrite: [/shop/devops]
  readOnly: [/shop/developers]

apps:
  web:
    # examples/shop is a checkout of this repository.
    source:
      repo: https://gitlab.example.com/shop/deploy.git
      revision: main
      path: chart
      values: { host: shop.example.com, env: { API_URL: "http://api" } }
    selector: { app.kubernetes.io/name: web }
    ingress:
      - { from: ingress-controller, ports: [8080] }
    egress:
      - { to: { app: api }, ports: [8000] }

  api:
    source:
      repo: https://gitlab.example.com/shop/deploy.git
      revision: main
      path: chart
      values:
        port: 8000
        metricsPort: 9090
        env: { DB_HOST: orders-rw }
        secretEnv:
          SIGNING_KEY: { secret: session, key: signing-key }
    selector: { app.kubernetes.io/name: api }
    ingress:
      - { from: monitoring, ports: [metrics] }
    egress:
      - { to: { pods: { cnpg.io/cluster: orders } }, ports: [5432] }
    preSync:
      claims:
        - apiVersion: postgresql.cnpg.io/v1
          kind: Cluster
          metadata: { name: orders }
          spec: { instances: 1, storage: { size: 5Gi } }
      migration:
        image: harbor.example.com/shop/api:1.8.2
        command: [./manage, migrate]
        env:
          DATABASE_URL: { secret: orders-app, key: uri }

secrets:
  session:
    keys:
      signing-key: { generate: 64 }

environments:
  dev:
    cluster: paris
  prod:
    cluster: paris
    quota: { cpu: 8, memory: 16Gi, storage: 100Gi }
    apps:
      web:
        source: { revision: v1.8.2, valueFiles: [values-prod.yaml] }
      api:
        source: { revision: v1.8.2, valueFiles: [values-prod.yaml] }
        egress:
          - { to: { project: billing, app: ledger }, ports: [8443] }
