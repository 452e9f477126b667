image: harbor.example.com/shop/service:1.8.2
replicas: 1

# The pod's own ports. Its Service has port 80.
port: 8080
metricsPort: null

# With a host, the service gets an Ingress.
host: ""

# Environment variables, as text and as `{secret, key}`.
env: {}
secretEnv: {}
