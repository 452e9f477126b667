current-context: a
contexts: [{name: a, context: {cluster: b, user: c}}]
clusters: [{name: b, cluster: {server: "https://192.0.2.1", certificate-authority-data: YQ==}}]
users: [{name: c, user: {token: example, exec: {command: d, env: [{name: e, value: f}]}}}]
