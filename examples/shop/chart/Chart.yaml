apiVersion: v2
name: service
description: One HTTP service of the demo's shop, named after its release
version: 1.0.0
