apiVersion: zonegen/v1
kind: Zone
name: acme
target: {repo: "https://git.example.com/acme.git"}
clusters: {main: {kubernetes: "1.34"}}
projects: {shop: {environments: {dev: {}}}}
===
shop/dev:a=b,c=d ns/other:example.com/e=f 53/udp
