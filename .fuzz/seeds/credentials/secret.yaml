apiVersion: v1
kind: Secret
metadata: {name: db}
data: {a: YQ==}
stringData: {b: c}
